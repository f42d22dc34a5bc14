from helpers.engine import scripted
from helpers.servers import write_servers
from helpers.window import wait_until


def test_the_composer_is_sent_no_schemas(window, home, tmp_path):
    tool = {"name": "find", "description": "Finds.", "inputSchema": {"properties": {"a": {}}}}
    write_servers(home, box=scripted(tmp_path, [tool], resources={"a:b": ""}))
    catalog = wait_until(window.open().main.chat.controls.catalogs.ready)["box"]
    assert [(t.name, t.definition) for t in catalog.tools] == [("find", {"description": "Finds."})]
    assert [resource["uri"] for resource in catalog.resources] == ["a:b"]
