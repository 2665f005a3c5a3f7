import runpy
from pathlib import Path

API = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "api_reference.py"))


def test_the_reference_is_up_to_date():
    assert API["PAGE"].read_text("utf-8") == API["page"](), "run: make generated"


def test_every_public_name_is_documented_with_its_parameters():
    lacking = []
    for _, name, value in API["public"]():
        (text, parameters), called = API["documented"](value), API["signature"](value)
        if not text or list(parameters) != list(called.parameters if called else ()):
            lacking.append(name)
    assert not lacking
