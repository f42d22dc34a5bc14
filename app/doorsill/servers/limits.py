"""How much a server may send or ask, and how long it may take. docs/protocol.md lists these."""

MESSAGE_BYTES = 64_000_000
NESTING = 100
LIST_ITEMS = 10_000
LIST_PAGES = 1000
LOG_LINES_PER_SECOND = 1000
INPUT_ROUNDS = 20
OPEN_QUESTIONS = 16
SAMPLES_PER_MINUTE = 30

# A first start may have to download the server.
START_SECONDS = 120.0
# How long `server/discover` may go unanswered before the handshake is tried as well.
PROBE_SECONDS = 3.0
# The pauses before each restart in a row. After the last one the server has failed.
RESTART_PAUSES = (0.1, 0.5, 1.0, 2.0, 4.0)
# How often a server that cannot be reached is tried again, at first and at last.
RECONNECT_SECONDS = (2.0, 60.0)
