"""The YAML schema, loading, sweep designs and the bundled scenarios."""

from imitari.common.plugins.sharing import load_plugin
from imitari.scenarios.bundle import bundled_scenarios
from imitari.scenarios.document import json_schema
from imitari.scenarios.error_messages import ScenarioError
from imitari.scenarios.loading import load_scenario, parse_scenario
from imitari.scenarios.scenario import Scenario

__all__ = [
    "Scenario",
    "ScenarioError",
    "bundled_scenarios",
    "json_schema",
    "load_plugin",
    "load_scenario",
    "parse_scenario",
]
