"""What a turn works with."""

from typing import NamedTuple

from doorsill.consent.masking import Masker
from doorsill.core.messages import FrontEnd
from doorsill.engine.accounts import Accounts
from doorsill.engine.call_ledger import CallLedger
from doorsill.engine.gate import Gate
from doorsill.engine.preferences import Preferences
from doorsill.engine.spending import Spending
from doorsill.engine.toolbox import Toolbox
from doorsill.servers.hub import Hub
from doorsill.storage.audit import AuditLog
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database


class Workshop(NamedTuple):
    front: FrontEnd
    database: Database
    chats: ChatStore
    ledger: CallLedger
    audit: AuditLog
    preferences: Preferences
    accounts: Accounts
    spending: Spending
    hub: Hub
    toolbox: Toolbox
    gate: Gate
    masker: Masker
