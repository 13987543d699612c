"""Loading the paradigm that a protocol names, and checking its parameters."""

import inspect
import runpy
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import create_model

from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.settings import Settings, validate_settings
from gazerig.core.tables import Value, header_key
from gazerig.experiment import studies
from gazerig.experiment.tick import Steps

BUILT_IN: dict[str, Callable[..., Steps[None]]] = {
    "itti2005": studies.itti2005,
    "parkhurst2002": studies.parkhurst2002,
}


@dataclass(frozen=True)
class Paradigm:
    """A generator function, `run_trial(trial, **parameters)`."""

    run_trial: Callable[..., Steps[None]]
    path: Path | None = None

    @property
    def source(self) -> str:
        return self.path.read_text(encoding="utf-8-sig") if self.path else ""

    @cached_property
    def _parameters(self) -> type[Settings]:
        _, *parameters = inspect.signature(self.run_trial, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            p.name: (
                Any if p.annotation is p.empty else p.annotation,
                ... if p.default is p.empty else p.default,
            )
            for p in parameters
        }
        return create_model("Parameters", __base__=Settings, **fields)

    def is_set_by(self, variables: Mapping[str, Value]) -> bool:
        return bool(named_among(variables, self._parameters))

    def arguments(
        self, parameters: Mapping[str, Any], variables: Mapping[str, Value], where: str
    ) -> dict[str, Any]:
        """The protocol's parameters, and over them a trial's variables of the same names."""
        given = {**parameters, **named_among(variables, self._parameters)}
        return dict(validate_settings(self._parameters, given, where))


def named_among(variables: Mapping[str, Value], settings: type[Settings]) -> dict[str, Value]:
    """The filled-in variables that are named as settings are. Seconds may go without "_s"."""
    filled = {header_key(k): v for k, v in variables.items() if v != "" and v == v}
    return {
        name: filled[key]
        for name in settings.model_fields
        for key in (header_key(name.removesuffix("_s")), header_key(name))
        if key in filled
    }


def load_paradigm(name: str, folder: Path) -> Paradigm:
    """A built-in paradigm, or the `run_trial` of a Python file in `folder`, which this runs."""
    if name in BUILT_IN:
        return Paradigm(BUILT_IN[name])
    path = folder / name
    if not path.is_file():
        known = [*BUILT_IN, *(file.name for file in folder.glob("*.py"))]
        hint = did_you_mean(name, known) or f" Name a Python file, or {' or '.join(BUILT_IN)}."
        raise GazerigError(f'The paradigm "{name}" was not found in {folder}.{hint}')
    with blaming(path):
        function = runpy.run_path(str(path), run_name=path.stem).get("run_trial")
    if not (inspect.isgeneratorfunction(inspect.unwrap(function)) if function else False):
        raise GazerigError(
            f"{path} needs `def run_trial(trial)`, which shows things with `yield from`."
        )
    assert function
    return Paradigm(function, path)


@contextmanager
def blaming(path: Path | None) -> Iterator[None]:
    """Turn an error that passed through a lab's file into a message that names its line."""
    try:
        yield
    except SyntaxError as error:
        raise GazerigError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
    except (Exception, SystemExit) as error:  # PsychoPy's scripts often end by exiting
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        if not lines:
            raise
        kind = "" if isinstance(error, GazerigError) else f"{type(error).__name__}: "
        raise GazerigError(f"{path}, line {lines[-1]}: {kind}{error}") from error
