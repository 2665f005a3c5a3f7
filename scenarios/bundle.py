"""The scenarios that come with imitari."""

from pathlib import Path

from imitari.common.spec import suggestion
from imitari.scenarios.error_messages import ScenarioError
from imitari.scenarios.yaml_text import read_yaml


def bundled_scenarios() -> dict[str, Path]:
    """The files of the scenarios that come with imitari, by name."""
    return {file.stem: file for file in sorted((Path(__file__).parent / "bundled").glob("*.yaml"))}


def descriptions() -> dict[str, str]:
    files = bundled_scenarios().items()
    return {name: read_yaml(file.read_text("utf-8"))[0]["description"] for name, file in files}


def copy(name: str, to: Path) -> Path:
    """Copies a bundled scenario to a new file, or into a folder."""
    bundled = bundled_scenarios()
    if name not in bundled:
        raise ScenarioError(f"is not a bundled scenario. {suggestion(name, bundled)}", source=name)
    target = to if to.suffix and not to.is_dir() else to / bundled[name].name
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("xb") as file:
        file.write(bundled[name].read_bytes())
    return target
