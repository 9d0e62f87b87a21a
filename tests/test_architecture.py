"""Imports run one way, as docs/architecture.md says."""

import ast
import graphlib
from pathlib import Path

import fewwords

PACKAGE = Path(fewwords.__file__).parent
LAYERS = [
    {"errors", "progress", "results"},
    {"extras"},
    {"audio", "parallel", "storage", "web"},
    {"corpus"},
    {"grammar"},
    {"options"},
    {"engines"},
    {"folder_check", "stream"},
    {"model"},
    {"data"},
    {"batch", "training"},
    {"evaluation"},
    {"estimator"},
    {"__init__"},
    {"server", "studio"},
    {"cli"},
    {"__main__"},
]
LAYER_OF = {name: number for number, names in enumerate(LAYERS) for name in names}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


MODULES = {name_of(path): path for path in PACKAGE.rglob("*.py")}


def imports(module):
    """The package's modules that `module` imports, even inside a function."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = {f"{node.module}.{alias.name}" for alias in node.names}
            found |= {name if name in MODULES else node.module for name in names}
    return found & MODULES.keys()


def part_of(module):
    return [*module.split("."), "__init__"][1]


def test_a_module_imports_only_from_lower_layers():
    for module in MODULES:
        for other in imports(module):
            own, theirs = part_of(module), part_of(other)
            assert own == theirs or LAYER_OF[theirs] < LAYER_OF[own], f"{module} imports {other}"


def test_there_is_no_import_cycle():
    order = graphlib.TopologicalSorter({module: imports(module) for module in MODULES})
    assert set(order.static_order()) == MODULES.keys()


def test_engines_know_nothing_of_each_other():
    for engine in fewwords.engines.NAMES:
        others = tuple(f"fewwords.engines.{n}" for n in fewwords.engines.NAMES if n != engine)
        for module in (name for name in MODULES if name.startswith(f"fewwords.engines.{engine}")):
            assert not [name for name in imports(module) if name.startswith(others)]


def test_the_default_engine_recognises_without_its_training():
    training = "fewwords.engines.embedding.training"
    for module in MODULES:
        if module.startswith("fewwords.engines") and not module.startswith(training):
            assert not [name for name in imports(module) if name.startswith(training)], module
