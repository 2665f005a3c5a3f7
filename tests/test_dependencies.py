import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
# These are installed as part of what is declared.
PARTS = {"solara-ui": "solara", "distributed": "dask"}


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_library_that_is_imported_is_declared():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    project, folders = settings["project"], settings["tool"]["setuptools"]["package-dir"].values()
    wanted = project["dependencies"] + project["optional-dependencies"]["dask"]
    declared = {canonicalize_name(Requirement(each).name) for each in wanted}
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    used = {name for file in files for name in imports(file)} - {"imitari"}
    providers = packages_distributions()
    for module in used - sys.stdlib_module_names:
        names = map(canonicalize_name, providers.get(module, [module]))
        assert declared & {PARTS.get(name, name) for name in names}, module
