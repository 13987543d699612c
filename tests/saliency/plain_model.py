"""The saliency model stated plainly, step by step, in double precision. It shares no code."""

import numpy as np
from scipy.ndimage import correlate1d

B5 = np.array([1, 4, 6, 4, 1]) / 16
B9 = np.array([1, 8, 28, 56, 70, 56, 28, 8, 1]) / 256
MAP_COUNTS = {"colour": 12, "intensity": 6, "orientation": 24, "flicker": 6, "motion": 24}


def blur(image, kernel):
    for axis in (1, 0):
        kept = correlate1d(np.ones_like(image), kernel, axis, mode="constant")
        image = correlate1d(image, kernel, axis, mode="constant") * kernel.sum() / kept
    return image


def down(image, kernel):
    height, width = image.shape
    return blur(image, kernel)[::2, ::2][: max(1, height // 2), : max(1, width // 2)]


def pyramid(image, kernel=B5):
    levels = [image]
    for _ in range(8):
        levels.append(down(levels[-1], kernel))
    return levels


def fade(image, border):
    border = min(border, min(image.shape) // 2)
    y, x = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in image.shape)
    return image * np.outer(*(np.minimum(1, (d + 1) / (border + 1)) for d in (y, x)))


def opponency(rgb):
    total = rgb.sum(axis=2)
    r, g, b = np.moveaxis(rgb, 2, 0) * np.where(total < 76.5, 0, 255 / np.maximum(total, 1))
    hues = r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, r + g - 2 * b - 2 * abs(r - g)
    red, green, blue, yellow = np.clip(hues, 0, 255)
    return red - green, blue - yellow


def orientation(level, degrees):
    y, x = np.indices(level.shape)
    normal = np.radians(degrees + 90)
    phase = 2.6 * (x * np.cos(normal) + y * np.sin(normal))
    band = level - blur(level, B9)
    return fade(np.hypot(blur(band * np.cos(phase), B9), blur(band * np.sin(phase), B9)), 5)


def motion(now, before, dx, dy):
    def shifted(image):
        return np.roll(np.pad(image, 1), (dy, dx), (0, 1))[1:-1, 1:-1]

    energy = now * shifted(before) - before * shifted(now)
    return np.where(energy < 3, 0, energy)


def stretch(image, top, least_range=0):
    spread = np.ptp(image)
    is_flat = spread <= max(least_range, 1e-5 * image.max())
    return 0 * image if is_flat else top * (image - image.min()) / spread


def gaussian(shape, sigma_of_side, gain):
    sigma = sigma_of_side * max(shape)
    radius = int(sigma * np.sqrt(2 * np.log(100)))
    if min(shape) // 2 - 1 > 0:
        radius = min(radius, min(shape) // 2 - 1)
    j = np.arange(-radius, radius + 1)
    return gain / (sigma * np.sqrt(2 * np.pi)) * np.exp(-(j**2) / (2 * sigma**2))


def normalise(image, kind, top, least_range=0):
    if top:
        image = stretch(image, top, least_range)
    if kind == "maxnorm":
        inner = image[1:-1, 1:-1]
        around = np.max([image[:-2, 1:-1], image[2:, 1:-1], image[1:-1, :-2], image[1:-1, 2:]], 0)
        peaks = inner[(inner >= top / 10) & (inner >= around - 1e-5 * top)]
        return image * ((top - peaks.mean()) ** 2 if len(peaks) > 1 else top ** (2 * len(peaks)))
    for _ in range({"fancyone": 1, "fancy": 5}[kind]):
        excitation = blur(image, gaussian(image.shape, 0.02, 0.5))
        inhibition = blur(image, gaussian(image.shape, 0.25, 1.5))
        image = np.maximum(image + excitation - inhibition - 0.02 * image.max(), 0)
    return image


def feature_sum(levels, kind, rectify=np.abs):
    total = 0
    for c in (2, 3, 4):
        for s in (c + 3, c + 4):
            centre, surround = levels[c], levels[s]
            nearest = (
                np.minimum(np.arange(n) // (n // m), m - 1)
                for n, m in zip(centre.shape, surround.shape, strict=True)
            )
            contrast = fade(rectify(centre - surround[np.ix_(*nearest)]), max(centre.shape) // 20)
            for _ in range(4 - c):
                contrast = down(contrast, B9)
            total = total + normalise(contrast, kind, 10, least_range=1e-3)
    return total


def plain_maps(frames, settings, frame_interval_s):
    """For each frame, the saliency and then each channel."""
    kind = settings.normalisation

    def again(image):
        return normalise(image, kind, 10 if kind == "maxnorm" else None)

    remembered = frames[0].mean(axis=2)
    before = pyramid(remembered)
    for rgb in frames.astype(float):
        luminance = rgb.mean(axis=2)
        now, low_pass = pyramid(luminance), pyramid(luminance, B9)
        oriented = [
            {k: orientation(low_pass[k], degrees) for k in range(2, 9)}
            for degrees in (0, 45, 90, 135)
        ]
        moving = [
            {k: motion(now[k], before[k], *step) for k in range(2, 9)}
            for step in ((1, 0), (0, -1), (-1, 0), (0, 1))
        ]
        sums = {
            "colour": sum(feature_sum(pyramid(plane), kind) for plane in opponency(rgb)),
            "intensity": feature_sum(now, kind),
            "orientation": sum(again(feature_sum(p, kind, lambda d: d.clip(0))) for p in oriented),
            "flicker": feature_sum(pyramid(abs(luminance - remembered)), kind),
            "motion": sum(again(feature_sum(p, kind)) for p in moving),
        }
        remembered = remembered + min(1, frame_interval_s / 0.030) * (luminance - remembered)
        before = now
        channels = {name: again(sums[name]) for name in settings.channels}
        weighted = {name: getattr(settings.weights, name) * c for name, c in channels.items()}
        if settings.preset == "parkhurst2002":
            saliency = stretch(sum(weighted.values()), 100)
        else:
            saliency = sum(channel / MAP_COUNTS[name] for name, channel in weighted.items())
            saliency = normalise(saliency, kind, 2) if len(channels) > 1 else saliency
        yield np.array([saliency, *channels.values()])
