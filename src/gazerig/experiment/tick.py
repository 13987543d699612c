"""What a paradigm receives after each flip, and the generator type that paradigms are."""

import functools
import sys
import weakref
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from gazerig.core.arrays import Records
from gazerig.core.devices import Message, SaliencyMap
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Point, Scene
from gazerig.core.screen import Screen


@dataclass(frozen=True, slots=True)
class Tick:
    """One flip, and what has arrived since the one before."""

    time_s: float
    missed: int  # retraces that this flip came late by
    frame: int  # of the clip, as really shown
    ready: bool  # what was being prepared now is
    samples: Records  # new gaze, as `core.samples.SAMPLE`
    gaze_px: Point | None  # the newest sample; None in a blink, or if it is stale
    link_lost: bool
    keys: tuple[Message, ...]
    commands: tuple[str, ...]
    saliency: SaliencyMap | None  # the newest map of this trial's stimulus
    screen: Screen
    refresh_hz: float
    reports: tuple[str, ...] = ()  # of a tracker that calibrates itself


T = TypeVar("T")
P = ParamSpec("P")
Steps = Generator[Scene, Tick, T]

_forgotten: list[str] = []


def steps(function: Callable[P, Steps[T]]) -> Callable[P, Steps[T]]:
    """Decorate a generator so that calling it without `yield from` is an error, not a no-op."""

    @functools.wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> Steps[T]:
        def run() -> Steps[T]:
            watch.detach()
            return (yield from inner)

        inner, caller = function(*arguments, **keywords), sys._getframe(1)
        call = f"{caller.f_code.co_filename}, line {caller.f_lineno}: {function.__name__}(...)"
        generator = run()
        watch = weakref.finalize(generator, _forgotten.append, call)
        return generator

    return guarded


def refuse_forgotten_steps() -> None:
    """Raise if steps were made and then dropped without having run."""
    if _forgotten:
        call = _forgotten[0]
        _forgotten.clear()
        raise GazerigError(f"{call} was called but never run. Put `yield from` before it.")


def forgive_forgotten_steps() -> None:
    """Those of an earlier run, which failed, are not this one's."""
    _forgotten.clear()


def checked_scene(yielded: object) -> Scene:
    if isinstance(yielded, Generator):
        raise GazerigError("A paradigm has `yield` before a helper. Write `yield from`.")
    if not isinstance(yielded, Scene):
        raise GazerigError(f"A paradigm yielded {yielded!r}. Yield a Scene(...) of it.")
    return yielded


def watching(
    inner: Steps[T],
    see: Callable[[Tick], object] = lambda tick: None,
    change: Callable[[Scene], Scene] = lambda scene: scene,
) -> Steps[T]:
    """Run `inner`, changing its scenes and seeing its ticks first. `see` may raise to end it."""
    with closing(inner):
        try:
            scene = next(inner)
            while True:
                tick = yield change(checked_scene(scene))
                see(tick)
                scene = inner.send(tick)
        except StopIteration as done:
            result: T = done.value
            return result
