import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from imitari.abm.engine.fast.bartlett import draw_near
from imitari.native import elementary, vectors
from imitari.native.random import draw_by_replicate, subkey


@numba.njit
def exp_and_log(x):
    return elementary.exp(x), elementary.log(abs(x))


@numba.njit
def draws_near(action, window, actions, randoms):
    return [draw_near(action, window, actions, random) for random in randoms]


def test_exp_and_log_agree_with_the_c_library():
    rng = np.random.default_rng(1)
    for x in [*rng.uniform(-700, 700, 3000), *10 ** rng.uniform(-300, 2, 3000), 1.0]:
        assert exp_and_log(x) == pytest.approx((np.exp(x), np.log(abs(x))), rel=1e-15, abs=0)
    assert exp_and_log(-1e9)[0] == 0
    assert np.isfinite(exp_and_log(1e9)[0])


@numba.njit
def block_results(values, limit):
    block, out = vectors.load(values, 0), np.empty(16)
    vectors.store(out, 0, vectors.running_sums(block))
    vectors.store(out, 8, elementary.exp(elementary.log(block) / 2 + vectors.rising(0, 1)))
    return out, vectors.block_sum(block), vectors.count_up_to(block, limit)


@given(st.lists(st.floats(1e-9, 1e9), min_size=8, max_size=8), st.floats(0, 1e9))
def test_blocks_agree_with_numpy(values, limit):
    values = np.array(values)
    out, summed, count = block_results(values, limit)
    assert out == pytest.approx([*values.cumsum(), *values**0.5 * np.exp(range(8))], rel=1e-13)
    assert summed == pytest.approx(values.sum(), rel=1e-14)
    assert count == (values <= limit).sum()


def test_bits_are_splitmix64():
    # The generator's published first outputs from a state of 0.
    assert [subkey(0, i) % 2**64 for i in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize(
    ("action", "window", "actions"), [(5, 4, 12), (0, 4, 12), (3, 4, 4), (1, 9, 4), (0, 10**6, 3)]
)
def test_draws_follow_the_window_also_at_the_edges(action, window, actions):
    randoms = np.random.default_rng(1).integers(-(2**63), 2**63, 100_000)
    counts = np.bincount(draws_near(action, window, actions, randoms), minlength=actions)
    weights = np.maximum(0, 1 - abs(np.arange(actions) - action) / window)
    assert not counts[weights == 0].any()
    assert (
        stats.chisquare(counts[weights > 0], 100_000 * weights[weights > 0] / weights.sum()).pvalue
        > 1e-3
    )


@given(st.sampled_from([3, 5000, 50_000]), st.integers(0, 20), st.integers(1, 9))
def test_a_replicates_draws_do_not_depend_on_its_company(cells, first, count):
    def rows(replicates):
        return draw_by_replicate(
            1, "x", replicates, cells, lambda rng, rows: rng.random((rows, cells))
        )

    assert np.array_equal(rows(range(first, first + count)), rows(range(30))[first : first + count])
