"""The public names of the package."""

from imitari.visualization.overview import plot_overview
from imitari.visualization.report import save_figures, write_report
from imitari.visualization.rule_weights import plot_rule_weights
from imitari.visualization.selection import NothingToDraw
from imitari.visualization.strategies import plot_probabilities, plot_strategies
from imitari.visualization.sweeps import plot_sweep, plot_twin
from imitari.visualization.traits import plot_trait
from imitari.visualization.trajectories import (
    plot_approximation,
    plot_arrivals,
    plot_dispersion,
    plot_trajectories,
)

__all__ = [
    "NothingToDraw",
    "plot_approximation",
    "plot_arrivals",
    "plot_dispersion",
    "plot_overview",
    "plot_probabilities",
    "plot_rule_weights",
    "plot_strategies",
    "plot_sweep",
    "plot_trait",
    "plot_trajectories",
    "plot_twin",
    "save_figures",
    "write_report",
]
