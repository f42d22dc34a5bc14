import io

import docx
import pytest
from lxml import html
from PIL import Image

from doorsill.cli.chats import _export_format
from doorsill.consent.masking import MASK
from doorsill.core.errors import ConfigError
from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.exports import RenderChat, Section
from doorsill.core.messages.resources import AttachData
from doorsill.exports.files import write
from helpers.report import REPORT, WIDE


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


async def test_a_chat_keeps_its_tables_pictures_and_formulas(engine, api):
    engine.person.answers[Confirmation] = True
    Image.new("RGB", (900, 300), "teal").save(photo := io.BytesIO(), "WEBP")
    api.script(REPORT, "A second answer.")
    picture = await engine.run(AttachData("chart.webp", photo.getvalue()))
    await engine.ask(f"**Plain** <b>{api.key}</b>", attachments=(picture,))
    await engine.ask("And then?")

    word = docx.Document(io.BytesIO(await engine.run(RenderChat(engine.chat, "docx"))))
    small, *parts = map(cells, word.tables)
    assert [row[:2] for row in small] == [
        ["Item", "Amount"],
        ["Licences", "10,412"],
        ["=SUM(A1)", ""],
    ]
    assert len(parts) > 1
    assert [
        [row[0], *(c for p in parts for c in p[y][1:])] for y, row in enumerate(parts[-1])
    ] == WIDE
    styles = {paragraph.text: paragraph.style.name for paragraph in word.paragraphs}
    assert (styles["Results"], styles[f"**Plain** <b>{MASK}</b>"]) == ("Heading 2", "Normal")
    assert r"Not drawn: $\nosuch{x}$." in "".join(styles)
    links = [link.url for paragraph in word.paragraphs for link in paragraph.hyperlinks]
    assert links == ["https://example.com/a?b=1&c=2"]

    data = await engine.run(RenderChat(engine.chat, "html"))
    page = html.fromstring(data)
    assert api.key.encode() not in data
    assert not page.xpath("//script | //b | //*[@src and not(starts-with(@src, 'data:'))]")
    assert len(page.xpath("//img")) == len(word.inline_shapes) >= 5
    assert len(page.xpath("//table")) == len(word.tables)

    assert await engine.run(RenderChat(engine.chat, "md", 1)) == f"{REPORT}\n".encode()
    assert await engine.run(RenderChat(engine.chat, "md", 3)) == b"A second answer.\n"


@pytest.mark.parametrize("kind", ["docx", "html", "print"])
@pytest.mark.parametrize(
    "text",
    ["", "a\x00\x0b\x1b\uffffb", "- \n- > x\n-\n  ```\n  y", "| |\n|-|", "> | a |\n> |-|\n> | b |"],
)
def test_odd_text_and_a_damaged_picture_still_export(kind, text):
    sections = [
        Section(name, text, b"damaged") for name in ("title", "plain", "markdown", "picture")
    ]
    data = write(text, [*sections, Section("markdown", "The end")], [], kind)
    last = docx.Document(io.BytesIO(data)).paragraphs[-1].text if kind == "docx" else data.decode()
    assert "The end" in last


def test_each_list_and_picture_in_word_has_its_own_number():
    Image.new("RGB", (9, 9)).save(photo := io.BytesIO(), "PNG")
    pair = [Section("markdown", "3. a\n\n| b |\n|-|"), Section("picture", "c", photo.getvalue())]
    word = docx.Document(io.BytesIO(write("", pair * 3, [], "docx")))
    body, numbering = word.element.body, word.part.numbering_part.element
    lists = set(body.xpath(".//w:numId/@w:val"))
    assert len(lists) == len(set(body.xpath(".//wp:docPr/@id"))) == 3
    assert all(numbering.num_having_numId(int(number)) is not None for number in lists)
    assert [table.style.name for table in word.tables] == ["Table Grid"] * 3
    assert body[-1].tag.endswith("sectPr")


def test_a_task_on_paper_has_one_box():
    page = write("", [Section("markdown", "- [x] Done")], [], "print").decode()
    assert "<li>☑ Done" in page


def test_bold_hebrew_is_bold_in_word():
    word = docx.Document(io.BytesIO(write("", [Section("markdown", "**שימו לב**")], [], "docx")))
    assert word.paragraphs[-1].runs[0].font.cs_bold


def test_the_format_follows_the_file_name(tmp_path):
    assert _export_format(None, tmp_path / "A.DOCX", False) == "docx"
    assert _export_format(None, None, False) == "md"
    for arguments in (("docx", None, False), (None, tmp_path / "a.pdf", False), ("md", None, True)):
        with pytest.raises(ConfigError):
            _export_format(*arguments)
