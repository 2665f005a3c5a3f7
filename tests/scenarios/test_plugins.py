import json
import pickle
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from pydantic import Field
from scipy import optimize

from imitari.abm import theory
from imitari.agents.plugins.definition import DEFINITIONS
from imitari.estimation import fit
from imitari.runs import Plan, ResultsError, RunError, load, run
from imitari.runs.contracts import check_game, check_rule
from imitari.scenarios import ScenarioError, json_schema, load_scenario
from imitari.scenarios.plugins import Learner, PluginError, game, load_plugin, rule, similarity

EXAMPLES = Path(__file__).parents[2] / "examples"
LUPI = {"type": "lupi", "actions": 9}
pytestmark = pytest.mark.usefixtures("forget_plugins")


def scenario(game=LUPI, **group):
    return {
        "game": game,
        "rounds": {"players": 4, "per_period": 2},
        "population": {"a": {"size": 12, **group}},
        "periods": 20,
        "replicates": 3,
        "seed": 1,
        "record": {"choices": True},
    }


def command(*arguments, cwd=None):
    words = [sys.executable, "-m", "imitari.cli.main", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, cwd=cwd)


def test_the_example_game_passes_the_contract_and_gets_a_prediction():
    load_plugin(EXAMPLES / "minimum_effort.py")
    check_game({"type": "minimum_effort"}, players=[3, {"poisson": 2}])
    heavy = {"population.workers.initial.weight": 30_000, "replicates": 8}
    summary = run(EXAMPLES / "minimum_effort.yaml", overrides=heavy).summary
    assert summary["mean_action"][0] > 4 > summary["mean_action"][1]
    assert (summary["mean_from_prediction"] < 3 * summary["sampling_error"] + 0.004).all()
    assert "slow" not in summary["notes"][0]
    # Against one uniform other, effort k earns the mean of min(k, j), less k / 2.
    found = theory.expected_payoffs({"type": "minimum_effort"}, 2)
    expected = np.minimum.outer(range(1, 8), range(1, 8)).mean(axis=1) - np.arange(1, 8) / 2
    assert (abs(found.values - expected) <= 4 * found.errors + 1e-12).all()


def test_the_example_rules_run_from_the_command_and_pass_the_contract(tmp_path):
    plugin = EXAMPLES / "undercutter.py"
    done = command(
        "run", plugin.with_suffix(".yaml"), "--plugin", plugin, "--out", tmp_path, "--no-report"
    )
    assert done.returncode == 0, done.stderr
    results = load(tmp_path)
    means = results.summary.set_index("group")["mean_action"]
    assert means["undercutters"] < means["imitators"]
    assert set(results.agents["gap"].dropna()) == {1, 2}
    assert [each["name"] for each in results.manifest["plugins"]] == [
        "recent_winners",
        "undercutter",
    ]
    load_plugin(plugin)
    check_rule({"rule": "undercutter"})
    check_rule({"rule": "recent_winners", "rate": {"uniform": [0.1, 0.3]}})
    assert "recent_winners" in json.dumps(json_schema())


def test_a_game_gives_the_same_history_compiled_in_python_or_built_in(caplog):
    @game(payoffs=(0, 1))
    def compiled(numbers):
        lowest = 10**6
        for number in numbers:
            if (numbers == number).sum() == 1:
                lowest = min(lowest, number)
        return numbers == lowest

    @game(payoffs=(0, 1), actions=9)
    def interpreted(numbers):
        unique = [number for number, count in Counter(numbers).items() if count == 1]
        return [float(number == min(unique, default=0)) for number in numbers]

    expected = run(scenario(window=2)).choices
    for name, extra in (("compiled", {"actions": 9}), ("interpreted", {})):
        results = run(scenario({"type": name, **extra}, window=2))
        pd.testing.assert_frame_equal(results.choices, expected)
        assert ("slow" in results.summary["notes"][0]) == (name == "interpreted")
    assert (
        "interpreted runs in Python, which is slow, because Numba cannot compile it" in caplog.text
    )


def test_a_games_random_numbers_follow_the_seed_compiled_or_not():
    def lottery(tickets, rng, bonus: bool = True, prize: int = 3):
        earned = np.zeros(len(tickets))
        earned[rng.integers(len(tickets))] = prize + bonus * rng.random() + 0 * rng.normal(sd=2.0)
        return earned + rng.choice(tickets) * 0

    def slow_lottery(tickets, rng, label: str = "slow"):
        return lottery(tickets, rng)

    for function in (lottery, slow_lottery):
        game(function, payoffs=(0, 4), actions=[0, 5, 10])
    fast, slow = (
        load_scenario(scenario({"type": name})).model() for name in ("lottery", "slow_lottery")
    )
    assert (bool(fast.setup.slowness), bool(slow.setup.slowness)) == (False, True)
    for model in (fast, slow):
        model.advance(20)
    assert fast.agents.get("earnings") == pytest.approx(slow.agents.get("earnings"))
    assert set(fast.last_play.actions) <= {0, 5, 10}
    check_game({"type": "lottery"}, players=[3])


def test_random_numbers_outside_the_seed_are_refused():
    with pytest.raises(PluginError, match="parameter called rng"):

        @game(payoffs=(0, 1))
        def noisy(numbers):
            return np.random.random(len(numbers))  # noqa: NPY002


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (
            "return numbers[:1] * 0.0",
            r"line 3: the game mine returned other than one payoff for each",
        ),
        ("return 0.5", "other than one payoff for each"),
        ("return numbers * math.nan", "NaN or outside its declared range, 0 to 1"),
        ("return numbers * 1.0", "NaN or outside its declared range, 0 to 1"),
        ("return numbers * 0.0 + numbers[99]", r"mine\.py, line 5 .*raised IndexError"),
        ("return numbers * (1 / (len(numbers) - 4))", r"line 5 .*raised ZeroDivisionError"),
    ],
)
def test_a_games_faults_are_named_with_the_users_line(tmp_path, body, complaint):
    head = "import math\nfrom imitari.scenarios.plugins import game\n@game(payoffs=(0, 1))\n"
    (tmp_path / "mine.py").write_text(f"{head}def mine(numbers):\n    {body}\n")
    load_plugin(tmp_path / "mine.py")
    with pytest.raises(RunError, match=complaint):
        run(scenario({"type": "mine", "actions": 5}))


def test_a_broken_plugin_file_gives_one_line(tmp_path):
    (tmp_path / "mine.py").write_text("x = 1\ny = z\n")
    done = command("check", "three_rules", "--plugin", tmp_path / "mine.py")
    assert done.returncode == 1
    assert "mine.py, line 2 (y = z): NameError" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_contract_catches_an_unfair_game_and_a_false_equilibrium():
    game(lambda numbers: np.arange(len(numbers)) == 0, payoffs=(0, 1), actions=3, name="unfair")
    game(
        lambda numbers: numbers / 3, payoffs=(0, 1), actions=3, equilibrium=[1, 0, 0], name="wrong"
    )
    with pytest.raises(AssertionError, match="symmetric"):
        check_game({"type": "unfair"}, players=[2])
    with pytest.raises(AssertionError, match="deviation"):
        check_game({"type": "wrong"}, players=[2])


def test_an_equilibrium_for_a_fixed_number_is_not_used_for_a_random_one():
    """In the volunteer's dilemma, no other player volunteers with a chance equal to the cost."""

    def volunteer(acts):
        return acts.max() - 0.3 * acts

    def by_players(players):
        return [shirk := 0.3 ** (1 / (players - 1)), 1 - shirk]

    def by_others(others):
        shirk = optimize.brentq(lambda p: np.polyval(others[::-1], p) - 0.3, 0, 1)
        return [shirk, 1 - shirk]

    for each in (by_players, by_others):
        game(volunteer, payoffs=(0, 1), actions=[0, 1], equilibrium=each, name=each.__name__)

    def volunteers(name, players):
        data = scenario({"type": name}, size=40) | {"rounds": {"players": players}}
        return load_scenario(data).setup().equilibria.strategies[:, 1]

    for name in ("by_players", "by_others"):
        assert volunteers(name, 4) == pytest.approx([1 - 0.3 ** (1 / 3)])
    assert volunteers("by_others", {"poisson": 4}) == pytest.approx([-np.log(0.3) / 4])
    assert not len(volunteers("by_players", {"poisson": 4}))


def test_a_fit_that_breaks_a_rule_names_the_value_tried():
    @rule
    def fading(attractions, seen, rate: float = 0.1):
        attractions *= 1 - rate
        attractions[seen.places] += rate

    choices = run(scenario(rule="fading")).choices
    with pytest.raises(PluginError, match=r"rate = .*--free"):
        fit(choices, LUPI, "fading", "mle")


def test_parameters_are_typed_and_built_in_names_are_kept():
    @rule
    def mine(attractions, seen, rate: Annotated[float, Field(ge=0, le=1)] = 0.5, turns: int = 1):
        attractions += rate

    for wrong, complaint in (
        ({"rate": 2}, "from 0 to 1"),
        ({"turns": 1.5}, "whole"),
        ({"rte": 0}, "'rate'"),
    ):
        with pytest.raises(ScenarioError, match=complaint):
            load_scenario(scenario(rule="mine", **wrong))
    with pytest.raises(PluginError, match="built-in"):
        rule(mine, name="gci")


@pytest.mark.parametrize("network", ["complete", {"type": "ring"}])
def test_gci_written_as_a_function_or_a_subclass_learns_what_gci_learns(network):
    @rule
    def as_function(attractions, seen):
        for i in range(len(seen.places)):
            attractions[seen.places[i]] += seen.payoffs[i]

    @rule
    def in_python(attractions, seen):
        np.add.at(attractions, seen.places, seen.payoffs)

    @rule
    class AsSubclass(Learner):
        def learn(self, seen):
            assert seen.own < 0 or seen.actions[seen.own] == self.action
            super().learn(seen)

    for name in ("as_function", "in_python", "AsSubclass"):
        data = scenario({"type": "cupi", "actions": 9}, rule=name)
        information = {"network": network, "broadcast": 0.3}
        single = load_scenario(
            data | {"rounds": {"players": 4}, "information": information}
        ).model()
        expected = np.array(single.agents.get("attractions"))
        for _ in range(30):
            single.step()
            for number in single.winning_actions:
                expected[single.saw_winner, number - 1] += 1
        assert np.array(single.agents.get("attractions")) == pytest.approx(expected)


def test_a_subclass_that_chooses_mixes_with_built_in_groups():
    @rule
    class Stubborn(Learner):
        favourite: int = 1

        def choose(self):
            self.calls = getattr(self, "calls", 0) + 1
            return self.favourite if self.random.random() < 0.75 else 9

    @rule
    class Cautious(Learner):
        def choose(self):
            return self.strategy * (self.model.actions <= 3)

    groups = {
        "a": {"size": 6},
        "b": {"size": 3, "rule": "Stubborn", "favourite": 2},
        "c": {"size": 3, "rule": "Cautious"},
    }
    data = scenario() | {"population": groups, "replicates": 20}
    results = run(data)
    last = results.table("strategies", period=20).set_index(["group", "action"])["probability"]
    assert last["b", 2] == pytest.approx(0.75, abs=4 * np.sqrt(0.75 * 0.25 / (16 * 3)))
    assert last["c"][[1, 2, 3]].sum() == pytest.approx(1)
    assert set(results.choices.query("6 <= subject < 9")["action"]) == {2, 9}
    model = load_scenario(data).model(replicate=4)
    model.run_model()
    assert isinstance(model.learners[6], Stubborn)
    assert model.learners[6].calls == model.learners[6].rounds_played
    assert (
        model.last_play.actions.tolist()
        == results.table("choices", session=4, period=20)["action"].tolist()
    )


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("attractions -= 1", "choice: logit"),
        ("return attractions + 1", "in place"),
        ("attractions[99] = 1", "line 4"),
    ],
)
def test_a_rules_faults_are_named(tmp_path, body, complaint):
    source = f"from imitari.scenarios.plugins import rule\n@rule\ndef mine(attractions, seen):\n    {body}\n"
    (tmp_path / "mine.py").write_text(source)
    load_plugin(tmp_path / "mine.py")
    with pytest.raises(RunError, match=complaint):
        run(scenario(rule="mine"))


def test_reinforcing_outside_a_rule_of_ones_own_is_refused():
    @rule
    class Eager(Learner):
        def choose(self):
            self.reinforce(1, 5)
            return 1

    with pytest.raises(RunError, match="overrides learn"):
        run(scenario(rule="Eager"))


def test_a_users_similarity_shape():
    @similarity
    def beside(distance, window, hole: float = 0.5):
        return hole if distance == 0 else float(abs(distance) < window)

    model = load_scenario(
        scenario(similarity={"type": "beside", "hole": 0}, window=2) | {"rounds": {"players": 1}}
    ).model()
    before = model.learners[0].attractions
    model.step()
    beside_winner = abs(model.actions - model.winning_actions[0]) == 1
    assert model.learners[0].attractions - before == pytest.approx(
        beside_winner / beside_winner.sum()
    )
    with pytest.raises(ScenarioError, match="no weight"):
        load_scenario(scenario(similarity={"type": "beside", "hole": 0}))


def test_changed_code_is_not_mixed_with_stored_results(tmp_path):
    for share in (1, 2):
        game(
            lambda numbers, share=share: numbers * 0.0 + 1 / share,
            payoffs=(0, 1),
            actions=3,
            name="mine",
        )
        if share == 1:
            run(scenario({"type": "mine"}), out=tmp_path)
    with pytest.raises(ResultsError, match="different scenario"):
        run(scenario({"type": "mine"}), out=tmp_path)


def test_an_entry_point_registers_a_game(tmp_path):
    (tmp_path / "theirs.py").write_text(
        "from imitari.scenarios.plugins import game\n"
        "game(lambda numbers: numbers / 2, payoffs=(0, 1), actions=2, name='theirs')\n"
    )
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[imitari.plugins]\ntheirs = theirs\n")
    done = command("theory", "payoffs", "{type: theirs}", "--players", 2, "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["payoff"] == [0.5, 1]


def test_plugins_reach_a_process_that_cannot_read_their_files(tmp_path):
    """As a worker of a Dask cluster is."""
    (tmp_path / "helpers.py").write_text("def halved(numbers):\n    return numbers / 2\n")
    (tmp_path / "mine.py").write_text(
        textwrap.dedent("""
        from helpers import halved
        from imitari.scenarios.plugins import Learner, game, rule
        @game(payoffs=(0, 1), actions=2)
        def mine(numbers):
            return halved(numbers)
        @rule
        class Second(Learner):
            def choose(self):
                return 2
        """)
    )
    load_plugin(tmp_path / "mine.py")
    plan = Plan(load_scenario(scenario({"type": "mine"}, rule="Second")))
    sent = pickle.dumps((plan, plan.tasks[0]))
    for file in tmp_path.glob("*.py"):
        file.unlink()
    worker = (
        "import pickle, sys; from imitari.runs.work import do_task; "
        "done = do_task(*pickle.load(sys.stdin.buffer)); "
        "print(done.failures, set(done.tables['choices']['payoff'].to_pylist()))"
    )
    done = subprocess.run([sys.executable, "-c", worker], input=sent, capture_output=True)
    assert done.stdout.strip() == b"{} {1.0}", done.stderr


def test_a_scripts_game_and_its_helper_are_compiled_in_a_worker_too(tmp_path):
    (tmp_path / "script.py").write_text(
        textwrap.dedent("""
        import loky
        from imitari.runs import Plan
        from imitari.scenarios import load_scenario
        from imitari.scenarios.plugins import game
        def halved(numbers):
            return numbers / 2
        game(lambda numbers: halved(numbers), payoffs=(0, 1), actions=2, name="mine")
        data = {"game": {"type": "mine"}, "rounds": {"players": 2}, "population": {"a": {"size": 2}}}
        plan = Plan(load_scenario(data | {"periods": 1}))
        with loky.ProcessPoolExecutor(1) as pool:
            print(pool.submit(lambda plan: plan.scenario.setup().slowness, plan).result())
        """)
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


def test_while_choosing_an_agent_still_sees_the_last_period_of_its_own_replicate():
    @rule
    class Stayer(Learner):
        def choose(self):
            assert self.model.period or not self.model.winning_actions
            return self.action if self.payoff else self.strategy

    played = run(scenario(rule="Stayer") | {"rounds": {"players": 4, "per_period": 3}}).choices
    before = played.groupby(["session", "subject"]).shift()
    stayed = (played["action"] == before["action"])[before["payoff"] == 1]
    assert len(stayed) > 50
    assert stayed.all()


def test_a_helper_module_is_part_of_the_digest_and_may_not_draw_unseeded_numbers(tmp_path):
    source = "import aid\nfrom imitari.scenarios.plugins import game\n"
    (tmp_path / "mine.py").write_text(
        source + "game(lambda a: aid.pay(a), payoffs=(0, 1), actions=2, name='mine')"
    )

    def digest(body):
        (tmp_path / "aid.py").write_text(f"import numpy as np\ndef pay(a):\n    return {body}\n")
        sys.modules.pop("aid", None)
        load_plugin(tmp_path / "mine.py")
        return DEFINITIONS["game", "mine"].digest

    assert digest("a / 2") == digest("a / 2") != digest("a / 20")
    with pytest.raises(PluginError, match="rng"):
        digest("[np.random.random() for _ in a]")
