"""The forms in which a model's file can be given."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Protocol, TypeAlias

from maquette._error import invalid


class Readable(Protocol):
    def read(self) -> bytes: ...


StrPath: TypeAlias = str | os.PathLike[str]
Bytes: TypeAlias = bytes | bytearray | memoryview
Source: TypeAlias = StrPath | Bytes | Readable
NativeSource: TypeAlias = str | tuple[bytes, dict[str, bytes]]


def native_source(source: Source, files: Mapping[str, Bytes] | None) -> NativeSource:
    """A path, or bytes that cannot change, with those of `files`. A `bytes` object is not copied."""
    if isinstance(source, str | os.PathLike):
        if files is not None:
            raise invalid("files are for a model in memory; a model at a path reads those beside it")
        return os.fsdecode(source)
    if not isinstance(source, bytes | bytearray | memoryview):
        if not hasattr(source, "read"):
            raise TypeError(f"expected a path, bytes or a file object, and not {type(source).__name__}")
        if not isinstance(getattr(source, "encoding", None), str):
            source = source.read()
        if not isinstance(source, bytes | bytearray | memoryview):
            raise TypeError('the file must be opened in binary mode, as with open(path, "rb")')
    return bytes(source), {name: bytes(content) for name, content in (files or {}).items()}


def name_of(source: Source) -> str | None:
    """The path of a file or a file object, if it has one."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fsdecode(name) if isinstance(name, str | os.PathLike) else None
