"""Batch runs, stored results, comparison with theory, and studies."""

from imitari.runs.errors import IncompleteResults, ResultsError, RunError
from imitari.runs.export import export_csv
from imitari.runs.plan import Plan
from imitari.runs.results import Results, load
from imitari.runs.runner import evaluate, run

__all__ = [
    "IncompleteResults",
    "Plan",
    "Results",
    "ResultsError",
    "RunError",
    "evaluate",
    "export_csv",
    "load",
    "run",
]
