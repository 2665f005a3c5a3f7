import json
import os
import subprocess
import sys
from pathlib import Path

PLANTED = Path(__file__).with_name("planted.py")
SAID = {
    "past the end": [
        "index 12 is out of bounds for axis 0 of length 12",
        "in index,",
        "values[at]",
    ],
    "negative": ["index -1 is out of bounds"],
    "unsigned": ["index -1 is out of bounds", "unsigned(at)"],
    "column": ["index 8 is out of bounds for axis 1 of length 8"],
    "constant": ["index 12 is out of bounds", "values[12]"],
    "long span": ["a span of 11 from index 2 is out of bounds for length 12", "in index,"],
    "negative span": ["a span of -1 from index 2"],
    "block": ["a block of 8 from index 5 is out of bounds for length 12", "in index,"],
    "block past the padding": ["a block of 8 from index 1 is out of bounds for length 8"],
    "block without padding": ["a block of 8 from index 0 is out of bounds for length 3"],
    "entry": ["index 3 is out of bounds", "in element,"],
    "by address": ["index 12 is out of bounds", "in index,", "in relay,"],
    "power": ["2 ** 63 overflows", "in compute,"],
    "product": [f"{2**32} * {2**32} overflows"],
    "shift": ["a shift by 64 is undefined"],
    "division": ["7 is divided by zero"],
    "conversion": ["a float does not fit an int64"],
    "unset array": ["State.values was never set", "in index,"],
    "unset struct": ["State.part was never set", "in relay,"],
    "unset call": ["State.call was never set"],
    "empty call": ["an empty Call was invoked"],
    "wrong field": ["State.part holds Part, and was given State"],
    "wrong state": ["index, which starts with State, was bound to Part"],
    "invoked with too few": ["index, which takes (int, int), was invoked with (int)", "in relay,"],
    "invoked with a struct": ["was invoked with (State, int)"],
    "invoked with a float": ["was invoked with (int, float64)"],
    "python invoked with too few": ["which takes (any, any), was invoked with (int)"],
    "called with too few": ["index, which takes (int, int), was called with (int)"],
    "called with another struct": ["read, which takes (Part), was called with (State)"],
    "called with a number": ["was called with (int)"],
    "called with a float": ["was called with (int, float)"],
}


def test_every_planted_mistake_is_named_on_a_cold_cache_and_a_warm_one(tmp_path):
    def python(checked, *arguments):
        environment = os.environ | {"IMITARI_CHECKED": checked, "NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, *arguments], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    # Unchecked code in the same cache must not serve.
    unchecked = "import sys; sys.path.insert(0, sys.argv[1]); import planted as p; "
    python("0", "-c", unchecked + "p.index.compiled", PLANTED.parent)
    checked = unchecked + "p.main()"
    cold, warm = (python("1", "-c", checked, PLANTED.parent) for _ in range(2))
    assert "Compiling" in cold.stderr
    assert not warm.stderr
    assert warm.stdout == cold.stdout
    found = json.loads(cold.stdout)
    assert found.pop("right") == [0, 0, 0, 0, 0, 3, 5, 5]
    assert found.keys() == SAID.keys()
    for name, phrases in SAID.items():
        assert all(phrase in str(found[name]) for phrase in phrases), (name, found[name])
