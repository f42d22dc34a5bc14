"""Inputs of any size that differ from item to item, made from the comments of Python's library."""

import json
import random
import re
import sysconfig
from functools import cache
from pathlib import Path

VERBS = "get list create update delete search read write move sync run describe".split()
TYPES = {"md": "text/markdown", "py": "text/x-python", "png": "image/png", "csv": "text/csv"}
ABROAD = ["café", "Übersicht", "año", "отчёт", "議事録", "naïve"]


@cache
def sentences():
    """Real prose: the comments of Python's own library, which nothing here was tuned to."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [line for f in files for line in re.findall(r"# ([A-Za-z].{30,})", f.read_text("utf-8"))]


class Varied(random.Random):
    def __init__(self):
        super().__init__(7)
        self.lines = sentences()
        self.vocabulary = sorted(set(re.findall(r"\b[a-z]{3,12}\b", " ".join(self.lines))))

    def words(self, fewest, most):
        return self.choices(self.vocabulary, k=self.randint(fewest, most))

    def title(self):
        abroad = [self.choice(ABROAD)] if self.random() < 0.1 else []
        return " ".join(self.words(1, 4) + abroad).capitalize()

    def prose(self, fewest, most):
        return " ".join(self.choices(self.lines, k=self.randint(fewest, most)))

    def text(self, characters):
        return "\n".join(self.choices(self.lines, k=characters // 30))[:characters]

    def names(self, count, joint="_"):
        names = {}
        while len(names) < count:
            names[joint.join([self.choice(VERBS), *self.words(1, 2)])] = None
        return list(names)

    def path(self):
        return f"/{'/'.join(self.words(2, 5))}.{self.choice(list(TYPES))}"

    def field(self):
        """Of the kinds that a server may ask the user for."""
        kinds = [
            {"type": "string"},
            {"type": "string", "default": self.title(), "maxLength": 200},
            {"type": "string", "format": self.choice(["email", "date", "uri"])},
            {"type": "integer", "minimum": 0, "maximum": self.randint(1, 1000)},
            {"type": "boolean", "default": False},
            {"type": "string", "enum": self.names(self.randint(2, 9))},
            {"type": "array", "items": {"type": "string", "enum": self.names(self.randint(2, 5))}},
        ]
        return self.choice(kinds) | {"description": self.prose(1, 2)}

    def schema(self, fields, depth=0):
        properties = {
            name: self.schema(3, depth - 1) if depth and self.random() < 0.15 else self.field()
            for name in self.names(fields)
        }
        return {"type": "object", "properties": properties}

    def tools(self, count):
        return [
            {"name": name, "description": self.prose(1, 12)}
            | {"inputSchema": self.schema(self.randint(0, 9), depth=2)}
            | self.choice([{}, {"title": self.title()}, {"annotations": {"readOnlyHint": True}}])
            for name in self.names(count)
        ]

    def resources(self, count):
        paths = [self.path().replace(".", f"%20{number}.") for number in range(count)]
        return [
            {"uri": f"docs:/{path}", "name": self.title(), "mimeType": TYPES[path.split(".")[1]]}
            | self.choice([{}, {"description": self.prose(1, 3)}])
            for path in paths
        ]

    def prompts(self, count):
        return [
            {"name": name, "title": self.title(), "description": self.prose(1, 3)}
            | {"arguments": [{"name": each} for each in self.names(self.randint(0, 3))]}
            for name in self.names(count, "-")
        ]

    def record(self):
        return {"path": self.path(), "line": self.randint(1, 9000), "tags": self.words(0, 3)} | (
            self.choice([{}, {"note": self.prose(1, 2)}, {"owner": {"name": self.title()}}])
        )

    def audit_rows(self, count):
        """As server, tool, decision, decided_by, outcome and arguments."""
        fates = [("allowed", "user", "done"), ("allowed", "rule 4", "failed")]
        fates += [("allowed", "rule 17", "done"), ("denied", "user", "not run")]
        servers, tools = self.names(12, "-"), self.names(200)
        return [
            (self.choice(servers), self.choice(tools), *self.choice(fates), json.dumps(arguments))
            for arguments in (self.record() for _ in range(count))
        ]
