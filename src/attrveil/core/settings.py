"""The base of everything that users configure, and the messages for their mistakes."""

import re
from typing import Any, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from attrveil.errors import InputError, unknown


class Settings(BaseModel):
    """Frozen, validated values. An unknown key is refused with the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise unknown("key", key, known)
        return given

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_booleans_as_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        # YAML reads `no` and `on` as booleans, which would pass for 0 and 1.
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and bool not in (kind, *get_args(kind)):
            raise ValueError(f"cannot be {str(value).lower()}")
        return value


Model = TypeVar("Model", bound=Settings)


def validated(model: type[Model], given: dict[str, Any]) -> Model:
    """Build the model, or raise an InputError that names each mistake in plain words."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError("; ".join(map(_describe, error.errors()))) from None


def _describe(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    return f"{key}: {problem_in(error)}" if key else problem_in(error)


def problem_in(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    if error["type"] == "value_error":
        return str(context["error"])
    if error["type"] == "literal_error" and (names := re.findall("'(.*?)'", context["expected"])):
        return str(unknown("value", error["input"], names))
    if error["type"] == "missing":
        return "is required"
    return f"{error['msg'].removeprefix('Input ')}, not {error['input']!r}"
