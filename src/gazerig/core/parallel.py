"""Running independent jobs on every core."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.sharedctypes import Synchronized
from typing import TypeVar

from gazerig.core.errors import GazerigError

Item = TypeVar("Item")
Result = TypeVar("Result")

_POLL_S = 0.1
_MOST_WORKERS = 61  # Windows cannot wait on more.
_progress_listener: Callable[[int], object] | None = None


def core_count() -> int:
    """The cores that this process may use, which on a cluster's node may not be all of them."""
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def threaded_map(
    job: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map(job, items)`, for jobs that release the GIL. Unlike a pool's own, it keeps only a few
    items ahead of its reader, so that neither they nor their results pile up."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(job, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def report_progress(steps: int = 1) -> None:
    """From inside a job, tell `parallel_map`'s `on_progress`. Elsewhere it does nothing."""
    if _progress_listener is not None:
        _progress_listener(steps)


def parallel_map(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int | None = None,
    on_progress: Callable[[int], object] = lambda steps: None,
) -> Iterator[Result]:
    """`map(job, items)` on spawned processes, by default one a core. A job's error is raised here.

    With one worker or one item the jobs run in this process. Otherwise `job` must be importable
    (a module's function, or a `partial` of one), and a calling script needs a `__main__` guard.
    """
    workers = min(workers or core_count(), len(items), _MOST_WORKERS)
    if workers <= 1:
        return (_run_here(job, item, on_progress) for item in items)
    return _run_spawned(job, items, workers, on_progress)


def _run_here(
    job: Callable[[Item], Result], item: Item, on_progress: Callable[[int], object]
) -> Result:
    global _progress_listener
    outer, _progress_listener = _progress_listener, on_progress
    try:
        return job(item)
    finally:
        _progress_listener = outer


def _run_spawned(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int,
    on_progress: Callable[[int], object],
) -> Iterator[Result]:
    context = multiprocessing.get_context("spawn")
    steps, reported = context.Value("q", 0), 0
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(steps,))
    try:
        futures = [pool.submit(job, item) for item in items][::-1]
        while futures:
            is_done = bool(wait(futures[-1:], _POLL_S).done)
            if (total := steps.get_obj().value) > reported:
                on_progress(total - reported)
                reported = total
            if is_done:
                yield futures.pop().result()
    except BrokenProcessPool:
        raise GazerigError(
            "A worker process ended unexpectedly. If memory ran out, use fewer workers; "
            'in a script, put the call under `if __name__ == "__main__":`.'
        ) from None
    finally:
        with steps.get_lock():
            steps.value = -1
        pool.shutdown(cancel_futures=True)


def _start_worker(steps: "Synchronized[int]") -> None:
    """Workers leave Ctrl-C to the parent, and give up at their next report once it has stopped."""

    def count(new_steps: int) -> None:
        with steps.get_lock():
            if steps.value < 0:
                raise GazerigError("The work was cancelled.")
            steps.value += new_steps

    global _progress_listener
    _progress_listener = count
    signal.signal(signal.SIGINT, signal.SIG_IGN)
