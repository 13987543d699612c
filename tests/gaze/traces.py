"""Simulated gaze whose events are known."""

import numpy as np

ONSETS_S = np.array([0.403, 0.85, 1.311, 1.777, 2.24])
SACCADE_S = 0.04


def saccade(time_s, onset_s, duration_s=SACCADE_S):
    """From 0 to 1, with a raised-cosine speed."""
    phase = np.clip((time_s - onset_s) / duration_s, 0, 1)
    return phase - np.sin(2 * np.pi * phase) / (2 * np.pi)


def five_saccades(rate_hz, noise_deg=0.0, seed=0, jitter=0.0):
    """Right and left in turn, by 8 deg. `jitter` is a share of the period."""
    random = np.random.default_rng(seed)
    count = round(2.7 * rate_hz)
    time_s = (np.arange(count) + random.uniform(-jitter, jitter, count)) / rate_hz
    x_deg = sum((-1) ** k * 8 * saccade(time_s, onset) for k, onset in enumerate(ONSETS_S))
    noise = random.normal(0, noise_deg, (2, count))
    return time_s, x_deg + noise[0], noise[1]


def between(time_s, start_s, end_s):
    return (time_s >= start_s) & (time_s < end_s)
