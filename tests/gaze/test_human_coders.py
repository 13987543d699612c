"""Agreement with the coders of Andersson, Larsson, Holmqvist, Stridh and Nyström (2017)."""

import runpy
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "events_accuracy.py"


@pytest.fixture(scope="module")
def kappas_of(shared):
    benchmark = SimpleNamespace(**runpy.run_path(str(BENCHMARK)))
    recordings = list(benchmark.lund(shared / "data"))
    return partial(benchmark.kappas, recordings, benchmark.ours(recordings))


@pytest.mark.parametrize(
    ("kind", "least"),
    [
        ("saccade", {"images": 0.85, "dots": 0.75, "video": 0.82}),
        ("fixation", {"images": 0.75, "dots": 0.60, "video": 0.60}),
    ],
)
def test_kappa(kappas_of, kind, least):
    kappas = kappas_of(kind)
    assert {group: kappas[group] for group in least if kappas[group] < least[group]} == {}
