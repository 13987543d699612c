"""The sound card. A worker feeds it, so that the frame loop's GIL never starves it."""

import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from gazerig.core.clock import Clock
from gazerig.core.errors import GazerigError
from gazerig.core.worker import Worker, WorkerError
from gazerig.hardware.settings import SoundSettings
from gazerig.hardware.sound.mixer import Cue, Mixer
from gazerig.stimuli.sound import Sound, read_sound

_BLOCK = 128
_SILENCE = "or set sound = false in the protocol."


class _Load(NamedTuple):
    name: str
    speed: float


class SoundCard:
    def __init__(self, settings: SoundSettings, folder: Path, clock: Clock) -> None:
        self.warn: Callable[[str], object] = lambda text: None
        self._delay_s, self._loading = settings.delay_s, 0
        self._worker = Worker("sound player", _serve, settings, folder, clock)

    def check(self, refresh_hz: float) -> list[str]:
        latency_s = self._worker.receive()
        if (lost_s := latency_s - self._delay_s - 1 / refresh_hz) <= 0:
            return []
        return [
            f"The sound device takes {latency_s * 1e3:.0f} ms to play, so each clip will lack its "
            f"first {lost_s * 1e3:.0f} ms of sound. Name a faster one in sound.device."
        ]

    def load(self, name: str, speed: float) -> None:
        self._loading += 1
        self._worker.send(_Load(name, speed))

    def release_all(self) -> None:
        self._worker.send(None)

    def is_ready(self) -> bool:
        for news in self._worker.drain():
            if isinstance(news, _Load):
                self._loading -= 1
            else:
                self.warn(news)
        return self._loading == 0

    def cue(self, cue: Cue) -> None:
        delay_s = self._delay_s
        self._worker.send(
            cue._replace(onset_s=cue.onset_s + delay_s, until_s=cue.until_s + delay_s)
        )

    def close(self) -> None:
        self._worker.close()


def _serve(
    inbox: Connection, outbox: Connection, settings: SoundSettings, folder: Path, clock: Clock
) -> None:
    sending, ran_dry = threading.Lock(), threading.Event()

    def tell(news: object) -> None:
        with sending:
            outbox.send(news)

    def fill(block: Sound, length: int, times: Any, status: Any) -> None:
        # Some drivers do not say when a block will be heard.
        ahead_s = times.outputBufferDacTime - times.currentTime if times.currentTime else 0
        block[:] = mixer.block(clock.now_s() + (ahead_s or stream.latency), length)
        if status.output_underflow and block.any():
            ran_dry.set()

    def load(order: _Load) -> None:
        try:
            mixer.sounds[order.name] = read_sound(
                folder / order.name, stream.samplerate, order.speed
            )
            tell(order)
        except Exception as error:  # unreported, it would leave the trial waiting for ever
            tell(WorkerError(str(error)))

    stream = _open(settings, fill)
    mixer = Mixer(stream.samplerate)
    with stream:
        tell(stream.latency)
        while True:
            match inbox.recv():
                case Cue() as cue:
                    mixer.cue(cue)
                case _Load() as order:
                    threading.Thread(target=load, args=(order,), daemon=True).start()
                case None:
                    mixer.sounds.clear()
                    if ran_dry.is_set():
                        tell("The sound dropped out in a trial. Close other programs.")
                        ran_dry.clear()


def _open(settings: SoundSettings, fill: Callable[..., None]) -> Any:
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise GazerigError(
            f"The clips have sound, which cannot be played ({error}). Install PortAudio "
            f"(libportaudio2 on Debian) and the sounddevice package, {_SILENCE}"
        ) from None
    try:
        return sounddevice.OutputStream(
            device=settings.device,
            channels=2,
            dtype="int16",
            blocksize=_BLOCK,
            latency="low",
            callback=fill,
        )
    except (sounddevice.PortAudioError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise GazerigError(
            f"The clips have sound, and no sound device can be opened ({cause}). Connect one, "
            f"name it in the rig's sound.device, {_SILENCE}"
        ) from None
