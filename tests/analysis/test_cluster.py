import socket

import pytest

from gazerig import GazerigError
from gazerig.analysis import IttiRecipe, analyze, work

distributed = pytest.importorskip("distributed")
RECIPE = IttiRecipe(single_channels=False)


@pytest.fixture
def sessions(studio):
    clips = [studio.clip(f"{n}.mp4", [(50 * n, 96)] * (20 + 5 * n)) for n in (1, 3, 2)]
    return studio.fixations("A", [(clip, [(9, 9), (100, 96), (150, 96)]) for clip in clips])


def test_a_loopback_cluster_gives_the_same_tables(sessions):
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    quiet = {"scheduler_kwargs": {"dashboard": False}, "worker_dashboard_address": None}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, **local, **quiet
    ) as cluster:
        there = analyze(RECIPE, sessions, scheduler=cluster.scheduler_address)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 3
    assert there.tables["scores"].equals(analyze(RECIPE, sessions).tables["scores"])


def test_a_scheduler_that_does_not_answer_is_named(sessions, monkeypatch):
    monkeypatch.setattr(work, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(GazerigError, match="No Dask scheduler answers"):
            analyze(RECIPE, sessions, scheduler=f"127.0.0.1:{unanswered.getsockname()[1]}")
