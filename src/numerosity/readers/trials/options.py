"""The options of `analyze` that say how to read a table. That function describes each, and gives its default."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Literal

from pydantic import Field, field_validator

from numerosity.errors import names_in, suggestion
from numerosity.readers.columns import ROLES
from numerosity.results.cues import CUE_NAMES
from numerosity.settings import Settings


class TableOptions(Settings):
    column: dict[str, str]
    responses: dict[str, str]
    where: list[str]
    by: list[str] | None
    decimal: Literal[".", ","] | None
    rule: Literal["more", "less"] | None
    cues: list[str] | None
    images: str | None
    panels: int = Field(ge=1, le=2)
    keep_outliers: bool
    formula: list[str]
    criterion: str | None

    @field_validator("column", mode="before")
    @classmethod
    def _column_assignments(cls, given: Any) -> Any:
        return _assignments([given] if isinstance(given, str) else given, example="count_a=LeftN")

    @field_validator("responses", mode="before")
    @classmethod
    def _response_assignments(cls, given: Any) -> Any:
        if given is not None and not isinstance(given, Mapping):
            given = names_in(given)
        return _assignments(given, example="f=a,j=b")

    @field_validator("column")
    @classmethod
    def _known_roles(cls, given: dict[str, str]) -> dict[str, str]:
        """Any other role is a cue, so a misspelt one must not pass for that."""
        for role in given.keys() - ROLES.keys():
            if role.endswith(("_a", "_b")):
                is_cue = f"{role[:-2]}_a" in given and f"{role[:-2]}_b" in given
            else:
                is_cue = role in CUE_NAMES or not get_close_matches(role.lower(), ROLES, cutoff=0.8)
            if not is_cue:
                raise ValueError(
                    f"{role!r} is no role.{suggestion(role, ROLES)} The roles are {', '.join(ROLES)}, and cues: "
                    "CUE, or both CUE_a and CUE_b"
                )
        return given

    @field_validator("where", "formula", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        if given is None:
            return []
        return [given] if isinstance(given, str) else given

    @field_validator("by", "cues", mode="before")
    @classmethod
    def _names(cls, given: Any) -> Any:
        if given is None:
            return None
        return [name for name in names_in(given) if name.lower() != "none"]


def _assignments(given: Any, example: str) -> dict[str, str]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return {str(key): str(value) for key, value in given.items()}
    if not all("=" in text for text in given):
        raise ValueError(f"Write each as in {example}")
    pairs = (text.partition("=") for text in given)
    return {key.strip(): value.strip() for key, _, value in pairs}
