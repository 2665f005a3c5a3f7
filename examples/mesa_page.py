"""The model in Mesa's stock SolaraViz page.

    pip install altair    # Mesa's page imports it
    SOLARA_TELEMETRY_MIXPANEL_ENABLE=false solara run examples/mesa_page.py --production

SCENARIO in the environment names another scenario. `imitari app` is the page made for this model.
"""

import os

import mesa
import solara
from matplotlib.figure import Figure
from mesa.visualization import SolaraViz, make_plot_component
from mesa.visualization.utils import update_counter

from imitari.abm.model import LearningModel
from imitari.scenarios import load_scenario

SCENARIO = load_scenario(os.environ.get("SCENARIO", "three_rules"))
GROUPS = list(SCENARIO.setup().population)


class CollectedModel(LearningModel):
    """SolaraViz makes models from keywords, and plots what a DataCollector gathers."""

    def __init__(self, replicate: int = 0) -> None:
        super().__init__(SCENARIO.setup(), replicate)
        mean_actions = {
            group: lambda model, group=group: model.strategy(group) @ model.actions
            for group in GROUPS
        }
        self.datacollector = mesa.DataCollector(mean_actions)
        self.datacollector.collect(self)

    def step(self) -> None:
        super().step()
        self.datacollector.collect(self)


@solara.component
def Strategies(model: CollectedModel) -> None:
    update_counter.get()
    figure = Figure()
    axes = figure.subplots()
    for group in GROUPS:
        axes.plot(model.actions, model.strategy(group), label=group)
    axes.set(xlabel="action", ylabel="probability", title=f"Period {model.period}")
    axes.legend(loc="upper right")
    solara.FigureMatplotlib(figure, format="png")


@solara.component
def Page() -> None:
    SolaraViz(
        solara.use_memo(CollectedModel, []),  # made here, so that each tab has its own
        components=[Strategies, make_plot_component(GROUPS)],
        model_params={"replicate": {"type": "SliderInt", "value": 0, "min": 0, "max": 20}},
        name="imitari",
        play_interval=30,  # ms; with much less, steps can outrun the page, which then never draws
    )
