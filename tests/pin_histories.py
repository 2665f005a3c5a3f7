"""Rewrites histories/pins.json: python tests/pin_histories.py"""

from histories import pins
from histories.cases import CASES

from imitari.runs.versions import HISTORY_VERSION

if __name__ == "__main__":
    found = {}
    for name, case in CASES.items():
        if case.plugin:
            case.plugin()
        found[name] = pins.history(name)
    pins.write(found | pins.thresholds(), HISTORY_VERSION)
