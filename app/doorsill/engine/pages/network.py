"""Which of its origins a page gets. The user has seen each one, on the card or in a dialog."""

from doorsill.core.formats.origins import is_nearby
from doorsill.core.language import marked, tr
from doorsill.core.messages.base import Confirmation, FrontEnd
from doorsill.core.messages.pages import PageNetwork
from doorsill.core.messages.servers import ServerEntry
from doorsill.core.text import visible

_NEARBY = marked("Some of them are on this computer or on your own network.")


async def network_for_page(
    front: FrontEnd,
    server: str,
    entry: ServerEntry | None,
    declared: PageNetwork,
    seen: tuple[str, ...],
) -> PageNetwork:
    """A server that is offline, disabled, forbidden or gone must not get out through its page."""
    if not entry or entry.disabled or entry.sandbox == "offline":
        return PageNetwork()
    origins = declared.origins
    reaches_own_network = entry.transport != "stdio" and any(map(is_nearby, origins))
    if {*origins} <= {*seen} and not reaches_own_network:
        return declared
    title = tr("Let the page of {server} connect to these sites?", server=visible(server))
    return await _ask(front, title, declared, tr("Open without them"))


async def network_for_preview(front: FrontEnd, origins: tuple[str, ...]) -> PageNetwork:
    if not origins:
        return PageNetwork()
    named = PageNetwork(origins, origins, origins)
    return await _ask(
        front, tr("Let this preview connect to these sites?"), named, tr("Preview without them")
    )


async def _ask(front: FrontEnd, title: str, network: PageNetwork, no: str) -> PageNetwork:
    text = tr(
        "The page can load from them, and send them anything that it holds or that you type in it."
    )
    if any(map(is_nearby, network.origins)):
        text = f"{text} {_NEARBY}"
    question = Confirmation(title, text, tr("Allow"), no, verbatim="\n".join(network.origins))
    return network if await front.request(question) else PageNetwork()


def network_words(network: PageNetwork) -> str:
    if not network.origins:
        return tr("This page cannot reach the internet.")
    return tr("This page can connect to {origins}.", origins=", ".join(network.origins))
