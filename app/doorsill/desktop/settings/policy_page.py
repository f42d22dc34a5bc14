"""The tab of Settings that shows all that an administrator's policy imposes."""

from collections.abc import Sequence

from doorsill.core.formats.policy_words import policy_sections
from doorsill.core.language import tr
from doorsill.core.messages.policy import PolicySummary
from doorsill.core.text import visible
from doorsill.desktop.kit.parts import ScrollArea, framed
from doorsill.desktop.kit.widgets import STRETCH, column, label


def policy_page(policies: Sequence[PolicySummary]) -> ScrollArea:
    layout = column(spacing=16, margin=(0, 16, 12, 8))
    for policy in policies:
        named = policy.owner != policy.path
        title = (
            tr("Set by {owner}", owner=policy.owner) if named else tr("Set by your administrator")
        )
        path = label(visible(policy.path), "muted", selectable=True)
        card = column(column(label(title, "heading"), path, spacing=2), spacing=12)
        for heading, lines in policy_sections(policy).items():
            listed = label("\n".join(lines), selectable=True)
            card.addLayout(column(label(heading, "muted"), listed, spacing=2))
        layout.addWidget(framed("card", card, margin=16))
    page = ScrollArea(tr("Policy"))
    page.fill(column(layout, STRETCH))
    return page
