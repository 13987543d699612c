"""`gazerig saliency`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from gazerig.core.errors import GazerigError
from gazerig.core.progress import progress_bar
from gazerig.stimuli.files import CLIP_SUFFIXES, IMAGE_SUFFIXES, is_clip

if TYPE_CHECKING:
    from gazerig.saliency.protocol import Model

HDF5_SUFFIXES = (".h5", ".hdf5")
OTHER_FILE_SUFFIXES = IMAGE_SUFFIXES | CLIP_SUFFIXES | {".csv", ".mat", ".npy", ".npz"}


def saliency(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Images, clips or folders.")],
    out: Annotated[
        Path,
        Option(
            metavar="PATH",
            help="An .h5 file for all the maps; a folder for overlays to look at; "
            "or a .png, .jpg or .mp4 file for one input's overlay.",
        ),
    ],
    model: Annotated[
        str,
        Option(
            metavar="NAME",
            help="itti2005, parkhurst2002, a .toml file, a folder of maps, or FILE.py:CLASS.",
        ),
    ] = "itti2005",
    channels: Annotated[
        str | None,
        Option(metavar="A,B", help="Any of colour, intensity, orientation, flicker, motion."),
    ] = None,
    weight: Annotated[
        list[str] | None, Option(metavar="CHANNEL=N", help="A channel's weight. Repeat for each.")
    ] = None,
    normalisation: Annotated[
        str | None, Option(metavar="NAME", help="maxnorm, fancyone or fancy.")
    ] = None,
    max_width_px: Annotated[
        int | None, Option(metavar="N", help="Reduce wider inputs to this.  [default: 640]")
    ] = None,
    scanpath: Annotated[
        bool, Option("--scanpath", help="Add the model's own shifts of attention.")
    ] = False,
    cores: Annotated[int | None, Option(metavar="N", min=1, help="[default: all]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing output.")] = False,
) -> None:
    """Compute the saliency of images and clips."""
    from gazerig.saliency.batch import many_maps, name_stimuli, share_cores
    from gazerig.saliency.model import warm_up

    chosen = _chosen_model(model, channels, weight, normalisation, max_width_px)
    stimuli = name_stimuli(inputs)
    paths, targets = list(stimuli.values()), _targets(stimuli, out)
    sources = {path.resolve() for path in paths}
    for target in filter(Path.exists, targets):
        if target.is_dir() or target.resolve() in sources:
            raise GazerigError(f"{target} is an input or a folder. Choose another --out.")
        if not overwrite:
            raise GazerigError(f"{target} exists. Choose another --out, or add --overwrite.")
    frame_count = sum(map(_frame_count, paths))
    warm_up(partial(typer.echo, err=True))

    if out.suffix.lower() in HDF5_SUFFIXES:
        from gazerig.saliency.hdf5 import write_hdf5

        with _drafts(targets, out) as drafts, progress_bar("Saliency", frame_count) as advance:
            maps = many_maps(paths, chosen, cores, advance)
            write_hdf5(drafts[0], zip(stimuli, maps, strict=True), scanpath)
    else:
        from gazerig.core.parallel import parallel_map
        from gazerig.render.saliency_overlay import write_overlay

        processes, threads = share_cores(paths, chosen, cores)
        draw = partial(write_overlay, model=chosen, scanpath=scanpath, threads=threads)
        with _drafts(targets, out) as drafts, progress_bar("Saliency", 2 * frame_count) as advance:
            list(parallel_map(draw, list(zip(paths, drafts, strict=True)), processes, advance))
    typer.echo(f"Wrote {out}. Stimuli: {len(paths)}. Frames: {frame_count}.")


def _chosen_model(
    name: str,
    channels: str | None,
    weights: list[str] | None,
    normalisation: str | None,
    max_width_px: int | None,
) -> Model:
    from gazerig.core.settings import validate_settings
    from gazerig.saliency.protocol import load_model
    from gazerig.saliency.settings import ModelSettings

    def words(text: str, separator: str) -> list[str]:
        return [word.strip() for word in text.lower().replace("color", "colour").split(separator)]

    model = load_model(name)
    if not isinstance(model, ModelSettings):
        if channels or weights or normalisation or max_width_px:
            raise GazerigError(f"{name} is not a built-in model. Leave out the model's options.")
        return model
    table: dict[str, Any] = model.model_dump()
    for text in weights or ():
        channel, *number = words(text, "=")
        if len(number) != 1:
            raise GazerigError(f'--weight: write "{text}" as CHANNEL=N, such as motion=2.')
        table["weights"][channel] = number[0]
    given = {
        "channels": channels and words(channels, ","),
        "normalisation": normalisation and normalisation.lower(),
        "max_width_px": max_width_px,
    }
    table |= {key: value for key, value in given.items() if value is not None}
    return validate_settings(ModelSettings, table, "Options")


def _targets(stimuli: dict[str, Path], out: Path) -> list[Path]:
    """The files to write."""
    from gazerig.saliency.batch import OVERLAY_MARK

    suffix = out.suffix.lower()
    if suffix in HDF5_SUFFIXES:
        return [out]
    if suffix not in OTHER_FILE_SUFFIXES:
        return [
            out / f"{name}{OVERLAY_MARK}.{'mp4' if is_clip(name) else 'png'}" for name in stimuli
        ]
    fitting = (".mp4",) if any(map(is_clip, stimuli)) else (".png", ".jpg", ".jpeg")
    if len(stimuli) == 1 and suffix in fitting:
        return [out]
    single = f", or a {fitting[0]} file" if len(stimuli) == 1 else ""
    raise GazerigError(f"{out} cannot hold this result. Give --out an .h5 file, a folder{single}.")


def _frame_count(path: Path) -> int:
    """Opening each input now finds most damaged ones before any work is done."""
    from gazerig.stimuli.clips import probe_clip
    from gazerig.stimuli.images import image_size

    if is_clip(path):
        return probe_clip(path).frame_count
    image_size(path)
    return 1


@contextmanager
def _drafts(targets: list[Path], out: Path) -> Iterator[list[Path]]:
    """Files to write, which take the targets' places once all are whole."""
    from gazerig.core.staging import staging

    base = out.parent if targets == [out] else out
    with staging(base) as folder:
        drafts = [folder / target.relative_to(base) for target in targets]
        for draft in drafts:
            draft.parent.mkdir(parents=True, exist_ok=True)
        yield drafts
