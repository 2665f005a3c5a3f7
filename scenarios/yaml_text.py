"""YAML 1.2 in and out. Reading builds plain data only, so a scenario never runs code."""

import io
import sys
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from imitari.scenarios.errors import KeyPath, ScenarioError, dotted

MOST_CHARACTERS = 4 * 2**20
MOST_VALUES = 10**6  # with every alias written out
MOST_DEPTH = 40
TOO_DEEP = f"is nested deeper than the limit of {MOST_DEPTH}"
_VALUE_CHARACTERS = 20  # longer text counts as several values
_TAG = "tag:yaml.org,2002:"
_PLAIN = {_TAG + name for name in ("map", "seq", "str", "int", "float", "bool", "null", "merge")}


def read_yaml(text: str, source: str = "") -> tuple[Any, dict[str, int | None]]:
    """The data, and the line of each dotted path."""
    if len(text) > MOST_CHARACTERS:
        raise ScenarioError(
            f"is longer than the limit of {MOST_CHARACTERS // 2**20} MB", "", source
        )
    yaml, survey = YAML(typ="safe", pure=True), _Survey(source)
    yaml.max_depth = 2 * MOST_DEPTH
    yaml.composer.warn_double_anchors = False
    try:
        root = yaml.compose(text)
        if root is None:
            return None, {}
        survey.visit(root, ())
        return yaml.constructor.construct_document(root), survey.lines
    except ScenarioError:
        raise
    except MarkedYAMLError as error:
        raise _syntax_error(error, text, source) from None
    except RecursionError:
        raise ScenarioError(TOO_DEEP, "", source) from None
    except (YAMLError, ValueError, LookupError) as error:
        raise ScenarioError(
            f"is not valid YAML: {str(error).splitlines()[0]}", "", source
        ) from None


def _syntax_error(error: MarkedYAMLError, text: str, source: str) -> ScenarioError:
    line = (error.problem_mark or error.context_mark).line + 1
    if isinstance(error, MaxDepthExceededError):
        return ScenarioError(TOO_DEEP, "", source, line)
    mend = "Check the indentation, brackets and colons."
    if error.context_mark and error.context_mark.line + 1 < line and "block" not in error.context:
        mend = f"Check the brackets, quotes and colons from line {error.context_mark.line + 1}."
    near = "".join(text.split("\n")[max(0, line - 2) : line])
    if "\t" in near or "\xa0" in near:
        mend = "Use plain spaces, not tabs or no-break spaces."
    if "alias" in f"{error.context} {error.problem}":
        mend = "Define it above with &name, or put text that starts with * in quotes."
    if "single document" in (error.context or ""):
        mend = "A file holds one scenario: remove the second ---."
    return ScenarioError(f"is not valid YAML: {error.problem}. {mend}", "", source, line)


class _Survey:
    """Notes lines, and refuses repeated keys, tags and aliases that expand past the limit."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[str, int | None] = {}
        self._sizes: dict[int, int] = {}

    def _refuse(self, reason: str, path: KeyPath, node: Any) -> ScenarioError:
        return ScenarioError(reason, dotted(path), self.source, node.start_mark.line + 1)

    def visit(self, node: Any, path: KeyPath) -> int:
        """Returns the number of values under the node."""
        if id(node) in self._sizes:
            return self._sizes[id(node)]
        self._sizes[id(node)] = sys.maxsize  # an alias to itself expands without end
        size = 1 + len(node.value) // _VALUE_CHARACTERS if isinstance(node, ScalarNode) else 1
        if node.tag in (_TAG + "timestamp", _TAG + "value"):
            node.tag = _TAG + "str"
        if node.tag not in _PLAIN:
            tag = node.tag.replace(_TAG, "!!")
            raise self._refuse(f"the tag {tag} is not allowed in a scenario", path, node)
        if len(path) > MOST_DEPTH:
            raise self._refuse(TOO_DEEP, (), node)
        for name, place, child in self._children(node, path):
            self.lines.setdefault(dotted((*path, name)), place.start_mark.line + 1)
            size += self.visit(child, (*path, name)) + len(str(name)) // _VALUE_CHARACTERS
            if size > MOST_VALUES:
                reason = (
                    f"has more than the limit of {MOST_VALUES:,} values once aliases are expanded"
                )
                raise self._refuse(reason, path, node)
        self._sizes[id(node)] = size
        return size

    def _children(self, node: Any, path: KeyPath) -> list[tuple[str | int, Any, Any]]:
        if isinstance(node, SequenceNode):
            return [(index, child, child) for index, child in enumerate(node.value)]
        first: dict[str, int] = {}
        for key, _ in node.value if isinstance(node, MappingNode) else ():
            if not isinstance(key, ScalarNode):
                raise self._refuse("a key must be a plain name", path, key)
            if key.value in first:
                reason = f"duplicate key, first given on line {first[key.value]}. Keep one of them."
                raise self._refuse(reason, (*path, key.value), key)
            first[key.value] = key.start_mark.line + 1
            if key.tag != _TAG + "merge":
                key.tag = _TAG + "str"  # a group may be called 2024
        return [(key.value, key, child) for key, child in node.value] if first else []


def write_yaml(data: Any, inline: bool = False) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = inline or None, 10**9 if inline else 100
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda data: True
    yaml.dump(data, text)
    return text.getvalue().removesuffix("...\n").strip() if inline else text.getvalue()
