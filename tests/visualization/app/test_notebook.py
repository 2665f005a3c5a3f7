import solara.checks
import solara.server.telemetry

from imitari.visualization.app import Dashboard, dashboard
from imitari.visualization.app.board import LiveBoard


def widgets_in(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from widgets_in(child)


def test_a_notebook_shows_the_page_without_reporting_home(scenario_data, monkeypatch):
    shown, reports = [], []
    monkeypatch.setattr(dashboard, "display", shown.append)
    monkeypatch.setattr(solara.server.telemetry, "jupyter_start", lambda: reports.append("use"))
    monkeypatch.setattr(
        solara.checks, "should_perform_jupyter_check", lambda: reports.append("check")
    )
    Dashboard(scenario_data)._ipython_display_()
    (board,) = [each for each in widgets_in(*shown) if isinstance(each, LiveBoard)]
    assert (
        board.answer({"agent": None, "zoomed": True, "sceneNumber": None})["scene"]["agents"] == 30
    )
    assert reports == []
