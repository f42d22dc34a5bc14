"""From attaching a 100-page Word file to its chip, with the start of the worker included."""

import asyncio
import io
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from zipfile import ZipFile

from PIL import Image

from benchmarks.setting import fresh_home, median_ms, report
from doorsill.core.messages.resources import AttachFile
from helpers.documents import SAMPLES, zipped
from helpers.engine import running_engine

LIMIT_MS, RUNS, PAGES, PICTURES = 1000, 5, 100, 10


def word_file(count=PAGES):
    """Each page has a heading, 450 words in short runs and a table. Every tenth has a photo."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(3000)]
    with ZipFile(SAMPLES / "report.docx") as package:
        files = {name: package.read(name) for name in package.namelist()}
    body = files["word/document.xml"].decode()

    def element(name):
        return body[body.index(f"<{name}>") : body.index(f"</{name}>") + len(name) + 3]

    def paragraph():
        runs = (" ".join(chance.choices(words, k=10)) for _ in range(9))
        return f"<w:p>{''.join(f'<w:r><w:t>{run}</w:t></w:r>' for run in runs)}</w:p>"

    pages, links = [], ""
    for page in range(count):
        pages += [element("w:p"), *(paragraph() for _ in range(5)), element("w:tbl")]
        if page % (PAGES // PICTURES) == 0:
            noise = Image.frombytes("RGB", (160, 120), chance.randbytes(160 * 120 * 3))
            noise.resize((1600, 1200)).save(photo := io.BytesIO(), "JPEG")
            files[f"word/media/p{page}.jpeg"] = photo.getvalue()
            kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/image"
            links += f'<Relationship Id="p{page}" Type="{kind}" Target="media/p{page}.jpeg"/>'
            before, _, after = element("w:drawing").partition('r:embed="')
            drawing = f'{before}r:embed="p{page}"' + after.partition('"')[2]
            pages.append(f"<w:p><w:r>{drawing}</w:r></w:p>")
    files["word/document.xml"] = body.replace("<w:body>", "<w:body>" + "".join(pages))
    name, end = "word/_rels/document.xml.rels", "</Relationships>"
    files[name] = files[name].decode().replace(end, links + end)
    return zipped(files)


async def attach_ms(path):
    async with running_engine() as engine:
        times = []
        for _ in range(2):
            began = time.perf_counter()
            piece = await engine.run(AttachFile(str(path)))
            times.append((time.perf_counter() - began) * 1000)
        assert len(piece.converted) > PICTURES
        return times


def run():
    with fresh_home():
        (path := Path.home() / "long.docx").write_bytes(word_file())
        runs = [asyncio.run(attach_ms(path)) for _ in range(RUNS)]
        first, second = map(statistics.median, zip(*runs, strict=True))
        bare = median_ms(lambda: subprocess.run([sys.executable, "-c", "import anydoc"]), RUNS)
    figures = (
        f"{first:.0f} ms, {first / bare:.1f} times a Python that only imports the converter; "
        f"{second:.0f} ms for the next file"
    )
    return report("A 100-page Word file", figures, first < LIMIT_MS)
