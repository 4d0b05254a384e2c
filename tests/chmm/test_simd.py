import numba
import numpy as np
from numpy.testing import assert_allclose

from chmm import simd


@numba.njit
def exp_and_log(x, exps, logs):
    for row in range(len(x)):
        simd.store(exps, row, simd.exp(simd.load(x, row)))
        simd.store(logs, row, simd.log(simd.load(exps, row)))


def test_exp_and_log_are_good_to_float32():
    x = np.linspace(-39.9, 40, 16_000, dtype=np.float32).reshape(-1, 16)
    exps, logs = np.empty_like(x), np.empty_like(x)
    exp_and_log(x, exps, logs)
    assert_allclose(exps, np.exp(x.astype(float)), rtol=3e-6)
    assert_allclose(logs, np.log(exps.astype(float)), rtol=2e-7, atol=2e-7)


def test_exp_of_the_impossible_is_zero():
    x = np.resize(np.float32([-41, -1e30, -np.inf]), (1, 16))
    exp_and_log(x, exps := np.ones_like(x), np.empty_like(x))
    assert not exps.any()
