"""Running one job a stimulus: here, on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gazerig.core.errors import GazerigError
from gazerig.core.parallel import parallel_map
from gazerig.core.progress import progress_bar

Job = TypeVar("Job")
Result = TypeVar("Result")

WORTH_SPAWNING_FRAMES = 2500  # fewer are done before new processes would have started
CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Workers:
    """`count` processes (by default one a core), or the cluster at the address `scheduler`."""

    count: int | None = None
    scheduler: str | None = None

    def map(
        self,
        function: Callable[[Job], Result],
        jobs: Sequence[Job],
        costs_frames: Sequence[int],
        label: str,
    ) -> list[Result]:
        """The results in the order of the jobs. The dearest start first, so all end together."""
        order = sorted(range(len(jobs)), key=lambda index: -costs_frames[index])
        queue, total = [jobs[index] for index in order], sum(costs_frames)
        if self.scheduler:
            results = _on_cluster(function, queue, self.scheduler)
        else:
            count = self.count or (1 if total < WORTH_SPAWNING_FRAMES else None)
            results = parallel_map(function, queue, count)
        done = {}
        with progress_bar(label, total) as advance:
            for index, result in zip(order, results, strict=True):
                done[index] = result
                advance(costs_frames[index])
        return [done[index] for index in range(len(jobs))]


def _on_cluster(
    function: Callable[[Job], Result], jobs: Sequence[Job], address: str
) -> Iterator[Result]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise GazerigError("--scheduler needs Dask. Run: pip install distributed") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GazerigError(
            f"No Dask scheduler answers at {address} ({error}). Check the address and its port."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
            for future in client.map(function, jobs, pure=False):
                yield future.result()
        except TimeoutError:
            raise GazerigError(f"The scheduler at {address} has no workers. Start some.") from None
        except KilledWorker:
            raise GazerigError(f"Workers at {address} keep dying. Give them more memory.") from None
