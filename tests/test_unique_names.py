import ast
import re
from collections import Counter, defaultdict
from pathlib import Path

import doorsill


def test_no_two_types_and_no_two_constants_of_a_module_share_a_name():
    package, places, constants = Path(doorsill.__file__).parent, defaultdict(list), Counter()
    for file in package.rglob("*.py"):
        module, place = ast.parse(file.read_bytes()), file.relative_to(package).as_posix()
        for node in ast.walk(module):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(place)
        for node in module.body:
            if isinstance(node, ast.Assign):
                for name in map(ast.unparse, node.targets):
                    constants[place, name] += 1
                    if re.fullmatch(r"[A-Z][a-z]\w*", name):  # This is a type's alias.
                        places[name].append(place)
    assert "Gate" in places
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
    assert ("servers/limits.py", "IDLE_SECONDS") in constants
    assert [name for name, count in constants.items() if count > 1] == []
