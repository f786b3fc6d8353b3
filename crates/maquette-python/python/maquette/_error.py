"""What can be wrong: errors, which end a job, and findings, which do not."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Record = TypeVar("_Record", bound="DataclassInstance")


class Error(Exception):
    """A job failed. Match on `code`, since the wording may change.

    `file` and `place` say where the trouble is, and `message` is the text without them.
    """

    __module__ = "maquette"

    def __init__(
        self,
        text: str,
        code: str | None = None,
        file: str | None = None,
        place: str | None = None,
        message: str | None = None,
    ) -> None:
        super().__init__(text)
        self.code, self.file, self.place, self.message = code, file, place, message or text


@dataclass(frozen=True)
class Finding:
    """A flaw of a model. `count` is how often it occurs, and `pointer` is its place as a JSON pointer."""

    code: str
    severity: Literal["error", "warning", "info"]
    message: str
    place: str | None
    pointer: str | None
    name: str | None
    advice: str | None
    count: int


def invalid(text: str) -> Error:
    """The error for an argument that is out of range, or that contradicts another."""
    return Error(text, "INVALID_OPTIONS")


def error_from(told: Mapping[str, Any]) -> Error:
    """The error with the fields that a report gives it."""
    text = ": ".join(told[part] for part in ("file", "place", "message") if told[part])
    return Error(text, told["code"], told["file"], told["place"], told["message"])


def record(kind: type[_Record], told: Mapping[str, Any], **others: object) -> _Record:
    """A dataclass with the values of the library's JSON, which may have further fields, and with `others`."""
    return kind(**{field.name: others.get(field.name, told.get(field.name)) for field in fields(kind)})


def findings_from(told: Iterable[Mapping[str, Any]]) -> list[Finding]:
    return [record(Finding, finding) for finding in told]
