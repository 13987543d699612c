"""One session, from its files to its session.h5."""

import gc
import platform
import secrets
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from gazerig.core.clock import Clock, VirtualClock
from gazerig.core.errors import GazerigError
from gazerig.experiment.design import Design, Operator
from gazerig.experiment.director import Director
from gazerig.experiment.engine import Engine, StoppedError
from gazerig.experiment.paradigm import Paradigm, blaming
from gazerig.runtime import commands, progress
from gazerig.runtime.findings import plan_findings
from gazerig.runtime.resume import resumed, unfinished_session
from gazerig.runtime.rigs import OpenRig, open_rig
from gazerig.runtime.study import Problems, Study
from gazerig.sessions import folders, layout
from gazerig.sessions.convert import convert
from gazerig.sessions.journal import JournalWriter
from gazerig.sessions.layout import SessionInfo
from gazerig.sessions.records import Recorder
from gazerig.sessions.session import Session, load

_LIBRARIES = ("gazerig", "psychopy", "av", "numpy", "numba", "scipy", "h5py", "pyserial")
_BETWEEN_SEGMENTS_S = 10.0


def run_session(
    study: Study,
    participant: str,
    out: Path,
    seed: int | None = None,
    resume: bool = False,
    has_console: bool = False,
    say: Callable[[str], object] = lambda line: None,
) -> Session:
    """Record a session in a new folder below `out`. Its `info.outcome` tells how it ended."""
    folders.check_participant(participant)
    earlier = unfinished_session(out, study.name, participant) if resume else None
    if seed is None:
        seed = (earlier.info.seed or 0) if earlier else secrets.randbelow(1 << 31)
    operator: Operator = (
        "console" if has_console else "nobody" if study.is_simulated else "keyboard"
    )
    design = study.design(participant, seed, operator)
    clock = VirtualClock() if study.is_mock else Clock()
    warnings = []
    if earlier:
        design = resumed(design, study, earlier)
        # Time goes on rising even if the computer was restarted.
        last_s = max(earlier.frames["measured_s"], default=0.0)
        if clock.now_s() <= last_s:
            clock.shift_s = last_s + _BETWEEN_SEGMENTS_S - clock.now_s()
    else:
        runs = folders.earlier_runs(out, study.name)
        alike = dict.fromkeys(who for who, _ in runs if folders.is_lookalike(who, participant))
        warnings = [f'"{who}" already has a session of {study.name}; it is kept.' for who in alike]

    findings, problems = plan_findings(study, design, out), Problems()
    problems.found += [finding.text for finding in findings if finding.level == "problem"]
    warnings += [finding.text for finding in findings if finding.level == "warning"]

    with ExitStack() as held:
        if earlier:
            held.enter_context(folders.hold(folder := earlier.path))
        with open_rig(study, clock, f"{seed} {design.first_trial}", problems) as rig:
            if not earlier:
                folder = folders.new_folder(out, participant, study.name)
                held.enter_context(folders.hold(folder))
            rig.warnings += warnings
            for warning in rig.warnings:
                say(warning)
            design = design.model_copy(update={"refresh_hz": rig.refresh_hz})
            _record(folder, study, design, rig, _info(study, participant, design, rig), clock, say)
        try:
            convert(folder)
        except OSError as error:
            raise GazerigError(
                f"{folder} could not be converted ({error}). Its journal holds all that was "
                "recorded. Free some space, and any command will then open it."
            ) from None
    return load(folder)


def _record(
    folder: Path,
    study: Study,
    design: Design,
    rig: OpenRig,
    info: SessionInfo,
    clock: Clock,
    say: Callable[[str], object],
) -> None:
    if (stale := folder / layout.FILE_NAME).exists():
        stale.replace(folder / folders.JOURNALS / f"before-{len(folders.journals(folder)) + 1}.h5")
    with (
        closing(JournalWriter(folders.next_journal(folder))) as journal,
        progress.narrating(design, say) as echo,
        commands.receiving(folder, clock) as received,
        ExitStack() as keeping,
    ):
        recorder = Recorder(journal, echo)
        begin(recorder, design, info)
        say(f"Recording to {folder}")
        for keeper in rig.keepers:
            keeping.enter_context(keeper(recorder, folder))
        devices = replace(rig.devices, inputs=[*rig.devices.inputs, received])
        conduct(Engine(design, devices, recorder), study.paradigm)


def begin(recorder: Recorder, design: Design, info: SessionInfo) -> None:
    """Write the journal's first record. From here on, the session opens whatever happens."""
    recorder.row("run", "", info=info.model_dump(), design=design.model_dump())
    recorder.journal.flush()


def conduct(engine: Engine, paradigm: Paradigm) -> None:
    """Run the engine's design, and record how that ended."""
    recorder = engine.recorder
    outcome, reason = "completed", ""
    try:
        with _collecting_only_when_told(), blaming(paradigm.path):
            engine.run(Director(engine, paradigm).session())
    except (StoppedError, KeyboardInterrupt) as stop:
        outcome, reason = "stopped", str(stop) or "Stopped with Ctrl-C."
    except GazerigError as error:
        outcome, reason = "failed", str(error)
    except Exception as error:  # a fault of ours must not cost what has been recorded
        outcome, reason = "failed", f"gazerig failed: {error!r}. The session's messages say where."
        recorder.message("traceback", traceback.format_exc())
    engine.take_saliency(all_of_it=True)
    recorder.row("run", "", outcome=outcome, reason=reason, samples_received=recorder.sample_count)


@contextmanager
def _collecting_only_when_told() -> Iterator[None]:
    """A collection takes as long as a frame, so it is left to the gaps between trials."""
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        gc.enable()


def _info(study: Study, participant: str, design: Design, rig: OpenRig) -> SessionInfo:
    tracker = study.rig.tracker
    settings = {"protocol": study.protocol, "procedure": study.procedure, "rig": study.rig}
    settings |= {"saliency": study.protocol.saliency} if study.protocol.saliency else {}
    return SessionInfo(
        participant=participant,
        source="mock" if study.is_mock else "live",
        simulated=not study.has_real_tracker,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        screen=study.rig.screen,
        tracker=f"simulated {tracker.kind}" if study.is_simulated else tracker.kind,
        sample_rate_hz=getattr(tracker, "rate_hz", rig.refresh_hz),
        sample_times="estimated" if tracker.kind == "iscan" else "device",
        refresh_hz=rig.refresh_hz,
        retrace_locked=rig.retrace_locked,
        stimulus_folder=str(study.stimulus_folder),
        seed=design.seed,
        settings={"name": study.name} | {k: v.model_dump(mode="json") for k, v in settings.items()},
        versions={name: version(name) for name in _LIBRARIES}
        | {"python": platform.python_version(), "system": platform.platform()},
        warnings=tuple(rig.warnings),
    )
