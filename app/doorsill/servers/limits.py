"""How much a server may send or ask, and how long it may take. docs/protocol.md lists these."""

MESSAGE_BYTES = 64_000_000
LIST_ITEMS = 10_000
LIST_PAGES = 1000
LOG_LINES_PER_SECOND = 1000
NOTIFICATIONS_PER_SECOND = 2000  # and requests
INPUT_ROUNDS = 20
OPEN_QUESTIONS = 16

# A first start may have to download the server.
START_SECONDS = 120.0
# A server whose tools are not cached may delay a chat for this long from its start. That covers
# a download and the start after it. The chat says what it waits for, and the user can go on.
FIRST_START_SECONDS = 720.0
# A call waits for a restart this long, and on top of that this many times the server's last start.
RESTART_WAIT_SECONDS, RESTART_WAIT_STARTS = 20.0, 3
# How long `server/discover` may go unanswered before the handshake is tried as well.
PROBE_SECONDS = 3.0
# The pauses before each restart in a row. After the last one the server has failed.
RESTART_PAUSES = (0.1, 0.5, 1.0, 2.0, 4.0)
# A server that has worked before, and exits as it starts, gets a second try after this pause. Its
# last process may still have been holding a lock or a port.
SECOND_TRY_PAUSE = 2.0
# How often a server that cannot be reached is tried again, at first and at last.
RECONNECT_SECONDS = (2.0, 30.0)
# How long the login shell has to tell its PATH.
SHELL_SECONDS = 5.0
# After this much silence, a remote server has to answer a ping before it gets a call.
IDLE_SECONDS = 60.0
# How long a server has to answer a ping, or its `timeoutSeconds` if that is less.
PING_SECONDS = 10.0
# A server that runs for one project stops when it has not been used for this long.
STOP_WHEN_IDLE_SECONDS = 600
