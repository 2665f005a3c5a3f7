"""Every format and habit of saving gives the same choices, and what is wrong is named."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imitari.common import delimited
from imitari.common.spec import UserError
from imitari.estimation.reading import Layout, read_choices

LUPI = {"type": "lupi", "actions": 9}
RPS = {"type": "matrix", "payoffs": [[1, 0, 2], [2, 1, 0], [0, 2, 1]]}
ALL_PAY = {"type": "all_pay", "prize": 10, "max_bid": 10}
CLEAN = pd.DataFrame(
    {
        "session": ["s2"] * 6 + ["s10"] * 3,
        "period": [1, 1, 1, 2, 2, 2, 1, 1, 1],
        "subject": [1, 2, 3] * 3,
        "action": [1, 1, 4, 2, 2, 2, 3, 5, 9],
    }
)
TEXT = CLEAN.to_csv(index=False)
WON = [0, 0, 1, 0, 0, 0, 1, 0, 0]


def read(source, game=LUPI, **options):
    return read_choices(source, game, Layout(**options))


@pytest.fixture
def saved(tmp_path):
    def save(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def assert_clean(data):
    assert data.rows[list(CLEAN)].to_numpy().tolist() == CLEAN.to_numpy().tolist()
    assert data.rows["payoff"].tolist() == data.rows["won"].tolist() == WON
    assert data.describe() == "Read 2 sessions, 6 subjects, 2 periods and 9 choices."


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace(",", "\t"),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        CLEAN.astype({"action": float, "subject": float}).to_csv(sep=";", decimal=","),
        "Session,one of two\n\n" + TEXT.replace("\ns10", "\n,,,\ns10"),
        CLEAN.rename(columns=lambda name: f" {name.upper()} ").to_csv(index=False),
        CLEAN.iloc[::-1, ::-1].to_csv(index=False),
    ],
)
def test_text_as_people_save_it(saved, text):
    assert_clean(read(saved(text)))


def test_other_formats(tmp_path, saved):
    CLEAN.to_parquet(tmp_path / "a.parquet")
    CLEAN.to_stata(tmp_path / "a.dta")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["simulated"]}).to_excel(book, sheet_name="notes")
        CLEAN.to_excel(book, sheet_name="choices", startrow=2)
    for name in ("a.parquet", "a.dta", "a.xlsx"):
        assert_clean(read(tmp_path / name))
    assert_clean(read(CLEAN.set_index(["session", "period"])))
    assert_clean(read(saved(TEXT, encoding="utf-16"), encoding="utf-16"))
    with pytest.raises(UserError, match="sheets notes, choices"):
        read(tmp_path / "a.xlsx", sheet="other")
    with pytest.raises(UserError, match="cannot be read as Stata"):
        read(saved(TEXT, "b.dta"))


def test_a_quote_after_a_space_is_read_alike_all_through_a_long_file(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_TOP", 50)
    monkeypatch.setattr(delimited, "_LONG", 60)
    assert_clean(read(saved(TEXT.replace("s10", ' "s10"'))))


@pytest.mark.parametrize("end", ["", "\n", "s10,1\n"])
def test_a_long_file_reads_alike_and_keeps_its_line_numbers(saved, monkeypatch, end):
    monkeypatch.setattr(delimited, "_TOP", 50)
    monkeypatch.setattr(delimited, "_LONG", 60)
    text = "A title\n" + TEXT.replace("\ns10,1,2,5", "\n\ns10, 1, 2, 5") + end
    assert_clean(read(saved(text.replace("\n", "\r\n"))))
    with pytest.raises(UserError, match="line 12, column 'action': '10' is outside"):
        read(saved(text.replace(",9", ",10")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace(",9", ",10"), "line 10, column 'action': '10' is outside .* 1 to 9"),
        (TEXT.replace(",4", ",4.5"), "line 4.*--round"),
        (TEXT.replace(",4", ",r"), "line 4.*--labels"),
        (TEXT + "s2,1,2,7\n", "line 11 is a duplicate.* line 3"),
        (TEXT.replace("subject", "who"), "no column 'subject'.*who"),
        (TEXT.replace("s2,2,1", "s2,,1"), "line 5, column 'period': the cell is missing"),
        (TEXT.replace("s2,2,1", "S2,2,1"), "line 5, column 'session': 'S2' is nearly 's2'"),
        (TEXT.replace("s2,2,1", "s2.,2,1"), "is nearly 's2'"),
        (TEXT.replace("session", "lab_session"), "--column session=lab_session"),
        (CLEAN.assign(group=1).to_csv(), "round=group"),
        (CLEAN.assign(pair=1).to_csv(), "line 4.*already has two players"),
        (CLEAN.assign(point=range(9)).to_csv(), "--where point=0"),
        (CLEAN.assign(round=range(9)).to_csv(), "one player in every round"),
        (CLEAN.assign(payoff=range(9)).to_csv(), "is not what this game pays"),
    ],
)
def test_what_is_wrong_is_named(saved, text, message):
    with pytest.raises(UserError, match=message):
        read(saved(text))


def test_nothing_is_dropped_silently(saved):
    data = read(saved(TEXT.replace("s2,2,3,2", "s2,2,3,NA")), where=["session!=S10", "period<=2"])
    assert data.totals["choices"] == 5
    assert data.notes[0] == "Left out 3 rows that fail session!=S10 (first at line 8)."
    assert "Left out 1 row with no action (first at line 7)." in data.notes
    assert "Some periods have no choice from 1 subject." in data.notes


@pytest.mark.parametrize(
    "pairing",
    [
        {"partner": [3, 4, 1, 2, 6, 5]},
        {"pair": list("ababcc")},
        {"other_choice": list("sprpsr")},
    ],
)
def test_pairs(pairing):
    table = pd.DataFrame({"period": 1, "subject": range(1, 7), "choice": list("rPsprs"), **pairing})
    data = read(table, RPS, labels=list("rps"))
    assert data.rows.sort_values("subject")["payoff"].tolist() == [2, 1, 0, 1, 2, 0]
    assert data.sees == "own_round"
    assert data.rows["round"].tolist() == [1, 1, 2, 2, 3, 3]
    named = read(table, RPS | {"names": list("rps")}, sees="everyone")
    assert named.rows.equals(data.rows)
    assert named.sees == "everyone"


def test_partners_must_agree():
    table = pd.DataFrame({"period": 1, "subject": [1, 2, 3], "action": 1, "partner": [2, 3, 2]})
    with pytest.raises(UserError, match="row 0, column 'partner'"):
        read(table, RPS)


def test_ztree(tmp_path, saved):
    lines = [[1, "subjects", "Period", "Subject", "Quiz"], [1, "subjects", 1, 1, "-"]]
    for period in (1, 2):
        lines += [[2, "globals", "Period", "NumPeriods"], [2, "globals", period, 2]]
        lines += [[2, "subjects", "Period", "Subject", "Group", "Profit", "x"]]
        lines += [[2, "subjects", period, i, i % 2, 0, i + period] for i in (1, 2, 3, 4)]
    lines = [["200101_0900", *line] for line in lines]
    pd.DataFrame(map(pd.Series, lines)).to_excel(tmp_path / "z.xlsx", header=False, index=False)
    text = "".join("\t".join(map(str, line)) + "\t\r\n" for line in lines)
    for file in (saved(text, "z.xls"), tmp_path / "z.xlsx"):
        rows = read(file, ALL_PAY, columns={"action": "x"}).rows
        assert rows["subject"].tolist() == [2, 4, 1, 3] * 2
        assert rows["payoff"].tolist() == [-3, 5, -2, 6, -4, 4, -3, 5]
    with pytest.raises(UserError, match="treatments 1, 2"):
        read(file, ALL_PAY)


def test_otree(saved):
    people = {"participant.code": ["ab", "cd"], "session.code": "x1"}
    wide, long = pd.DataFrame(people | {"quiz.1.player.age": 20}), []
    for period, offers in ((1, [1, 2]), (2, [5, 3]), (3, None)):
        fields = {"player.offer": offers, "player.payoff": 0, "group.id_in_subsession": 1}
        wide = wide.assign(**{f"auction.{period}.{name}": each for name, each in fields.items()})
        long.append(pd.DataFrame(people | fields | {"subsession.round_number": period}))
    for table in (wide, pd.concat(long)):
        data = read(saved(table.to_csv(index=False)), ALL_PAY, columns={"action": "offer"})
        assert data.rows["payoff"].tolist() == [-1, 8, 5, -3]
        assert data.describe() == "Read 1 session, 2 subjects, 2 periods and 4 choices."


def test_counts_are_not_expanded():
    table = pd.DataFrame({"number": [4, 1, 2, 3, 5], "count": [1, 10**12, 0, 1, 2]})
    data = read(table)
    assert data.rows[["action", "won"]].to_numpy().tolist() == [[1, 0], [3, 1], [4, 0], [5, 0]]
    assert not data.individual
    assert data.totals["choices"] == 10**12 + 4


def by_hand(kind, actions):
    """Each player's chance of the prize."""
    unique = sorted(a for a in actions if actions.count(a) == 1)
    if kind == "cupi":
        unique.sort(key=lambda a: (abs(a - 5), -a))
    distances = abs(np.array(actions) - (0.5 * np.median(actions) + 1))
    tickets = {
        "tullock": np.array(actions),
        "all_pay": np.array(actions) == max(actions),
        "beauty_contest": distances == distances.min(),
        "slupi": np.isin(actions, unique[1:2]),
    }.get(kind, np.isin(actions, unique[:1]))
    return tickets / max(1, tickets.sum())


GAMES = [
    LUPI,
    LUPI | {"type": "slupi"},
    LUPI | {"type": "cupi"},
    LUPI | {"type": "beauty_contest", "factor": 0.5, "constant": 1},
    ALL_PAY,
    {"type": "tullock", "prize": 10, "max_effort": 10},
]


@given(
    st.sampled_from(GAMES),
    st.lists(st.lists(st.integers(1, 9), min_size=2, max_size=6), min_size=1, max_size=4),
)
def test_winners_are_the_games_from_rows_or_from_counts(game, rounds):
    rows = [(i // 2, i % 2, a) for i, actions in enumerate(rounds) for a in actions]
    table = pd.DataFrame(rows, columns=["period", "round", "action"])
    table["chance"] = np.concatenate([by_hand(game["type"], actions) for actions in rounds])
    assert np.allclose(read(table.assign(subject=table.index), game).rows["won"], table["chance"])
    counts = table.groupby(list(table), as_index=False).size().rename(columns={"size": "count"})
    assert np.allclose(read(counts, game).rows["won"], counts["chance"])


def test_rounding_makes_no_tie():
    table = pd.DataFrame({"period": 1, "subject": [1, 2], "bid": [4.5, 5.01]})
    assert read(table, ALL_PAY, rounding=True).rows["payoff"].tolist() == [-5, 5]


@pytest.mark.parametrize("game", [LUPI, GAMES[3], ALL_PAY, GAMES[5], RPS])
def test_simulated_payoffs_come_back_from_any_units(game, tmp_path):
    from imitari.runs import run

    scenario = {
        "game": game,
        "population": {"all_of_them": {"size": 12, "rule": "reinforcement"}},
        "rounds": {"players": 3, "per_period": "all"},
        "information": {"network": "none"},
        "periods": 15,
        "replicates": 2,
        "seed": 1,
        "record": {"choices": True},
    }
    choices = run(scenario, out=tmp_path / "run", workers=1).choices
    choices = choices.sort_values(["session", "period", "round", "subject"])
    data = read(tmp_path / "run", game)
    assert np.allclose(data.rows["payoff"], choices["payoff"])
    assert data.sees == "own_round"
    dollars = choices.assign(payoff=5 + 7 * choices["payoff"])
    converted = read(dollars, game)
    assert np.allclose(converted.rows["payoff"], choices["payoff"])
    assert any("5 + 7 ×" in note for note in converted.notes)
    assert np.allclose(read(dollars, game, payoffs="file").rows["payoff"], dollars["payoff"])


@pytest.mark.parametrize("option", [{"treatment": 1}, {"app": "auction"}])
def test_an_option_that_would_pick_nothing_is_refused(option):
    with pytest.raises(UserError, match="does not apply"):
        read(CLEAN, **option)


def test_a_full_width_digit_names_the_same_session(saved):
    assert_clean(read(saved(TEXT.replace("s2", "s\uff12", 1))))


def test_a_spreadsheet_error_is_no_session(saved):
    with pytest.raises(UserError, match="line 2, column 'session': '#REF!' is a spreadsheet"):
        read(saved(TEXT.replace("s2", "#REF!", 1)))
