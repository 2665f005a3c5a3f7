"""What the tests of plug-ins share."""

import subprocess
import sys
from pathlib import Path

from imitari.runs import run

EXAMPLES = Path(__file__).parents[1] / "examples"
LUPI = {"type": "lupi", "actions": 9}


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


def actions_played(data, **overrides):
    return run(data, overrides=overrides, workers=1).choices["action"].tolist()


def command(*arguments, cwd=None):
    words = [sys.executable, "-m", "imitari.cli.main", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, cwd=cwd)
