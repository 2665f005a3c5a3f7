"""Reading choice data and fitting rules to it."""

from imitari.estimation.fitting import fit
from imitari.estimation.history import FitError
from imitari.estimation.individual import individual_windows
from imitari.estimation.racing import race
from imitari.estimation.ratios import ratio_tests
from imitari.estimation.recovery import recover
from imitari.estimation.result import Fit

__all__ = ["Fit", "FitError", "fit", "individual_windows", "race", "ratio_tests", "recover"]
