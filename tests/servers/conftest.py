import pytest

from sample_servers.host import hosting


@pytest.fixture
async def host(home):
    async with hosting(home) as running:
        yield running
