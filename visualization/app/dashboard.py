"""The page: a toolbar, the scenario's forms and the live views; and for results, the sweep."""

from collections.abc import Callable
from functools import partial
from typing import Any

import reacton
import solara
from IPython.display import display

from imitari.runs import Results
from imitari.scenarios import bundled_scenarios
from imitari.scenarios.loading import Source
from imitari.scenarios.yaml_text import MOST_CHARACTERS
from imitari.visualization.app import downloads
from imitari.visualization.app.board import WEB, LiveBoard, SweepBoard
from imitari.visualization.app.controls import Controls, FormControl, FormSection, Row, menu
from imitari.visualization.app.explorer import Explorer
from imitari.visualization.app.forms import Slot, scenario_forms, show_error, top_row
from imitari.visualization.app.session import SPEEDS, Session
from imitari.visualization.app.sources import opened

STYLE = (WEB / "app.css").read_text("utf-8")


def Dashboard(source: Source | Results | None = None) -> solara.Element:
    """The whole app, to show in Jupyter or within a Solara page.

    Args:
        source: what `load_scenario` takes, or results, or their folder; by default, three_rules.
    """
    element: Any = _Dashboard(source)
    # In a notebook, Solara's own way of showing an element reports to its makers.
    element._ipython_display_ = lambda: display(reacton.make(element))
    return element


@solara.component
def _Dashboard(source: Source | Results | None) -> None:
    session, explorer = solara.use_memo(lambda: _begin(source), [source])
    revision, set_revision = solara.use_state(0)
    exploring, set_exploring = solara.use_state(explorer is not None)
    settings, set_settings = solara.use_state(True)
    solara.use_effect(lambda: session.close, [session])
    for each in filter(None, [session, explorer]):
        each.changed = lambda: set_revision(lambda count: count + 1)

    def explore(wanted: bool) -> None:
        session.set_playing(False)
        set_exploring(wanted)

    with _box("imitari"):
        solara.Style(STYLE)
        if explorer and exploring:
            _sweep_page(explorer, session, revision, lambda: explore(False))
        else:
            back = explorer and (lambda: explore(True))
            _live_page(session, revision, settings, lambda: set_settings(not settings), back)


def _begin(source: Source | Results | None) -> tuple[Session, Explorer | None]:
    found = opened(source)
    if isinstance(found, Results):
        return Session(found.scenario), Explorer(found)
    return Session(found), None


def _box(*classes: str) -> Any:
    return solara.v.Html(tag="div", class_=" ".join(classes))


def _words(text: str, kind: str = "", tag: str = "div", **attributes: str) -> Any:
    return solara.v.Html(tag=tag, class_=kind, children=[text], attributes=attributes)


def _button(label: str, act: Callable[[], Any] | None, symbol: str, **options: Any) -> Any:
    return solara.Button(label, act, f"mdi-{symbol}", depressed=True, **options)


@solara.component_vue("web/saver.vue", vuetify=False)
def _Saver(filename: str, content: bytes, count: int) -> None:
    pass


@solara.component
def _Download(label: str, make: Callable[[], tuple[str, bytes]]) -> None:
    """Solara's own makes its file in a thread, while the model may be moving, and only once."""
    saved, set_saved = solara.use_state(("", b"", 0))
    named = {"aria-label": f"Download {label.lower()}"}
    with _box():
        _button(label, lambda: set_saved((*make(), saved[2] + 1)), "download", attributes=named)
        _Saver(filename=saved[0], content=saved[1], count=saved[2])


def _live_page(
    session: Session, revision: int, settings: bool, toggle: Callable[[], None], back: Any
) -> None:
    root, watch = Slot("", session.draft, session.edit), session.watch
    top = [top_row(root, "periods"), top_row(root, "seed")]
    forms = [*scenario_forms(root), _run_section(session)]
    if session.error and session.edited_path:
        rows = [*top, *(row for section in forms for row in section.rows)]
        show_error(rows, session.error, session.edited_path)
    speed = menu("Periods per frame", str(session.speed), map(str, SPEEDS), session.set_speed)
    idle = not (session.playing or watch.finished)
    play, pause = partial(session.set_playing, True), partial(session.set_playing, False)
    alert = f"{'Not applied. ' * bool(session.edited_path)}{session.error}" if session.error else ""

    with _box("im-bar"):
        _button("", toggle, "menu", icon=True, attributes={"aria-label": "Settings"})
        _words("imitari", "im-brand")
        with _box("im-buttons"):
            _button("Play", play, "play", color="primary", disabled=not idle)
            _button("Pause", pause, "pause", disabled=not session.playing)
            _button("Step", session.step, "skip-next", disabled=watch.finished)
            _button("Reset", session.reset, "restore")
        Controls([FormSection("", [speed, *top])], inline=True)
        with _box("im-buttons", "im-far"):
            _button("Unpin" if session.pinned else "Pin run", session.toggle_pin, "pin")
            _Download("Scenario", lambda: downloads.scenario_file(session.watch))
            _Download("Data", lambda: downloads.data_file(session.watch))
            if back:
                _button("Sweep", back, "chart-scatter-plot")

    with _box("im-body"):
        with _box("im-side", "" if settings else "im-closed"):
            Controls([_scenario_section(session), *forms])
        with _box("im-main"):
            _words(alert, "im-alert", role="alert")
            LiveBoard.element(answer=session.answer, revision=revision)


def _scenario_section(session: Session) -> FormSection:
    name, bundled = session.source.name, bundled_scenarios()
    origin = session.source.origin.source
    own = name not in bundled or origin not in (name, str(bundled[name]))
    shown = f"{name} (yours)" if own else name
    chooser = menu("Scenario", shown, bundled, session.open_bundled)
    chooser.controls[0].options = [shown] * own + list(bundled)
    upload = FormControl("Upload scenario", "file", MOST_CHARACTERS, session.upload, (), "Upload")
    chooser.controls.append(upload)
    return FormSection("", [chooser], summary=session.source.study.description)


def _run_section(session: Session) -> FormSection:
    def row(path: str, value: int, act: Callable[[str], None], help: str) -> Row:
        return Row(path.capitalize(), [FormControl(path, "text", str(value), act)], path, help)

    about = "Which of a batch's runs, from 0."
    rows = [row("replicate", session.watch.replicate, session.choose_replicate, about)]
    if session.source.point_count > 1:
        rows.append(row("point", session.point, session.choose_point, "Of the sweep, from 0."))
    return FormSection("Run", rows)


def _sweep_page(
    explorer: Explorer, session: Session, revision: int, leave: Callable[[], None]
) -> None:
    results = explorer.results

    def open_point() -> None:
        session.open(lambda: results.scenario, explorer.selected or 0)
        leave()

    with _box("im-bar"):
        _words("imitari", "im-brand")
        _words(f"{results.name}: {len(results.points):,} points. {results.gaps}", "im-title")
        with _box("im-buttons", "im-far"):
            _button("Live run", leave, "play")
    with _box("im-body"):
        with _box("im-side"):
            Controls([FormSection("Chart", explorer.rows())])
            with _box("im-point"):
                if explorer.selected is None:
                    _words("Click a point to see its values and open it.")
                else:
                    facts, verdict = explorer.details()
                    _words(f"Point {explorer.selected}", tag="h2")
                    for name, value in facts:
                        with _box("im-fact"):
                            _words(name)
                            _words(value, tag="b")
                    _words(verdict, tag="p")
                    _button("Open as a live run", open_point, "play", color="primary")
        with _box("im-main"):
            SweepBoard.element(answer=explorer.answer, revision=revision)
