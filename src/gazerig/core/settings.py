"""Validated TOML: the base of protocols, rigs, calibration procedures and recipes."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from gazerig.core.errors import GazerigError, did_you_mean


class Settings(BaseModel):
    """A frozen table of settings that refuses a key it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and (unknown := sorted(table.keys() - cls.model_fields)):
            hints = {key: did_you_mean(key, cls.model_fields) for key in unknown}
            sentences = [f'"{key}" is not a setting.{hint}' for key, hint in hints.items()]
            if not all(hints.values()):
                sentences.append(f"The settings here are: {', '.join(cls.model_fields)}.")
            if len(unknown) == len(table) > 2:
                sentences.append("Is this the right file?")
            raise ValueError(" ".join(sentences))
        return table


def _with_forward_slashes(path: str) -> str:
    if any(
        character < " " for character in path
    ):  # TOML took the backslash of "a\table" for an escape
        raise ValueError(f"{path!r} is not a path. Write it with forward slashes.")
    return path.replace("\\", "/")


TypedPath = Annotated[str, AfterValidator(_with_forward_slashes)]
S = TypeVar("S", bound=Settings)


def validate_settings(kind: type[S], table: Mapping[str, Any], where: object) -> S:
    """Check `table`, naming every problem at once."""
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "value_error":
                cause = str(problem["ctx"]["error"])
            elif problem["type"] == "union_tag_invalid":
                tag, choices = (problem["ctx"][name] for name in ("discriminator", "expected_tags"))
                cause = f"{tag[1:-1]} must be one of {choices}."
            elif problem["type"] == "missing":
                cause = "this setting is required. Add it."
            else:
                cause = f"{problem['msg']}, not {problem['input']!r}."
            lines.append(f"{where}{key and ', ' + key}: {cause}")
        raise GazerigError("\n".join(lines)) from None


def read_settings(kind: type[S], path: Path) -> S:
    """Read and check a TOML file."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        hint = did_you_mean(str(path), map(str, path.parent.glob("*.toml")))
        remedy = hint or " Check the path, or make a lab folder with `gazerig init`."
        raise GazerigError(f"{path} was not found.{remedy}") from None
    except UnicodeDecodeError:
        raise GazerigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise GazerigError(
            f"{path} is not valid TOML: {error}. Put text in quotes, write decimals with a point, "
            "write paths with forward slashes, and retype any spaces that were pasted in."
        ) from None
    return validate_settings(kind, table, path)
