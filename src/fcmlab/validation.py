"""The base class and field types of validated settings, with errors as one `InputError`."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from fcmlab.errors import InputError, unknown_word_error

_TYPE_NAME = re.compile(r"^(constrained-\w+|int|float|bool|str|[a-z-]+\[.*\])$")

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Probability = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Count = Annotated[int, Field(ge=1, le=10**9)]


class Settings(BaseModel):
    """A frozen section of settings that refuses a misspelt key by naming the nearest one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        """Refuse a key that is no field of the model, and suggest the nearest field."""
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise unknown_word_error("key", key, cls.model_fields, (str(key),))
        return given


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], given: Any, **context: Any) -> Model:
    """Validate `given` as an instance of `model`, or raise an `InputError` for its first fault.

    The model's validators find `context` in their `info.context`.
    """
    try:
        return model.model_validate(given, context=context)
    except ValidationError as faults:
        fault = _error_to_report(faults.errors())
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            raise cause.within(*fault["loc"]) from None
        if fault["type"] == "literal_error":
            words = fault["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            raise unknown_word_error("value", fault["input"], words, fault["loc"]) from None
        if fault["type"] == "missing":
            raise InputError("this key is required; add it", fault["loc"]) from None
        raise InputError(f"{fault['msg']}; got {fault['input']!r:.80}", fault["loc"]) from None


def _error_to_report(faults: list[Any]) -> Any:
    """The one of pydantic's errors to report, with a `loc` of only keys that the user wrote.

    It is the first error, unless that error's key allows several types, such as a number or a list.
    Each type then has an error, and the deepest is taken, as it is about the type that was meant.
    """

    def place(fault: Any) -> tuple[Any, ...]:
        """An error's `loc`, without the names that pydantic gives to the members of a union."""
        return tuple(key for key in fault["loc"] if not _TYPE_NAME.search(str(key)))

    fault = faults[0]
    first = place(fault)
    if first != fault["loc"]:  # it is about one member of a union
        same_key = [one for one in faults if place(one)[: len(first)] == first]
        fault = max(same_key, key=lambda one: len(place(one)))
    return fault | {"loc": place(fault)}


def _resolve_path(path: Path, info: ValidationInfo) -> Path:
    """Make a path absolute: expand `~`, and start from any `folder` in the validation context."""
    return (Path((info.context or {}).get("folder", "")) / path.expanduser()).absolute()


File = Annotated[Path, AfterValidator(_resolve_path)]
"""A path in a study file. If it is relative, it starts from the study file's folder."""
