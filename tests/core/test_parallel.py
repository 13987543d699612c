import math
import os

import pytest

from gazerig.core.errors import GazerigError
from gazerig.core.parallel import parallel_map, report_progress


@pytest.mark.parametrize("workers", [1, 2])
def test_results_come_in_order_up_to_a_jobs_error(workers):
    results = parallel_map(math.sqrt, [9, 4, 1, -1], workers)
    assert [next(results) for _ in range(3)] == [3, 2, 1]
    with pytest.raises(ValueError):
        next(results)


@pytest.mark.parametrize("workers", [1, 2])
def test_progress_reaches_the_caller(workers):
    steps = []
    list(parallel_map(report_progress, [1, 20, 300], workers, steps.append))
    assert sum(steps) == 321


def test_a_dead_worker_is_explained():
    with pytest.raises(GazerigError, match="ended unexpectedly"):
        list(parallel_map(os._exit, [1, 1], 2))
