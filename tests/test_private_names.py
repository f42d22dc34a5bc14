import ast
from pathlib import Path

import doorsill

ADAPTERS = {"servers/transport/sdk_internals.py"}


def test_only_an_adapter_imports_the_private_names_of_a_library():
    package, found = Path(doorsill.__file__).parent, set()
    for file in package.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or "", *(each.name for each in node.names)]
                parts = ".".join(names).split(".")
                if any(part.startswith("_") and not part.endswith("__") for part in parts):
                    found.add(file.relative_to(package).as_posix())
    assert found == ADAPTERS
