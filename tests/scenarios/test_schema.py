import json

import pytest
from jobs import SWEEP, TEXT
from jsonschema import Draft202012Validator

from imitari.scenarios import bundled_scenarios, json_schema
from imitari.scenarios.yaml_text import read_yaml


@pytest.fixture(scope="module")
def validator():
    schema = json_schema()
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_it_accepts_every_bundled_scenario(validator):
    validator.validate(SWEEP)
    for file in bundled_scenarios().values():
        validator.validate(read_yaml(file.read_text("utf-8"))[0])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("window", "windw"),
        ("lupi", "lupy"),
        ("periods", "period"),
        ("window: 2", "window: {integer: [1, 2]}"),
        ("size: 30", "size: 0"),
        ("window: 2", "window: 0"),
        ("periods: 50", "periods: 50\ninformation: {network: {type: ring, degre: 2}}"),
    ],
)
def test_it_rejects_slips(validator, old, new):
    assert validator.is_valid(read_yaml(TEXT)[0])
    assert not validator.is_valid(read_yaml(TEXT.replace(old, new))[0])


def test_each_form_is_written_once(validator):
    assert json.dumps(validator.schema).count('"lognormal": {') == 1
