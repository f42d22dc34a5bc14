"""The made-up files, chats and replies that the pictures show."""

SERVERS = {
    "notes": {"builtin": "notes", "roots": ["~/Documents/Notes"]},
    "files": {"command": "mcp-server-filesystem", "roots": ["~/Projects"]},
    "everything": {"command": "mcp-server-everything", "args": ["stdio"]},
}
FILES = {
    "Documents/Notes/Lisbon.md": "# Lisbon\n\nWe land on Friday at 14:10 and stay in Alfama.\n"
    "Tram 28 leaves Martim Moniz every twelve minutes.\n",
    "Documents/Notes/Restaurants.md": "# Restaurants\n\nLisbon: grilled sardines in Alfama.\n",
    "Documents/Notes/Packing.md": "# Packing\n\n- Walking shoes\n- A light coat\n",
    "Projects/shop/retry.py": "def fetch(url):\n    for attempt in range(3):\n"
    "        time.sleep(1)\n",
}
EARLIER_CHATS = [
    (1, "Why is the nightly build slow?", "The build downloads every package again each night."),
    (1, "Draft a reply to the landlord", "Here is a short and friendly draft."),
    (3, "Compare two train routes", "The night train is slower, but it saves a hotel."),
    (4, "Explain this SQL query plan", "The query is slow because it scans the whole table."),
    (12, "Sourdough schedule", "A slow rise in the fridge gives the best taste."),
]
PLAN = """# Weekend in Lisbon

Friday: land at 14:10, sardines in Alfama
Saturday: tram 28, then the castle
Sunday: Belém and custard tarts"""
SUMMARY = """### Your weekend

- **Friday:** land at 14:10, then dinner
- **Saturday:** tram 28 and the castle
- **Sunday:** Belém, and home

I will save this as a note."""
EDIT = {
    "path": "~/Projects/shop/retry.py",
    "edits": [
        {
            "oldText": "    for attempt in range(3):\n        time.sleep(1)",
            "newText": "    for attempt in range(5):\n        time.sleep(2**attempt)",
        }
    ],
}
PROSE = """# Retrying well

A retry should **wait longer each time**, and *give up* in the end. Call `sleep` with some \
jitter, as [this guide](https://example.com/backoff) explains. ~~Never retry.~~

## Steps

1. Decide what may be retried
   - Timeouts and `503`
   - Never a `400`
2. Double the wait

- [x] Add a limit
- [ ] Add jitter

> A retry without a limit is an outage that you schedule yourself.

---

Unicode holds too: café, Ελλάδα, naïve.
"""
CODE = """| Attempt | Wait | Total |
| --- | ---: | ---: |
| First | 1 s | 1 s |
| Second | 2 s | 3 s |
| Third | 4 s | 7 s |

```python
def fetch(url: str, attempts: int = 5) -> bytes:
    # Jitter keeps clients from retrying in step.
    for attempt in range(attempts):
        with suppress(TimeoutError):
            return get(url, timeout=10)
        time.sleep(2**attempt * random())
    raise TimeoutError(f"{url} does not answer")
```

The last line tells the caller which address failed.
"""
