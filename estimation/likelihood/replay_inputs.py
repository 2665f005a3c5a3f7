"""An experiment's choices, as the kernel of a replay reads them."""

from imitari.native import FloatRows, Floats, Ints, Longs, Struct


class Seats(Struct):
    """The choices that the rule is shown, in order."""

    first_seats: Longs  # by round
    winners: Longs  # by round: a seat, or -1
    agents: Ints  # empty where the data are counts
    positions: Ints
    payoffs: Floats


class ScoredRows(Struct):
    """The choices that the rule must predict."""

    first_rows: Longs  # by step
    subjects: Ints
    positions: Ints
    counts: Floats  # 0 where a filter leaves a row unscored


class Targets(Struct):
    """The shares of the actions chosen in each step, as a sparse table.

    The last position may stand for many actions; see `targets_of`.
    """

    first_entries: Longs
    positions: Ints
    shares: Floats
    squares: Floats  # by step: the sum of the squared shares
    players: Floats  # likewise: how many are scored
    shapes: FloatRows  # the initial shape, by session or for all
    last_excess: Floats  # likewise: what the last position's squared chance counts for, less 1
