"""The gallery's modules import, and its quickest scene is drawn."""

import re

from PIL import Image

from gallery.pictures import IN_THE_MANUAL, write_index
from gallery.scenes import SCENES
from gallery.studio import Studio
from helpers.programs import CHECKOUT


def test_a_scene_is_drawn_in_both_themes_and_listed(qapp, home, api, tmp_path):
    with Studio(api, tmp_path) as studio:
        studio.play(SCENES["banners"])
    listed = re.findall(r"src=(\S+)", write_index(tmp_path).read_text())
    assert listed == ["banners-light.png", "banners-dark.png"]
    with Image.open(tmp_path / listed[0]) as light, Image.open(tmp_path / listed[1]) as dark:
        assert light.size == dark.size == (800, 600)
        assert sum(light.getpixel((400, 590))[:3]) > 600 > 150 > sum(dark.getpixel((400, 590))[:3])


def test_the_manual_shows_only_pictures_that_the_gallery_refreshes():
    pages = [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    stored = {path.stem for path in (CHECKOUT / "docs/pictures").iterdir()}
    assert set(re.findall(r"pictures/([\w-]+)\.png", text)) <= stored == set(IN_THE_MANUAL)
