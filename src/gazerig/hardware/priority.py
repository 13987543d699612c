"""Real-time scheduling, for the threads that keep time."""

import contextlib
import os
import sys
from collections.abc import Iterator

REMEDY = (
    "Real-time priority was refused, so other programs can make the display miss a retrace. "
    "On Linux, install hardware/99-gazerig-limits.conf as its first lines say."
)


@contextlib.contextmanager
def real_time(level: int = 1) -> Iterator[bool]:
    """Raise this thread (on Linux, also those that it starts), and tell whether that was granted.

    On other systems the first call loads PsychoPy, which takes seconds.
    """
    with contextlib.ExitStack() as restore:
        try:
            if sys.platform == "linux":
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(level))
                restore.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
                granted = True
            else:
                from psychopy.platform_specific import rush

                granted = bool(rush(True))
                restore.callback(rush, False)
        except OSError:
            granted = False
        yield granted
