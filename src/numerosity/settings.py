"""Turn a caller's keyword options into a record of settings, or say what is wrong with them."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from numerosity.errors import InputError, require_choice

S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    """Subclasses declare each setting with its type, its default and its range."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def given(cls: type[S], options: Mapping[str, Any]) -> S:
        for name in options:
            require_choice("setting", name, cls.model_fields)
        try:
            return cls(**options)
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ").rstrip(".")
            if not first["loc"]:
                raise InputError(f"{reason}.") from None
            raise InputError(f"The setting {first['loc'][0]} cannot be {first['input']!r}. {reason}.") from None
