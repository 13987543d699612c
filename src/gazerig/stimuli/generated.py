"""The demo's stimuli: fractals, and clips of moving discs. The same on every machine."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from gazerig.core.arrays import Pixels

SIZE_PX = (640, 480)
_JULIA_CONSTANTS = (-0.8 + 0.156j, 0.285 + 0.01j, -0.4 + 0.6j)
_COLOUR_MAPS = (cv2.COLORMAP_TWILIGHT, cv2.COLORMAP_OCEAN, cv2.COLORMAP_MAGMA)


def write_demo_stimuli(folder: Path) -> None:
    """Write those that are not yet there."""
    for n in range(3):
        if not (path := folder / f"discs{n + 1}.mpg").exists():
            write_clip(path, moving_discs(frames=150, seed=n))
        for name, make in (("julia", julia_set), ("clouds", clouds)):
            if not (path := folder / f"{name}{n + 1}.png").exists():
                cv2.imencode(".png", make(n)[..., ::-1])[1].tofile(path)


def write_clip(path: Path, frames: Iterator[Pixels], codec: str = "mpeg1video") -> None:
    """Encode RGB frames at 30 a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}")
    with av.open(partial.absolute(), "w") as container:
        stream = container.add_stream(codec, rate=Fraction(30), bit_rate=3_000_000)
        assert isinstance(stream, av.VideoStream)
        for index, rgb in enumerate(frames):
            if index == 0:
                stream.height, stream.width, _ = rgb.shape
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb.astype(np.uint8), "rgb24")))
        container.mux(stream.encode(None))
    partial.replace(path)


def moving_discs(frames: int, seed: int) -> Iterator[Pixels]:
    """Coloured discs that wander, and come and go, over dim clouds."""
    rng = np.random.default_rng(seed)
    backdrop = clouds(seed) // 3 + 60
    colours, phases = rng.integers(0, 256, (4, 3)).tolist(), rng.uniform(0, 2 * np.pi, (4, 3))
    speeds = rng.uniform(0.008, 0.03, (4, 3))
    for frame in range(frames):
        rgb = backdrop.copy()
        for colour, (x, y, presence) in zip(colours, np.sin(phases + speeds * frame), strict=True):
            if presence > -0.6:
                centre = round(SIZE_PX[0] * (0.5 + 0.4 * x)), round(SIZE_PX[1] * (0.5 + 0.4 * y))
                cv2.circle(rgb, centre, 20, colour, cv2.FILLED, cv2.LINE_AA)
        yield rgb


def julia_set(seed: int) -> Pixels:
    x, y = np.linspace(-1.6, 1.6, SIZE_PX[0]), np.linspace(-1.2, 1.2, SIZE_PX[1])
    z = (x + 1j * y[:, None]).astype(np.complex64)
    nearness = np.zeros(z.shape, np.float32)
    for _ in range(60):
        distance = np.abs(z)
        nearness += np.exp(-distance)
        z = np.where(distance < 50, z * z + _JULIA_CONSTANTS[seed % 3], z)
    return _coloured(np.sqrt(nearness), seed)


def clouds(seed: int) -> Pixels:
    """Noise whose amplitude falls with frequency."""
    noise = np.random.default_rng(seed).normal(size=SIZE_PX[::-1])
    frequency = np.hypot(np.fft.fftfreq(SIZE_PX[1])[:, None], np.fft.rfftfreq(SIZE_PX[0]))
    return _coloured(np.fft.irfft2(np.fft.rfft2(noise) / (frequency + 0.004) ** 1.6), seed + 1)


def _coloured(values: np.ndarray, seed: int) -> Pixels:
    levels = (255 * (values - values.min()) / np.ptp(values)).astype(np.uint8)
    return np.ascontiguousarray(
        cv2.applyColorMap(levels, _COLOUR_MAPS[seed % 3])[..., ::-1], np.uint8
    )
