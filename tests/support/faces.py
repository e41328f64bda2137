"""An import-linter contract: a package's modules are reached only through its `__init__`."""

import ast
from importlib.util import find_spec
from pathlib import Path

from importlinter import Contract, ContractCheck, output

from gridplan._grading.kinds import KINDS


class Faces(Contract):
    """A kind's module is its own face, and so is a module that its package lists in `__all__`."""

    def check(self, graph, verbose):
        faults = [
            f"{importer} imports {module}; import from {module.rpartition('.')[0]}"
            for module in sorted(graph.modules)
            for importer in sorted(graph.find_modules_that_directly_import(module))
            if not graph.find_children(module) and not may_import(importer, module)
        ]
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault)


def may_import(importer, module):
    package, _, name = module.rpartition(".")
    if (
        f"{importer}.".startswith(f"{package}.")
        or module.partition("._kinds.")[2] in KINDS.values()
    ):
        return True
    face = ast.parse(Path(find_spec(package).origin).read_bytes())
    return any(isinstance(node, ast.Constant) and node.value == name for node in ast.walk(face))
