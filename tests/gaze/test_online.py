import numpy as np
import pytest
from gaze.traces import ONSETS_S, SACCADE_S, between, five_saccades, saccade

from gazerig.gaze.online import OnlineSaccades


def landings(time_s, x_deg, y_deg, **settings):
    """Each saccade, with the time of the sample that brought it."""
    detector = OnlineSaccades(**settings)
    samples = np.transpose([time_s, x_deg, y_deg]).tolist()
    return [(sample[0], found) for sample in samples if (found := detector.feed(*sample))]


@pytest.mark.parametrize("rate_hz", [60, 120, 240, 1000, 2000])
@pytest.mark.parametrize("noise_deg", [0, 0.05, 0.25])
def test_reports_each_saccade_soon_after_it_lands(rate_hz, noise_deg):
    for seed in range(3):
        told_s, found = zip(*landings(*five_saccades(rate_hz, noise_deg, seed, 0.2)), strict=True)
        assert [s.onset_s for s in found] == pytest.approx(ONSETS_S, abs=0.01 + 1 / rate_hz)
        assert [s.end_x_deg for s in found] == pytest.approx(
            [8, 0, 8, 0, 8], abs=0.2 + 4 * noise_deg
        )
        assert (told_s - (ONSETS_S + SACCADE_S) < 0.015 + 2 / rate_hz).all()


@pytest.mark.parametrize(("settings", "count"), [({}, 0), ({"min_amplitude_deg": 1}, 1)])
def test_minimum_amplitude(settings, count):
    time_s = np.arange(240) / 240
    assert len(landings(time_s, 1.5 * saccade(time_s, 0.5, 0.02), 0 * time_s, **settings)) == count


@pytest.mark.parametrize("rate_hz", [60, 240, 1000])
def test_blinks_spikes_and_pursuit_are_not_saccades(rate_hz):
    time_s = np.arange(3 * rate_hz) / rate_hz
    y_deg = 10 * (saccade(time_s, 0.96, 0.08) - saccade(time_s, 1.06, 0.08))
    y_deg[between(time_s, 1, 1.1)] = np.nan
    y_deg[rate_hz // 2] += 6
    assert not landings(time_s, 15 * time_s.clip(2), y_deg)


@pytest.mark.parametrize("rate_hz", [60, 1000])
def test_a_dropped_sample_in_flight_does_not_lose_the_saccade(rate_hz):
    time_s, x_deg, y_deg = five_saccades(rate_hz)
    x_deg[np.searchsorted(time_s, ONSETS_S + 0.015)] = np.nan
    assert [round(s.amplitude_deg) for _, s in landings(time_s, x_deg, y_deg)] == [8] * 5


def test_no_saccade_spans_a_silence():
    time_s, x_deg, y_deg = five_saccades(240)
    heard = ~between(time_s, 0.8, 0.95)
    assert len(landings(time_s[heard], x_deg[heard], y_deg[heard])) == 4
