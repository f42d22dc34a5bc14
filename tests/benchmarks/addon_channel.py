"""A generated add-on in the place of Node.js, served on loopback."""

import hashlib
import json
import os
import random
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from helpers.addons import conda_channel, only_programs

# The product has no variable for its pins, so each process gets these as it starts.
STARTUP = """
import runpy
runpy.run_path({usual!r})
from doorsill.addons import catalog
pin = catalog.AddonPin("1", (catalog.CondaFile(*{file!r}),))
catalog.shipped_pins = lambda: catalog.AddonPins({{"node": pin}})
"""


def archive(megabytes):
    """Each megabyte unpacks to 50 files and twice its size."""
    folder, chance = Path.home() / "package", random.Random(1)
    names = [f"lib/{number // 50}/{number}.js" for number in range(50 * megabytes)]
    index = {"name": "nodejs", "version": "1", "build": "0", "build_number": 0, "depends": []}
    listed = {"info/files": "\n".join(names), "info/index.json": json.dumps(index)}
    for name in (*names, *listed):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(listed.get(name) or chance.randbytes(20_000).hex())
    path = Path.home() / "nodejs-1-0.conda"
    command = ["micromamba", "package", "compress", "--compression-level", "1", folder, path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(folder)
    return path


@contextmanager
def serving_addon(megabytes):
    path = archive(megabytes)
    file, data = f"noarch/{path.name}", path.read_bytes()
    pin = (file, hashlib.sha256(data).hexdigest(), len(data))
    usual = str(Path(__file__).parents[1] / "helpers/startup/sitecustomize.py")
    (startup := Path.home() / "startup").mkdir()
    (startup / "sitecustomize.py").write_text(STARTUP.format(usual=usual, file=pin))
    only_programs(Path.home() / "bin", "micromamba")
    with conda_channel() as channel:
        channel.files[file] = data
        yield


def use_served_pins():
    """Give the pins of `serving_addon`, if there are any, to the processes that start later."""
    if (startup := Path.home() / "startup").exists():
        os.environ["PYTHONPATH"] = str(startup)
