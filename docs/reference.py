"""Rewrites the keys in scenarios.md from the schema: python docs/reference.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from imitari.agents.traits import TraitField
from imitari.common.spec import Spec
from imitari.scenarios import json_schema

PAGE = Path(__file__).with_name("scenarios.md")
MARK = "<!-- The rest is written by: python docs/reference.py -->\n"
SCHEMA = json_schema()
TAGS = ("type", "rule")
LARGE = 1e15  # a larger bound only keeps arithmetic finite
WORDS = {"integer": "whole", "number": "number", "string": "text", "boolean": "true or false"}
Node = dict[str, Any]


def resolved(node: Node) -> Node:
    return SCHEMA["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node


def forms(node: Node) -> list[Node]:
    if "anyOf" in node:
        return [form for each in node["anyOf"] for form in forms(each)]
    return [] if node.get("type") == "null" else [resolved(node)]


def field(*path: str, node: Node = SCHEMA) -> Node:
    for key in path:
        node = next(form for form in forms(node) if key in form.get("properties", ()))
        node = node["properties"][key]
    return node


def kinds(node: Node) -> list[Node]:
    return [form for form in forms(node) if "properties" in form]


def name(kind: Node) -> str:
    """The value of its `type` or `rule`, or else the key that it cannot do without."""
    for tag in filter(None, map(kind["properties"].get, TAGS)):
        return ", ".join(f"`{each}`" for each in tag.get("enum") or [tag["const"]])
    return f"`{kind['required'][0]}`"


def trait_values(parent: type[Spec] = Spec) -> Iterator[tuple[tuple[str, str], str]]:
    """The schema leaves these limits out, since they bound distributions as well as numbers."""
    for spec in parent.__subclasses__():
        yield from trait_values(spec)
        for key, info in spec.model_fields.items():
            for each in info.metadata:
                if isinstance(each, TraitField):
                    yield (spec.__name__, key), each.domain.wording


TRAITS = dict(trait_values())


def figure(value: float) -> str:
    if value >= 10**6:
        exponent = len(str(int(value))) - 1
        if value == 10**exponent:
            return f"1e{exponent}"
    return f"{value:g}".replace("e-0", "e-")


def bounds(form: Node) -> str:
    low, above, high = (
        figure(form[key]) if abs(form.get(key, LARGE)) < LARGE else ""
        for key in ("minimum", "exclusiveMinimum", "maximum")
    )
    if low and high:
        return f" {low} to {high}"
    signs = {"≥": low, ">": above, "≤": high}
    return ",".join(f" {sign} {bound}" for sign, bound in signs.items() if bound)


def values(form: Node) -> str:
    if "enum" in form or "const" in form:
        return ", ".join(f"`{each}`" for each in form.get("enum") or [form["const"]])
    if "prefixItems" in form:
        return f"[{', '.join(map(values, form['prefixItems']))}]"
    if form.get("type") == "array":
        return f"list of up to {form['maxItems']}" if "maxItems" in form else "list"
    if form.get("type") == "object":
        return f"up to {form['maxProperties']} keys" if "maxProperties" in form else "keys"
    return WORDS[form["type"]] + bounds(form)


def rows(kind: Node, nested: bool = False, prefix: str = "") -> Iterator[str]:
    for key, node in kind["properties"].items():
        if key in TAGS:
            continue
        inner = forms(node)
        if nested and len(inner) == 1 and "properties" in inner[0]:
            yield from rows(inner[0], nested, f"{prefix}{key}.")
            continue
        trait = TRAITS.get((kind["title"], key))
        allowed = f"trait: {trait}" if trait else " or ".join(dict.fromkeys(map(values, inner)))
        default = node.get("default")
        shown = "" if default in (None, "", [], {}) else "`" + json.dumps(default).strip('"') + "`"
        if key in kind.get("required", ()):
            shown = "required"
        yield f"| `{prefix}{key}` | {allowed} | {shown} | {node.get('description', '')} |"


def table(lines: list[str], *first: str) -> str:
    headings = [*first, "key", "values", "default", "meaning"]
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines])


def section(node: Node) -> str:
    return table(list(rows(kinds(node)[0], nested=True)))


def family(members: list[Node], what: str) -> str:
    """What each kind is, then its keys. A key that several kinds share stands once."""
    owners: dict[str, list[str]] = {}
    for kind in members:
        for row in rows(kind, nested=True):
            owners.setdefault(row, []).append(name(kind))
    shared = {
        row: "all" if len(who) == len(members) else ", ".join(who) for row, who in owners.items()
    }
    order = list(dict.fromkeys(["all", *shared.values()]))
    lines = [f"| {who} {row}" for who in order for row in shared if shared[row] == who]
    meanings = [
        f"- {name(kind)}: {kind['description']}" for kind in members if "description" in kind
    ]
    return "\n\n".join(filter(None, ["\n".join(meanings), table(lines, what)]))


def sections() -> dict[str, str]:
    group = field("population")["additionalProperties"]
    grid = field("sweep", "grid")["additionalProperties"]
    return {
        "## Top level": table(list(rows(SCHEMA))),
        "## game": family(kinds(field("game")), "`type`"),
        "## rounds": section(field("rounds")),
        "### rounds.players": family(kinds(field("rounds", "players")), "form"),
        "## population.NAME": family(kinds(group), "`rule`"),
        "### Distributions of a trait": family(kinds(field("tremble", node=group)), "form"),
        "### initial.shape": family(kinds(field("initial", "shape", node=group)), "form"),
        "### similarity": family(kinds(field("similarity", node=group)), "`type`"),
        "## information": section(field("information")),
        "### information.network": family(kinds(field("information", "network")), "`type`"),
        "## record": section(field("record")),
        "## sweep": section(field("sweep")),
        "### A range in sweep.grid": section(grid),
        "## An entry of defaults": section(field("defaults")["items"]),
    }


def page() -> str:
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return written + MARK + "".join(f"\n{title}\n\n{text}\n" for title, text in sections().items())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
