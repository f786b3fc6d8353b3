"""Spells keyword arguments as the words of the library's options. The library alone knows what each one means."""

from __future__ import annotations

import difflib
import functools
import keyword
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from maquette import _native
from maquette._error import invalid

Option: TypeAlias = str | float | os.PathLike[str] | np.generic | Iterable[Any] | None
"""The value of an option: text as on the command line, a number, a path, a bool for a switch, a sequence for a size, a
point or a list, a dictionary for a list of NAME=VALUE, or None for the default."""

Kind: TypeAlias = Literal["load", "check", "convert", "render", "sprites", "gpu"]
Words: TypeAlias = list[tuple[str, list[str]]]


@functools.cache
def _library_names(kind: Kind) -> dict[str, str]:
    """For each keyword, the library's name of its option."""
    return {name.replace("-", "_") + "_" * keyword.iskeyword(name): name for name in _native.option_names(kind)}


def option_names(kind: Kind) -> list[str]:
    """The keyword options of a kind of job. All but those of "gpu" include those of "load"."""
    return list(_library_names(kind))


def _word(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "on" if value else "off"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, str | int | float | np.number):
        return str(value)
    raise invalid(f"{name}: expected text, a number, a path, a bool or a sequence of those, and not {value!r:.80}")


def _words(name: str, value: object) -> list[str]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        # Such keys are the names of limits, or those of materials, which must stay as they are.
        keys = [str(key).replace("_", "-") if name == "limit" else key for key in value]
        return [f"{key}={_word(name, item)}" for key, item in zip(keys, value.values(), strict=True)]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [_word(name, item) for item in value]
    return [_word(name, value)]


def spell(kind: Kind, options: Mapping[str, Option]) -> Words:
    names, spelt = _library_names(kind), []
    for name, value in options.items():
        if name not in names:
            close = difflib.get_close_matches(name, names, n=1)
            advice = f"did you mean {close[0]}?" if close else f"there are {', '.join(names)}"
            raise invalid(f"there is no option called {name}; {advice}")
        if value is not None:
            words = _words(name, value)
            spelt.append((names[name], [word.replace("_", "-") for word in words] if name == "layers" else words))
    return spelt


def split(kind: Kind, options: Mapping[str, Option]) -> tuple[dict[str, Option], dict[str, Option]]:
    """The options of this kind that are not None, and the others."""
    names = _library_names(kind)
    own: dict[str, Option] = {name: value for name, value in options.items() if name in names and value is not None}
    return own, {name: value for name, value in options.items() if name not in names}
