"""Expected payoffs and equilibrium where a unique number wins.

With Poisson(n) other players the counts of the actions are independent, which gives the payoffs
in closed form (Östling et al. 2011). That form times exp(n) is the exponential generating function
of the payoffs against 0, 1, 2, ... others. So for any other number of players Cauchy's formula
gives them as a weighted sum of the same form at a few complex values of n, exact to rounding.
"""

import math
from functools import lru_cache

import numpy as np

from imitari.abm.games.game import Equilibria
from imitari.abm.sizes import Sizes, poisson_logs
from imitari.agents.native import elementary
from imitari.agents.native.arrays import FloatRows, fill, span, total
from imitari.agents.native.calls import Call, Method, bind
from imitari.agents.native.jit import entry, inline
from imitari.agents.native.struct import Struct
from imitari.agents.quote import Quote

MOST_EXACT_PLAYERS = 200
NEGLIGIBLE = 1e-15


def _as_poisson(sizes: Sizes) -> str | None:
    """None if the sizes get their own theory; otherwise what to say about using the Poisson one."""
    if sizes.law == "poisson":
        return ""
    if sizes.mean <= MOST_EXACT_PLAYERS:
        return None
    return f"the Poisson approximation, as is used above {MOST_EXACT_PLAYERS} players"


@lru_cache(maxsize=16)
def _contour(sizes: Sizes) -> tuple[np.ndarray, np.ndarray]:
    """Complex means, and weights under which the real part of their payoffs is the true payoff."""
    counts, chances = sizes.others
    radius = max(1.0, sizes.mean_others)
    # Enough nodes that no count aliases with one that a Poisson of this mean can reach.
    reach = 9 * math.sqrt(radius) + 10
    spread = max(radius + reach - counts[0], counts[-1] - max(0, radius - reach)) + 1
    nodes = 8 * math.ceil((spread + 1) / 16)
    angles = 2 * np.pi * np.arange(nodes) / (2 * nodes - 1)
    means = radius * np.exp(1j * angles)
    ratios = chances / np.exp(poisson_logs(counts, radius))
    weights = np.exp(-1j * np.outer(angles, counts)) @ ratios * np.exp(means - radius)
    weights[1:] *= 2  # each stands for its conjugate too
    return means, weights / (2 * nodes - 1)


class Valuation(Struct):
    rank: int
    mean: float
    contour: FloatRows  # real and imaginary parts of the means, then of the weights
    work: FloatRows


def valuer(rank: int, sizes: Sizes) -> tuple[Call, str]:
    approximation = _as_poisson(sizes)
    if approximation is not None:
        note = approximation and f"Expected payoffs are {approximation}."
        return bind(poisson_payoffs, Valuation(rank=rank, mean=sizes.mean)), note
    means, weights = _contour(sizes)
    contour = np.array([means.real, means.imag, weights.real, weights.imag])
    state = Valuation(
        rank=rank, mean=means[0].real, contour=contour, work=np.empty((6, len(means)))
    )
    return bind(contour_payoffs, state), ""


@Method
def poisson_payoffs(valuation: Valuation, quote: Quote) -> int:
    strategy, payoffs, mean = quote.strategy, span(quote.payoffs, 0, quote.span), valuation.mean
    for k in range(len(payoffs)):
        payoffs[k] = elementary.exp(-mean * strategy[k])
    none, one = 1.0, 0.0  # the chances that no lower number is unique, and that one is
    for k in range(len(payoffs)):
        unique = mean * strategy[k] * payoffs[k]
        payoffs[k] *= none if valuation.rank == 1 else one
        none, one = none * (1 - unique), one * (1 - unique) + none * unique
        if none + one < 1e-250:
            none = one = 0.0  # subnormal numbers are slow
    return none + one * (valuation.rank - 1) < NEGLIGIBLE


@inline
def _nobody_chooses(valuation: Valuation, probability: float) -> None:
    """Sets work rows 0 and 1 to exp(-probability × mean), by a series and repeated squaring."""
    real, imaginary, contour = valuation.work[0], valuation.work[1], valuation.contour
    step, squarings = -probability, 0
    while -step * valuation.mean > 0.125:
        step, squarings = step / 2, squarings + 1
    means_real, means_imaginary = contour[0], contour[1]
    for j in range(len(real)):
        a, b = step * means_real[j], step * means_imaginary[j]
        x, y = 1.0, 0.0
        for term in range(10, 0, -1):
            x, y = 1 + (x * a - y * b) * (1 / term), (x * b + y * a) * (1 / term)
        real[j], imaginary[j] = x, y
    for _ in range(squarings):
        for j in range(len(real)):
            real[j], imaginary[j] = real[j] ** 2 - imaginary[j] ** 2, 2 * real[j] * imaginary[j]


@Method
def contour_payoffs(valuation: Valuation, quote: Quote) -> int:
    work, contour, second = valuation.work, valuation.contour, valuation.rank == 2
    for j in range(work.shape[1]):
        work[2, j], work[3, j], work[4, j], work[5, j] = contour[2, j], contour[3, j], 0.0, 0.0
    for k in range(quote.span):
        probability = quote.strategy[k]
        if probability == 0:  # as most are in what one agent has seen; only the payoff changes
            same = k > 0 and quote.strategy[k - 1] == 0
            quote.payoffs[k] = (
                quote.payoffs[k - 1] if same else max(total(work[2 + 2 * second]), 0.0)
            )
            continue
        _nobody_chooses(valuation, probability)
        for j in range(work.shape[1]):
            nobody = complex(work[0, j], work[1, j])
            none, one = complex(work[2, j], work[3, j]), complex(work[4, j], work[5, j])
            work[0, j] = (nobody * (one if second else none)).real
            unique = complex(probability * contour[0, j], probability * contour[1, j]) * nobody
            none, one = none - none * unique, one + (none - one) * unique
            work[2, j], work[3, j], work[4, j], work[5, j] = (
                none.real,
                none.imag,
                one.real,
                one.imag,
            )
        quote.payoffs[k] = max(total(work[0]), 0.0)
    return total(work[2]) + second * total(work[4]) < 100 * NEGLIGIBLE


@lru_cache(maxsize=16)
def equilibrium(actions: int, sizes: Sizes) -> Equilibria:
    strategy, approximation = np.zeros(actions), _as_poisson(sizes)
    if approximation is None:
        _solve_on_contour(strategy, *_contour(sizes))
    else:
        _solve_poisson(strategy, float(sizes.mean))
    strategy /= strategy.sum()
    strategy.flags.writeable = False
    note = f"The equilibrium is {approximation}." if approximation else ""
    return Equilibria(strategy[np.newaxis], note)


@entry
def _solve_poisson(counts: np.ndarray, mean: float) -> None:
    """Expected counts obey exp(x') = exp(x) - x. The first is ln(1 + n), or more if K binds."""
    low = first = math.log1p(mean)
    high = mean
    for _ in range(200):
        x, found = first, 0.0
        for k in range(len(counts)):
            counts[k], found = x, found + x
            x = max(0.0, x + math.log1p(-x * math.exp(-x))) if x > 1e-5 else x * x * (0.5 + x / 6)
        if abs(found - mean) <= 1e-13 * mean or (first == low and found > mean):
            return
        low, high = (first, high) if found < mean else (low, first)
        first = (low + high) / 2
        if first in (low, high):
            return


@entry
def _solve_on_contour(strategy: np.ndarray, means: np.ndarray, weights: np.ndarray) -> None:
    """Bisects on the common payoff, at which each action's probability follows from the lower ones."""
    low, high, none = 0.0, 1.0, np.empty(len(weights), np.complex128)
    for attempt in range(61):
        level, left = (low + high) / 2 if attempt < 60 else low, 1.0
        fill(strategy, 0.0)
        for j in range(len(none)):
            none[j] = weights[j]
        for k in range(len(strategy)):
            # The payoff falls convexly in the probability, so Newton's steps rise to the root.
            p = 0.0
            for _ in range(200):
                payoff = slope = 0.0
                for j in range(len(none)):
                    term = none[j] * np.exp(-p * means[j])
                    payoff, slope = payoff + term.real, slope + (term * means[j]).real
                if payoff - level <= 4e-16 or p == left:
                    break
                p = min(left, p + (payoff - level) / max(slope, 1e-300))
            strategy[k], left = p, left - p
            if p == 0 or left == 0:
                break
            for j in range(len(none)):
                none[j] *= 1 - p * means[j] * np.exp(-p * means[j])
        low, high = (level, high) if left == 0 else (low, level)
