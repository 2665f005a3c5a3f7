"""Choice rules: from attractions to probabilities (MÖW eq. 4, or logit)."""

from imitari.native import Floats, elementary, inline, routine
from imitari.native.arrays import BLOCK, fill, highest, scale, scale_into, total
from imitari.native.vectors import Numbers, if_less, load, store

_NEVER = -1000.0  # a logarithm whose weight is exactly zero


@inline
def log_weight_of(attraction: Numbers, precision: float, logit: bool, level: float) -> Numbers:
    """Of the choice weight, relative to that of an attraction whose `level_of` is `level`."""
    if logit:
        return precision * (attraction - level)
    logarithm = precision * (elementary.log(attraction) - level)
    return if_less(attraction, elementary.SMALLEST_NORMAL, _NEVER * (precision > 0), logarithm)


@inline
def level_of(attractions: Floats, logit: bool) -> float:
    """The level that gives the best action a weight of one, so that no weight overflows."""
    best = highest(attractions)
    return best if logit else elementary.log(best)


@inline
def _weigh(out: Floats, attractions: Floats, precision: float, logit: bool) -> None:
    """`out` may be `attractions`, which would stop the compiler from vectorising a plain loop."""
    level, last = level_of(attractions, logit), len(out) - BLOCK
    if last < 0:
        for k in range(len(out)):
            out[k] = elementary.exp(log_weight_of(attractions[k], precision, logit, level))
        return
    # In two passes, since one long chain of steps would leave the processor waiting.
    end = log_weight_of(load(attractions, last), precision, logit, level)  # it may overlap
    for start in range(0, last, BLOCK):
        store(out, start, log_weight_of(load(attractions, start), precision, logit, level))
    for start in range(0, last, BLOCK):
        store(out, start, elementary.exp(load(out, start)))
    store(out, last, elementary.exp(end))


@routine
def to_strategy(out: Floats, attractions: Floats, precision: float, logit: bool) -> None:
    """Where the power rule finds no attraction above zero, the choice is uniform."""
    if precision == 1 and not logit:
        scale_into(out, attractions, 1.0)
    else:
        _weigh(out, attractions, precision, logit)
    mass = total(out)
    if mass >= elementary.SMALLEST_NORMAL:
        scale(out, 1 / mass, 0.0)
    else:
        fill(out, 1 / len(out))


@routine
def from_strategy(
    out: Floats, strategy: Floats, precision: float, logit: bool, weight: float
) -> None:
    """Attractions that sum to `weight`, and for which the choice rule gives `strategy`."""
    if logit and precision > 0:
        for k in range(len(out)):
            out[k] = elementary.log(max(strategy[k], elementary.SMALLEST_NORMAL)) / precision
        scale(out, 1.0, (weight - total(out)) / len(out))
    else:
        to_strategy(out, strategy, 1 / precision if precision > 0 else 1.0, False)
        scale(out, weight, 0.0)
