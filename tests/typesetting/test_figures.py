"""Formulas, Mermaid and SVG, drawn by the real libraries."""

import io
import sys

import pytest
from PIL import Image

from doorsill.core.messages.typesetting import Figure
from doorsill.typesetting.figures import draw

# ziamath finds its font through an older function of importlib.
pytestmark = pytest.mark.filterwarnings("ignore:path is deprecated")


def pixels(kind, text, **options):
    drawing = draw(Figure(kind, text), **options)
    assert not drawing.problem
    return Image.open(io.BytesIO(drawing.png)).convert("RGBA")


def colours(image):
    return {colour for _, colour in image.getcolors(1 << 24)}


@pytest.mark.parametrize(
    "tex",
    [
        r"\int_0^\infty e^{-x^2}\,dx = \frac{\sqrt\pi}{2} \tag{1}",
        r"\begin{pmatrix} a & b \\ c & d \end{pmatrix}",
        r"\begin{align} a &= 1 \\ b &= 2 \end{align}",
        r"\begin{cases} 1 & \text{if a < b \& c} \\ 0 \end{cases}",
        r"\binom{x_{1}}{\frac{a}{b}}",
        r"\text{cost in \$} \times 10{,}412",
    ],
)
def test_a_formula_has_ink_and_no_background(tex):
    assert {(0, 0, 0, 255), (0, 0, 0, 0)} <= colours(pixels("display", tex))


def test_a_formula_knows_its_baseline_and_keeps_what_follows_a_percent_sign():
    assert draw(Figure("inline", "y")).depth > draw(Figure("inline", "a")).depth + 2
    assert draw(Figure("inline", "5% + 1")) == draw(Figure("inline", r"5\% + 1"))


def test_space_between_lines_is_not_drawn_as_text():
    assert pixels("display", r"a \\[4pt] b") == pixels("display", r"a \\ b")


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("inline", r"\foo{x}", r"\foo is unknown"),
        ("inline", r"\frac{a}", "not TeX"),
        ("inline", "{a", "braces"),
        ("inline", r"\text{注意}", "lacks"),
        ("display", r"\begin{tikzcd}a\end{tikzcd}", "tikzcd"),
        ("inline", r"a\hspace{100000em}x", "too large"),
        ("mermaid", "flowchart TD\nA[Hello -->", "Unterminated"),
        ("svg", "<svg><g></svg>", "not valid SVG"),
        ("svg", '<!DOCTYPE svg [<!ENTITY a "b">]><svg>&a;</svg>', "entities"),
    ],
)
def test_what_cannot_be_drawn_says_why(kind, text, cause):
    drawing = draw(Figure(kind, text))
    assert not drawing.png
    assert cause in drawing.problem


def test_a_diagram_shows_its_words_and_follows_the_theme():
    chart = "flowchart TD\nA[{}] --> B[World]"
    light = pixels("mermaid", chart.format("ab"))
    assert light != pixels("mermaid", chart.format("ba"))
    assert light != pixels("mermaid", chart.format("ab"), dark=True)


def test_a_label_that_is_wider_than_guessed_keeps_its_last_letter():
    chart = "classDiagram\nclass CUSTOMERORDERACCOUNT{}"
    assert pixels("mermaid", chart.format("E")) != pixels("mermaid", chart.format("F"))


def test_a_figure_in_a_formula_has_no_space_after_its_commas():
    assert pixels("inline", r"\frac{1,412,000}{2}") == pixels("inline", r"\frac{1{,}412{,}000}{2}")
    assert pixels("inline", "(1,100)") == pixels("inline", "(1, 100)")
    assert pixels("inline", r"\text{per 1,000}") == pixels("inline", r"\text{per 1}\text{,000}")


def test_a_flowchart_of_a_hundred_boxes_is_drawn_and_a_huge_one_has_a_plain_reason():
    def chart(boxes):
        arrows = (f"N{number // 3} --> N{number}\n" for number in range(1, boxes))
        return Figure("mermaid", f"flowchart TD\n{''.join(arrows)}")

    assert draw(chart(100)).png
    assert "too large" in draw(chart(1000)).problem


def test_without_the_mermaid_library_a_diagram_has_a_reason(monkeypatch):
    monkeypatch.setitem(sys.modules, "merman", None)
    assert "on this system" in draw(Figure("mermaid", "pie")).problem


@pytest.mark.parametrize(
    "element",
    [
        '<image href="{}" width="9" height="9"/>',
        '<image xmlns:x="http://www.w3.org/1999/xlink" x:href="{}" width="9" height="9"/>',
        '<filter id="f"><feImage href="{}"/></filter><rect width="9" height="9" filter="url(#f)"/>',
    ],
)
def test_an_svg_reads_no_file(tmp_path, element):
    Image.new("RGB", (9, 9), "red").save(path := tmp_path / "private.png")
    svg = f'<svg viewBox="0 0 9 9">{element.format(path)}</svg>'
    assert colours(pixels("svg", svg)) == {(255, 255, 255, 255)}


def test_a_huge_svg_is_drawn_smaller():
    image = pixels("svg", '<svg width="900000" height="900000"><rect width="9" height="9"/></svg>')
    assert image.width == image.height < 3000
