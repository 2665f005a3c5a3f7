import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import TEXT
from ruamel.yaml import YAML

from imitari.runs import Plan
from imitari.scenarios import ScenarioError, load_scenario, parse_scenario
from imitari.scenarios.yaml_text import read_yaml, write_yaml


def refusal(text, overrides=None):
    with pytest.raises(ScenarioError) as caught:
        Plan(parse_scenario(text, "s.yaml", overrides=overrides))
    assert "\n" not in str(caught.value)
    assert str(caught.value).count("s.yaml") == 1
    return caught.value


@pytest.mark.parametrize(
    ("old", "new", "line", "path", "mend"),
    [
        ("window", "windw", 6, "population.a.windw", "Did you mean 'window'"),
        ("window", "size", 6, "population.a.size", "first given on line 5"),
        ("window: 2", "window: 2.5", 6, "population.a.window", "whole number"),
        ("window: 2", "window: true", 6, "population.a.window", "needs a number"),
        ("window: 2", "window: [1, 2]", 6, "population.a.window", "sweep.grid"),
        ("window: 2", "window: {norml: [1, 2]}", 6, "population.a.window.norml", "'normal'"),
        ("window: 2", "window: {integers: [5, 1]}", 6, "population.a.window", "[1, 5]"),
        ("window: 2", "noise: 0,5", 6, "population.a.noise", "decimal point"),
        ("window: 2", "rule: gic", 6, "population.a.rule", "'gci'"),
        ("window: 2", "rule: mine", 6, "population.a.rule", "--plugin"),
        (
            "window: 2",
            "initial: {weight: 1e300}",
            6,
            "population.a.initial.weight",
            "1e300 is not a weight from 1e-100 to 1e100",
        ),
        (
            "window: 2",
            "forgetting: 0.999999999999",
            6,
            "population.a.forgetting",
            "0.999999999999 is not from 0 to 0.999999999",
        ),
        (
            "window: 2",
            "window: {choice: [2.0000001]}",
            6,
            "population.a.window",
            "2.0000001 is not",
        ),
        (
            "window: 2",
            "payoff_shift: 1.0000000000001e100",
            6,
            "population.a.payoff_shift",
            "limit of 1e100; found 1.0000000000001e100",
        ),
        ("size: 30", "size: 20,000", 5, "population.a.size", "(use no commas)"),
        (
            "lupi, actions: 20",
            "matrix, payoffs: [[[3, 3], [0, 5]], []]",
            1,
            "game.payoffs",
            "row player",
        ),
        ("size: 30", "size: 1e12", 5, "population.a.size", "limit"),
        ("size: 30", "size: 5", 2, "rounds.players", "Add agents"),
        ("actions: 20", "actions: 1e12", 1, "game.actions", "limit"),
        ("actions: 20", "actions: 1,000", 1, "game.000", "no commas"),
        ("actions: 20", "actions:20", 1, "game.actions:20", "space after"),
        ("periods: 50", "", None, "periods", "is missing"),
        ("    window", "\twindow", 6, "", "tabs"),
    ],
)
def test_a_fault_gives_its_line_path_and_mend(old, new, line, path, mend):
    error = refusal(TEXT.replace(old, new))
    assert (error.line, error.path) == (line, path)
    assert mend in error.reason


@pytest.mark.parametrize(
    ("sweep", "line", "mend"),
    [
        ("grid:\n    population.a.windw: [1, 2]", 10, "'window'"),
        ("grid:\n    population.b.window: [1, 2]", 10, "no such group"),
        ("grid:\n    population.a.window: [1, 2, 0]", 10, "sweep point 2"),
        ("grid:\n    population.a.size: [30, 2]", 2, "sweep point 1"),
        ("grid:\n    periods: 5", 10, "list of values"),
        ("grid:\n    seed: [1, null]", 10, "whole number"),
        ("cases:\n    - {periods: 1}\n    - {periods: 0}", 11, "at least 1"),
        ("cases: [{periods: 1}]\n  grid: {periods: [2]}", 10, "swept twice"),
        ("sample: {points: 4, ranges: {periods: [1, 5]}}", 9, "integer: true"),
        ("sample: {points: 1e12, ranges: {periods: [1, 5]}}", 9, "limit"),
        ("grid: {periods: {range: [1, 1e6], steps: 1e6}, seed: [1, 2]}", 8, "limit"),
    ],
)
def test_a_fault_in_a_sweep(sweep, line, mend):
    error = refusal(f"{TEXT}sweep:\n  {sweep}")
    assert error.line == line
    assert mend in error.reason


def test_an_override_is_not_blamed_on_the_file():
    error = refusal(TEXT, {"population.a.window": 0})
    assert error.line is None
    assert "override" in error.reason


@pytest.mark.parametrize("sweep", ["grid: {periods: [1, 2]}", "cases: [{periods: 1}]"])
def test_an_override_that_the_sweep_would_undo_is_refused(sweep):
    assert "is swept" in refusal(f"{TEXT}sweep: {{{sweep}}}", {"periods": 5}).reason


def test_yaml_is_read_as_version_1_2():
    text = TEXT.replace("window: 2", "noise: 1e-5").replace("  a:", "  no:").replace("50", "050")
    setup = parse_scenario(text).setup()
    assert (setup.population["no"].noise, setup.periods) == (1e-5, 50)


def test_a_file_as_windows_saves_it():
    saved = (TEXT + "seed: 1").replace("\n", "\r\n").encode("utf-8-sig")
    assert parse_scenario(saved).data == parse_scenario(TEXT + "seed: 1").data


def test_a_tag_runs_nothing(tmp_path):
    error = refusal(f"{TEXT}name: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']")
    assert (error.line, "not allowed" in error.reason) == (8, True)
    assert not (tmp_path / "made").exists()


def aliases(levels, copies, first="x"):
    rows = (f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * copies}]\n" for i in range(levels))
    return f"a0: &a0 {first}\n" + "".join(rows)


@pytest.mark.parametrize(
    "text",
    [
        aliases(30, 9),
        aliases(4, 10, "x" * 10**4),
        aliases(1100, 1),
        "name: &a [*a]",
        "name: " + "[" * 10**5,
        "#" * 5 * 2**20,
    ],
    ids=["bomb", "text bomb", "alias chain", "loop", "nesting", "length"],
)
def test_yaml_past_a_limit(text):
    assert "limit" in refusal(TEXT + text).reason


@given(
    st.lists(st.integers() | st.floats(allow_nan=False), min_size=45, max_size=60), st.booleans()
)
def test_a_long_list_of_numbers_is_written_and_read_as_any_other(numbers, inline):
    data = {"a": [numbers, {"b": numbers}], "text": str(numbers), "last": 1}
    text = write_yaml(data, inline)
    assert read_yaml(text)[0] == YAML(typ="safe", pure=True).load(text) == data


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a,b\n1,2\n3,4", "no title or headings"),
        (",a,b\na,1,2\nb,3,4", "line 1"),
        ("1,2\n3,", "empty"),
    ],
)
def test_a_matrix_file_holds_payoffs_alone(content, said, tmp_path):
    (tmp_path / "m.csv").write_text(content)
    with pytest.raises(ScenarioError, match=said):
        parse_scenario(
            TEXT, "s", tmp_path, {"game": {"type": "matrix", "payoffs": {"file": "m.csv"}}}
        )


def test_python_data_past_a_limit():
    loop = {}
    loop["game"] = loop
    for data in (loop, {"sweep": {"grid": {"periods": range(10**12)}}}):
        with pytest.raises(ScenarioError, match="limit"):
            load_scenario(data)


def test_text_without_a_folder_reads_no_file():
    network = f"information: {{network: {{type: file, path: '{__file__}'}}}}"
    assert "may not read" in refusal(TEXT + network).reason


def test_a_missing_file_suggests_a_name():
    with pytest.raises(ScenarioError, match="three_rules"):
        load_scenario("three_rule")


WORDS = st.sampled_from(["type", "uniform", "integers", "file", "normal", "grid", "ring", "*", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


@pytest.mark.parametrize(
    "path",
    ["", "game", "rounds.players", "population.a.window", "population.a.initial.shape",
     "information.network", "record.periods", "sweep", "sweep.grid.periods", "seed"],
)  # fmt: skip
@given(value=VALUES)
def test_any_value_is_accepted_or_refused_in_words(path, value):
    try:
        scenario = parse_scenario(TEXT, overrides={path: value})
    except ScenarioError as error:
        assert error.reason
    else:
        assert scenario.setup().periods >= 1
