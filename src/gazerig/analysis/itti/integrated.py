"""A clip's integrated maps at the onset of each saccade, as each observer's blinks left them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from gazerig.analysis.shown import Frames, Stimulus
from gazerig.core.arrays import Bools, Floats
from gazerig.saliency import cache
from gazerig.saliency.integrator import integrate
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.settings import ModelSettings
from gazerig.sessions import layout, store
from gazerig.sessions.session import Session


@dataclass(frozen=True)
class Recording:
    """One observer's viewing of a clip, up to the last saccade."""

    frames: Frames
    blanked: Bools  # for each of the frames
    saccades_s: Floats
    online: tuple[Session, int] | None  # the session and trial whose stored maps are to be used


def recording(
    session: Session,
    trial: int,
    frames: Frames,
    blinks_s: Floats,
    saccades_s: Floats,
    settings: ModelSettings,
) -> Recording:
    """`blinks_s` has rows of onset and offset.

    Stored maps are valid if this version made them, with these settings, for every frame shown.
    """
    count = max(1, int(frames.onset_s.searchsorted(saccades_s.max(), "right")))
    frames = Frames(frames.number[:count], frames.onset_s[:count])
    info = session.info
    is_same_model = info.settings.get("saliency") == settings.model_dump(mode="json")
    if is_same_model and info.versions.get("gazerig") == version("gazerig"):
        with store.open_session(session.path) as file:
            stored = file.get(f"saliency/{trial}")
            if stored and np.array_equal(stored["stimulus_frame"][:count], frames.number):
                online = Session(session.path.absolute(), info), trial
                return Recording(frames, stored["blanked"][:count], saccades_s, online)
    onsets_s = frames.onset_s[:, None]
    blanked = ((blinks_s[:, 0] <= onsets_s) & (onsets_s < blinks_s[:, 1])).sum(axis=1) > 0
    return Recording(frames, blanked, saccades_s, None)


def integrated_maps(
    file: Stimulus, recordings: Sequence[Recording], settings: ModelSettings, channels: bool
) -> StimulusMaps:
    """Maps whose "frames" are the saccades of one recording after another. They are cached.

    Without `channels` they hold the full model only.
    """
    identity = file.sha256, settings.model_dump_json(), channels, _digest(recordings)
    entry = cache.entry_path("at saccades", *identity)
    if (values := cache.read_entry(entry)) is None:
        count = sum(len(recording.saccades_s) for recording in recordings)
        values = cache.write_entry(entry, count, _integrate(file, recordings, settings, channels))
    return StimulusMaps(file.path, file.size_px, values, file.clip, settings)


def _integrate(
    file: Stimulus, recordings: Sequence[Recording], settings: ModelSettings, channels: bool
) -> Iterator[Floats]:
    offline = [recording for recording in recordings if channels or not recording.online]
    computed = _computed(file, offline, settings, len(settings.map_names) if channels else 1)
    for recording in recordings:
        if not recording.online:
            yield from next(computed)
        elif channels:
            yield from np.concatenate([_stored(recording), next(computed)[:, 1:]], axis=1)
        else:
            yield from _stored(recording)


def _computed(
    file: Stimulus, recordings: Sequence[Recording], settings: ModelSettings, maps: int
) -> Iterator[Floats]:
    # These load Numba, which an analysis from the cache never needs.
    from gazerig.saliency.compute import stimulus_maps
    from gazerig.saliency.viewing import with_blinks

    blanked = [recording.frames.number[recording.blanked] for recording in recordings]
    viewings = with_blinks(stimulus_maps(file.path, settings), blanked)
    for recording, seen in zip(recordings, viewings, strict=True):
        shown = (seen[number][:maps] for number in recording.frames.number.tolist())
        yield integrate(shown, recording.frames.onset_s, recording.saccades_s)


def _stored(recording: Recording) -> Floats:
    assert recording.online
    session, trial = recording.online
    online = session.online_maps(trial)
    assert online
    onsets_s = recording.frames.onset_s
    return integrate(online.maps[: len(onsets_s), None], onsets_s, recording.saccades_s)


def _digest(recordings: Sequence[Recording]) -> str:
    digest = hashlib.sha256()
    for recording in recordings:
        for array in (*recording.frames, recording.blanked, recording.saccades_s):
            digest.update(repr(array.shape).encode() + array.tobytes())
        if recording.online:
            session, trial = recording.online
            stored = session.path / layout.FILE_NAME
            digest.update(repr((stored, stored.stat().st_mtime_ns, trial)).encode())
    return digest.hexdigest()
