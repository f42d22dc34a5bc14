import pytest

from helpers.engine import connect, engine, scripted  # noqa: F401
from helpers.servers import write_servers


@pytest.fixture
async def box(engine, home, tmp_path):  # noqa: F811
    """The folder of a connected scripted server, `box`, whose one tool is `echo`."""
    write_servers(home, box=scripted(tmp_path / "box"))
    await connect(engine)
    return tmp_path / "box"
