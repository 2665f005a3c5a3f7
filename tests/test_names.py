"""A name in the source means one thing."""

import ast
import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
FOLDERS = SETTINGS["tool"]["setuptools"]["package-dir"].values()
FILES = [file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py")]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_files_share_a_name():
    assert repeated(file.name for file in FILES) == ["__init__.py"]


def test_no_two_classes_share_a_name():
    nodes = (node for file in FILES for node in ast.parse(file.read_bytes()).body)
    assert not repeated(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
