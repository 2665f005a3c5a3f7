import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from imitari.visualization.figures.zoom import binned, busy_range


@given(st.integers(13, 100_000), st.floats(0, 1), st.floats(0, 0.2), st.floats(0, 0.9))
def test_the_range_holds_a_bump_and_little_else(actions, place, share, floor):
    width = max(1, int(share * actions))
    first = int(place * (actions - width))
    strategy = np.full(actions, floor / actions)
    strategy[first : first + width] += (1 - floor) / width
    shown = busy_range(np.array([strategy, strategy * np.nan]))
    assert 0 <= shown.start <= first and first + width <= shown.stop <= actions
    assert shown.stop - shown.start <= max(12, 1.5 * width)


def test_flat_and_missing_strategies_show_every_action():
    assert busy_range(np.full(50, 0.02)) == busy_range(np.full((2, 50), np.nan)) == slice(0, 50)


@given(st.integers(1, 3000), st.integers(1, 300))
def test_bins_keep_a_straight_line_on_itself(count, most):
    actions = np.arange(count, dtype=float)
    x, y = binned(np.array([actions, 3 * actions + 1]), most)
    assert len(x) <= most and (count > most or len(x) == count)
    np.testing.assert_allclose(y, 3 * x + 1)
