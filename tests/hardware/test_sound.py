"""A clip's sound, on sinks that record what would have been heard."""

import time
from contextlib import closing
from dataclasses import replace
from unittest import mock

import av
import numpy as np
import pytest
from labs import held, numbered_frame

from gazerig.core.clock import Clock
from gazerig.core.errors import GazerigError
from gazerig.hardware.settings import SoundSettings
from gazerig.hardware.sound.card import SoundCard
from gazerig.hardware.sound.mixer import Cue, Mixer
from gazerig.hardware.sound.sounding import Sounding
from gazerig.runtime import run
from gazerig.runtime.verify import verify
from gazerig.stimuli.sound import read_sound

RATE_HZ, BLOCK, LATENCY_S, RETRACE_S = 48_000, 128, 0.008, 1 / 60.27
PLAY = "yield from show(CROSS, 0.5)\nyield from play(trial.stimulus)"


def clicking_clip(path, clicks_s, length_s, codec="pcm_s16le", sound_starts_s=0):
    """30 frames a second, with a click of 2 ms at each of the given times."""
    sound = np.zeros((1, round((length_s - sound_starts_s) * 44_100)), np.int16)
    for click_s in clicks_s:
        sound[0, round((click_s - sound_starts_s) * 44_100) :][:88] = 20_000
    with av.open(path, "w") as container:
        video = container.add_stream("mpeg4", 30, width=64, height=48)
        audio = container.add_stream(codec, 44_100, layout="mono")
        for number in range(round(30 * length_s)):
            container.mux(video.encode(av.VideoFrame.from_ndarray(numbered_frame(number % 256))))
        frame = av.AudioFrame.from_ndarray(sound, "s16", "mono")
        frame.sample_rate, frame.pts = 44_100, round(sound_starts_s * 44_100)
        container.mux([*audio.encode(frame), *audio.encode(), *video.encode()])
    return path


def onsets(samples):
    loud = np.flatnonzero(np.abs(samples[:, 0].astype(int)) > 5000)
    return loud[np.diff(loud, prepend=-RATE_HZ) > RATE_HZ // 100]


class RecordingSink:
    """A sound card on the virtual clock, whose crystal is 500 ppm slow."""

    def __init__(self, folder, clock):
        self._folder, self._clock, self._mixer = folder, clock, Mixer(RATE_HZ)
        self._blocks, self._start_s = [], clock.now_s()

    def heard_s(self, sample):
        return self._start_s + LATENCY_S + sample / RATE_HZ * 1.0005

    @property
    def samples(self):
        return np.concatenate(self._blocks)

    def is_ready(self):
        while (
            heard_s := self.heard_s(len(self._blocks) * BLOCK)
        ) - LATENCY_S < self._clock.now_s():
            self._blocks.append(self._mixer.block(heard_s, BLOCK))
        return True

    def load(self, name, speed):
        self._mixer.sounds[name] = read_sound(self._folder / name, RATE_HZ, speed)

    def release_all(self):
        self._mixer.sounds.clear()

    def cue(self, cue):
        self.is_ready()
        self._mixer.cue(cue)


def listened(lab, paradigm=PLAY, **changes):
    sinks, engine_class = [], run.Engine

    def engine(design, rig, recorder):
        clock = rig.display._clock
        sinks.append(RecordingSink(lab.stimuli, clock))
        display = Sounding(rig.display, sinks[0], clock, design.refresh_hz)
        return engine_class(design, replace(rig, display=display), recorder)

    with mock.patch.object(run, "Engine", engine):
        session = lab.run(paradigm, **changes)
    assert session.info.outcome == "completed", session.info.reason
    return session, sinks[0]


def frame_onsets_s(session):
    return session.frames.query("stimulus_frame >= 0").groupby("stimulus_frame").time_s.first()


def test_silence_while_loading_and_then_each_click_with_its_frame(lab):
    clicking_clip(lab.stimuli / "clip.mov", [0, 1, 19], 20)
    session, sink = listened(lab)
    flashes_s = frame_onsets_s(session)[[0, 30, 570]].to_numpy()
    assert sink.heard_s(np.flatnonzero(sink.samples.any(axis=1))[0]) > flashes_s[0] - 1e-4
    assert sink.heard_s(onsets(sink.samples)) == pytest.approx(flashes_s, abs=0.002)


def test_with_sound_a_clip_keeps_to_its_schedule_after_missed_retraces(lab):
    clicking_clip(lab.stimuli / "clip.mov", [0, 1], 1.5)
    clean, _ = listened(lab)
    at_s = clean.trials.onset_s[0] - clean.frames.time_s[0] + 0.5
    rig = {"faults": {"stalls": [{"at_s": at_s, "duration_s": 0.1}]}}
    session, sink = listened(lab, rig=rig)
    assert len(held(session, 1)) < 45 and sum(held(session, 1).values()) == 90
    flashes_s = frame_onsets_s(session)[[0, 30]].to_numpy()
    assert sink.heard_s(onsets(sink.samples)) == pytest.approx(flashes_s, abs=0.002)
    assert verify(session, lab.folder / "own.py").differences == []

    silent, sink = listened(lab, protocol={"sound": False}, rig=rig)
    assert len(held(silent, 1)) == 45 and sum(held(silent, 1).values()) > 90
    assert not sink.samples.any()


def test_sound_ends_with_a_clip_that_is_cut_short(lab):
    clicking_clip(lab.stimuli / "clip.mov", [0.48, 0.505, 1], 1.5)
    _, sink = listened(lab, "yield from play(trial.stimulus, 0.5)\nyield from show(CROSS, 1)")
    assert len(onsets(sink.samples)) == 1


def test_ittis_protocol_is_silent(lab):
    clicking_clip(lab.stimuli / "clip.mov", [0], 0.3)
    assert not listened(lab, None)[1].samples.any()


@pytest.mark.parametrize(
    ("name", "codec", "starts_s"), [("a.mp4", "aac", 0), ("b.mkv", "pcm_s16le", 0.25)]
)
def test_an_encoders_delay_and_a_late_track_do_not_shift_the_sound(tmp_path, name, codec, starts_s):
    path = clicking_clip(tmp_path / name, [0.5], 1, codec, starts_s)
    assert onsets(read_sound(path, RATE_HZ)) / RATE_HZ == pytest.approx([0.5], abs=0.001)


SOUNDDEVICE = """
import pathlib, threading, time, types, numpy

class PortAudioError(Exception): ...

class OutputStream:
    samplerate, latency = 48_000, 0.05

    def __init__(self, device, channels, dtype, blocksize, latency, callback):
        self.block, self.callback = numpy.zeros((blocksize, channels), dtype), callback

    def __enter__(self):
        threading.Thread(target=self.play, daemon=True).start()

    def __exit__(self, *_): ...

    def play(self):
        said = types.SimpleNamespace(currentTime=0, output_underflow=False)
        while not self.block.any():
            time.sleep(0.002)
            self.callback(self.block, len(self.block), said, said)
        pathlib.Path(__file__).with_name("heard").touch()
"""


def test_the_worker_feeds_a_device_only_once_it_is_cued(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text(SOUNDDEVICE, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    clicking_clip(tmp_path / "clip.mov", np.arange(0, 3, 0.002), 3)
    with closing(SoundCard(SoundSettings(), tmp_path, Clock())) as card:
        assert "lack its first 33 ms" in card.check(60)[0]
        card.load("clip.mov", 1.0)
        while not card.is_ready():
            time.sleep(0.01)
        assert not (tmp_path / "heard").exists()
        card.cue(Cue("clip.mov", Clock().now_s()))
        assert any(time.sleep(0.01) or (tmp_path / "heard").exists() for _ in range(500))


def test_without_portaudio_the_check_says_so(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('not found')", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    with (
        closing(SoundCard(SoundSettings(), tmp_path, Clock())) as card,
        pytest.raises(GazerigError, match=r"Install PortAudio.*sound = false"),
    ):
        card.check(60)
