"""What labs' programs write is read as it was meant, or refused with its cause."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from imitari.common import delimited
from imitari.common.spec import UserError
from imitari.estimation.reading import Layout, read_choices

TULLOCK = {"type": "tullock", "prize": 10, "max_effort": 10}
DILEMMA = {"type": "matrix", "payoffs": [[3, -1], [4, 0]]}
PAIRS = pd.DataFrame({
    "session": "a",
    "period": [1] * 4 + [2] * 4,
    "subject": [1, 2, 3, 4] * 2,
    "pair": [1, 1, 2, 2] * 2,
    "bid": [1, 3, 2, 8, 5, 5, 0, 4],
})  # fmt: skip
PAID = [9, -3, -2, 2, -5, 5, 0, 6]
EXPECTED = [1.5, 4.5, 0, 0, 0, 0, 0, 6]
OTREE = {
    "session": "session.code",
    "period": "subsession.round_number",
    "subject": "participant.code",
    "pair": "group.id_in_subsession",
    "bid": "player.bid",
}


def read(source, game=TULLOCK, **options):
    return read_choices(source, game, Layout(**options))


def said(data):
    return " ".join(data.notes)


def otree(**fields):
    named = {name.replace("__", ".", 1): values for name, values in fields.items()}
    return PAIRS.rename(columns=OTREE).assign(**named)


def ztree(path, extra=lambda period: [], treatments=(1,), team="red", encoding="utf-8"):
    lines = []
    for session, treatment in enumerate(treatments):
        for period, rows in PAIRS.assign(paid=PAID).groupby("period"):
            own = [["subjects", "Period", "Subject", "Group", "Profit", "offer", "number", "Team"]]
            own += [
                ["subjects", period, r.subject, r.pair, r.paid, r.bid, r.subject / 7, f'"{team}"']
                for r in rows.itertuples()
            ]
            lines += [[f"s{session}", treatment, *line] for line in own + extra(period)]
    path.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines), encoding)
    return path


@pytest.mark.parametrize("heading", ["Earnings", "Profit", "Period earnings (ECU)", "points"])
def test_earnings_that_show_the_rounds_to_be_wrong_are_refused(heading):
    table = PAIRS.assign(**{heading: PAID})
    assert read(table).rows["payoff"].tolist() == PAID
    with pytest.raises(UserError, match="taken to play one round"):
        read(table.drop(columns="pair"))


@pytest.mark.parametrize("form", ["ID{}, ID{}", "{};{}", "[{}, {}]", "{} {}"])
def test_a_list_of_partners_gives_the_round(form):
    named = [(3, 5), (4, 6), (1, 5), (6, 2), (1, 3), (2, 4)]
    table = pd.DataFrame({"period": 1, "subject": range(1, 7), "action": [1, 1, 1, 2, 2, 2]})
    table["partner"] = [form.format(*each) for each in named]
    rows = read(table, DILEMMA).rows.sort_values("subject")
    assert rows["payoff"].tolist() == [1, -1, 1, 2, 4, 2]
    table.loc[0, "partner"] = form.format(3, 6)
    with pytest.raises(UserError, match="do not name the same round"):
        read(table, DILEMMA)


def test_a_custom_export_keeps_its_payoffs():
    table = PAIRS.rename(columns={"subject": "participant_code"}).assign(payoff=PAID)
    for source in ("checked", "file"):
        assert read(table, payoffs=source).rows["payoff"].tolist() == PAID


@pytest.mark.parametrize("filled", [0, 4])
def test_a_payoff_that_was_never_set_is_not_believed(filled):
    actions, payoffs = [1, 1] + [2] * 16 + [1, 2], [3, 3] + [0] * 16 + [-1, 4]
    table = pd.DataFrame({
        "participant.code": ["a", "b"] * 10,
        "subsession.round_number": np.repeat(range(10), 2),
        "player.choice": actions,
        "player.payoff": payoffs[:filled] + [0] * (20 - filled),
    })  # fmt: skip
    assert read(table, DILEMMA).rows["payoff"].tolist() == payoffs


@pytest.mark.parametrize("flag", ["participant._is_bot", "session.is_demo"])
def test_bots_and_demos_are_left_out_and_counted(flag):
    tests = otree(session__code="b").assign(**{flag: 1})
    data = read(pd.concat([otree().assign(**{flag: 0}), tests]))
    assert data.totals["choices"] == 8 and "Left out 8 rows of" in said(data)
    with pytest.raises(UserError, match=f"--where {flag}=1"):
        read(tests)
    assert read(tests, where=[f"{flag}=1"]).totals["choices"] == 8


def test_a_bot_among_people_plays_and_is_not_scored():
    rows = read(otree(participant___is_bot=[0, 1, 0, 0] * 2)).rows
    assert rows["payoff"].tolist() == np.delete(EXPECTED, [1, 5]).tolist()


@pytest.mark.parametrize("heading", ["group.treatment", "session.config.name", "session.config.n"])
def test_pooled_treatments_are_told(heading):
    table = pd.concat(otree(session__code=each).assign(**{heading: each}) for each in "xy")
    assert f"x, y of {heading!r} are pooled" in said(read(table))


def test_a_groups_field_is_one_decision():
    table = otree(group__offer=[1, 1, 2, 2, 3, 3, 4, 4], player__id_in_group=[1, 2] * 4)
    options = {"columns": {"action": "group.offer"}, "payoffs": "file"}
    table["player.payoff"] = PAID
    with pytest.raises(UserError, match="8 rows repeat 4 decisions"):
        read(table, **options)
    assert read(table, only=["id_in_group=1"], **options).rows["action"].tolist() == [1, 2, 3, 4]


def test_zeros_may_be_time_outs():
    assert "time-out" in said(read(otree()))
    assert "time-out" not in said(read(otree(player__bid=PAIRS["bid"] + 1)))
    with pytest.raises(UserError, match="time-out as 0"):
        read(otree(), {"type": "lupi", "actions": 9})


@pytest.mark.parametrize("rounding", [False, True])
def test_a_guessed_column_that_does_not_fit_is_doubted(tmp_path, rounding):
    with pytest.raises(UserError, match="--column action=offer"):
        read(ztree(tmp_path / "z.xls"), rounding=rounding)


@pytest.mark.parametrize("chat", ['"bid 5""', '"a" b"', '"', '"schön"'])
def test_ztree_text_in_other_columns_changes_nothing(tmp_path, chat):
    def extra(period):
        return [["contracts", "Period", "Text"], ["contracts", period, chat]]

    file = ztree(tmp_path / "z.xls", extra, team="Grün", encoding="cp1252")
    columns = {"action": "offer"}
    assert read(file, columns=columns).rows["payoff"].tolist() == PAID
    with pytest.raises(UserError, match="--encoding"):
        read(file, columns=columns, where=["Team!=Grün"])
    assert len(read(file, columns=columns, where=["Team=Grün"], encoding="cp1252").rows) == 8


def test_a_ztree_session_without_the_treatment_is_told(tmp_path):
    file = ztree(tmp_path / "z.xls", treatments=(2, 3))
    data = read(file, columns={"action": "offer"}, treatment=2)
    assert "Left out session s1, which has no treatment 2, only 3." in data.notes


@pytest.mark.parametrize("long", [False, True])
def test_stray_quotes_hide_no_rows(tmp_path, monkeypatch, long):
    if long:
        monkeypatch.setattr(delimited, "_TOP", 50)
        monkeypatch.setattr(delimited, "_LONG", 60)
    file, lines = tmp_path / "a.csv", PAIRS.assign(chat="hi").to_csv(index=False).splitlines()
    lines[5] = lines[5].replace("hi", '"two\nlines"')
    file.write_text("\n".join(lines))
    assert len(read(file).rows) == 8
    lines[6], lines[8] = lines[6].replace("hi", '"hi'), lines[8].replace("hi", 'hi"')
    file.write_text("\n".join(lines))
    with pytest.raises(UserError, match="line 8 has a stray quote"):
        read(file)


def test_stata_labels_may_be_repeated_or_partial_and_tested_either_way(tmp_path):
    labels = {"major": {1: "other", 2: "other"}, "bid": {0: "no bid"}, "part": {1: "a", 2: "b"}}
    table = PAIRS.assign(major=PAIRS["pair"], part=PAIRS["period"])
    table.to_stata(file := tmp_path / "a.dta", value_labels=labels)
    assert read(file).rows["payoff"].tolist() == EXPECTED
    for test in ("part!=1", "part=2", "part=b", "part!=A", "part>1"):
        assert read(file, where=[test]).rows["payoff"].tolist() == EXPECTED[4:]
    assert len(read(file, where=["major=other"]).rows) == 8


def test_statas_labels_name_the_actions(tmp_path):
    table = PAIRS.assign(bid=[1, 2] * 4)
    table.to_stata(file := tmp_path / "a.dta", value_labels={"bid": {1: "d", 2: "c"}})
    assert read(file, DILEMMA, labels=["c", "d"]).rows["action"].tolist() == [2, 1] * 4
    with pytest.raises(UserError, match="--labels"):
        read(file, DILEMMA)
    table.to_stata(file, value_labels={"bid": {1: "10", 2: "5"}})
    assert read(file).rows["action"].tolist() == [10, 5] * 4


@pytest.mark.parametrize("cell", ["A3", "E3"])
def test_an_error_in_a_workbook_is_refused(tmp_path, cell):
    PAIRS.to_excel(file := tmp_path / "a.xlsx", index=False)
    book = openpyxl.load_workbook(file)
    book.active[cell] = "#REF!"
    book.save(file)
    with pytest.raises(UserError, match=r"row 3.*'#REF!' is a spreadsheet's error"):
        read(file)


def test_a_treatment_may_be_called_mean_but_a_row_of_means_is_refused(tmp_path):
    text = PAIRS.assign(treatment=["median"] * 4 + ["mean"] * 4).to_csv(index=False)
    (file := tmp_path / "a.csv").write_text(text)
    assert len(read(file).rows) == 8
    file.write_text(text + ",,,,3.5,mean\n")
    with pytest.raises(UserError, match="sums up"):
        read(file)


def test_choices_without_ids_are_counts():
    table = pd.DataFrame({"id": [1] * 3 + [2] * 3, "round": 1, "choice": [1, 1, 2, 1, 2, 3]})
    game = {"type": "lupi", "actions": 3}
    with pytest.raises(UserError, match="--column session=id --column subject=none"):
        read(table, game)
    for columns in ({"session": "id", "subject": "none"}, {"session": "id"}):
        rows = read(table, game, columns=columns).rows
        assert rows["count"].tolist() == [2, 1, 1, 1, 1]
        assert rows["won"].tolist() == [0, 1, 1, 0, 0]


def test_labels_that_are_numbers_can_be_rounded_to():
    table, labels = PAIRS.assign(bid=[0.1, 0.12, 0.15, 0.2] * 2), ["0.10", "0.20"]
    for given, actions in (
        (labels, [1, 1, 2, 2]),
        (dict(zip(labels, (2, 1), strict=True)), [2, 2, 1, 1]),
    ):
        assert (
            read(table, DILEMMA, labels=given, rounding=True).rows["action"].tolist() == actions * 2
        )
    with pytest.raises(UserError, match=r"'0\.12' is none of the labels.*--round"):
        read(table, DILEMMA, labels=labels)
    named = read(PAIRS.assign(bid=["c", "1.9"] * 4), DILEMMA | {"names": ["c", "d"]}, rounding=True)
    assert named.rows["action"].tolist() == [1, 2] * 4


@pytest.mark.parametrize("option", [{"sheet": "a"}, {"table": "globals"}, {"encoding": "cp1252"}])
def test_an_option_for_another_format_is_refused(option):
    with pytest.raises(UserError, match="does not apply"):
        read(PAIRS, **option)
