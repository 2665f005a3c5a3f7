"""From a table to checked, sorted choices."""

from pathlib import Path
from typing import Any

import pandas as pd

from imitari.estimation.data import ROUND, ChoiceData
from imitari.estimation.reading.layout import Layout
from imitari.estimation.reading.settling import settle
from imitari.scenarios.games import load_game


def read_choices(source: Any, game: Any, layout: Layout | None = None) -> ChoiceData:
    game, layout = load_game(game)[0], layout or Layout()
    table = pd.read_csv(source) if isinstance(source, str | Path) else source
    table = table.rename(columns={name: role for role, name in layout.columns.items()})
    usual = {"session": 1, "round": 1, "subject": None, "count": 1}
    rows = table.assign(**{name: value for name, value in usual.items() if name not in table})
    rows = rows.sort_values([*ROUND, "subject", "action"], ignore_index=True)
    payoff, won, _ = settle(rows, game)
    rows = rows.assign(payoff=rows.get("payoff", payoff), won=won)
    rows = rows[[*ROUND, "subject", "action", "payoff", "won", "count"]]
    return ChoiceData(rows, game, layout.sees or "everyone", "subject" in table)
