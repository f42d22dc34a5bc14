import re

from helpers.programs import CHECKOUT


def test_no_menu_takes_a_key_that_answers_a_question():
    menus = (CHECKOUT / "app/doorsill/desktop/shell/menu_bar.py").read_text("utf-8")
    catalog = (CHECKOUT / "resources/locale/fr/chat.po").read_text("utf-8")
    english = re.findall(r'tr\("(\w*&\w+)"\)', menus)
    french = [re.search(f'msgid "{title}"\nmsgstr "(.+)"', catalog)[1] for title in english]
    for titles in (english, french):
        keys = {title.partition("&")[2][0].lower() for title in titles}
        assert len(keys) == 5
        assert not keys & {"a", "c"}
