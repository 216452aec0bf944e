import numpy as np
import pytest

from edgesport.signals.levels import normal_level, running_mean
from edgesport.signals.loudness import LoudnessMeter, loudness_rise


def test_a_running_mean_skips_what_is_unknown():
    signal = np.array([1, 3, np.nan, np.nan, np.nan, 8.0])
    assert running_mean(signal, 0.3) == pytest.approx([2, 2, 3, np.nan, 8, 8], nan_ok=True)


def test_the_normal_level_follows_a_lasting_change_but_not_a_burst():
    signal = np.repeat([1.0, 9.0, 1.0, 5.0], [500, 20, 500, 1000])
    assert normal_level(signal, 20)[[0, 510, 1500, -1]] == pytest.approx([1, 1, 5, 5])


def test_loudness_is_in_decibels_and_unknown_where_silent():
    meter = LoudnessMeter(1.0)
    hear = meter.listener(sampled=False).hear
    hear(0.0, 0.4, np.full((2, 400), 0.1, np.float32))
    hear(0.4, 0.1, np.zeros((2, 100), np.float32))
    assert meter.loudness() == pytest.approx([-20] * 4 + [np.nan] * 6, abs=1e-3, nan_ok=True)


def test_a_rise_is_measured_from_the_normal_level():
    loudness = np.repeat([-30.0, -18.0, -30.0, -50.0, np.nan], [200, 20, 200, 20, 20])
    assert loudness_rise(loudness, 0.5)[[100, 210, 430, 455]] == pytest.approx([0, 12, 0, 0])
