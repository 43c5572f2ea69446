"""What the source imports, lazily too, against what pyproject.toml declares."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = {"adapters", "bot", "storage"}
NEVER_IMPORTED = {"tzdata"}  # zoneinfo reads it where the system has no time zones


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_modules():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_every_import_is_declared_and_every_dependency_is_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for extra, listed in project["optional-dependencies"].items() if extra != "dev" for each in listed]
    modules = {module.partition(".")[0] for module in imported_modules()} - sys.stdlib_module_names - PACKAGES
    providers = packages_distributions()
    imported = {name_of(providers.get(module, [module])[0]) for module in modules}
    assert imported | NEVER_IMPORTED == set(map(name_of, project["dependencies"] + extras))
