import json
import pickle
import subprocess
import sys
import textwrap
from typing import Annotated

import pytest
from plugin_jobs import command, scenario
from pydantic import Field

from imitari.common.plugins.definition import DEFINITIONS
from imitari.runs import Plan, ResultsError, run
from imitari.scenarios import ScenarioError, load_scenario
from imitari.scenarios.plugins import PluginError, game, load_plugin, rule

pytestmark = pytest.mark.usefixtures("forget_plugins")


def test_a_broken_plugin_file_gives_one_line(tmp_path):
    (tmp_path / "mine.py").write_text("x = 1\ny = z\n")
    done = command("check", "three_rules", "--plugin", tmp_path / "mine.py")
    assert done.returncode == 1
    assert "mine.py, line 2 (y = z): NameError" in done.stderr
    assert "Traceback" not in done.stderr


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
    with pytest.raises(ResultsError, match="another version of mine"):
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
        "import pickle, sys; from imitari.runs.execution.work import do_task; "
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
