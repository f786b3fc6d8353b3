"""Runs over many models, in a worker process, with a report that later runs can resume from."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

from maquette import _native
from maquette._command import program
from maquette._error import Error, Finding, error_from, findings_from, invalid, record
from maquette._options import Kind, Option, spell
from maquette._sources import StrPath

Models: TypeAlias = StrPath | Iterable[StrPath]


@dataclass(frozen=True)
class Outcome:
    """What became of one model. `done` of the run's `total` models are finished with it."""

    model: Path
    ok: bool
    error: Error | None
    findings: list[Finding]
    facts: dict[str, Any] | None
    """What the report says of a model that was drawn or described, such as its `bounds` and its `triangles`."""
    outputs: list[Path]
    ms: int
    done: int
    total: int


@dataclass(frozen=True)
class Summary:
    """The counts of a run. `unread` counts, by extension, the files in formats that maquette does not read."""

    done: int
    warned: int
    failed: int
    skipped: int
    unread: dict[str, int]
    report: Path | None


@dataclass
class _Plan:
    """The options of a run itself, as `files.rs` reads them."""

    input: StrPath
    list: list[str] | None
    output: StrPath | None
    resume: bool = False
    shard: tuple[int, int] | None = None
    time_limit: float | None = None
    jobs: int | None = None
    page: bool = False
    overwrite: bool = False
    models_per_shard: int | None = None
    only: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        self.only = self.only.split(",") if isinstance(self.only, str) else [*self.only]
        if self.shard is not None:
            parts = self.shard.split("/") if isinstance(self.shard, str) else [str(part) for part in self.shard]
            if len(parts) != 2 or not all(part.isdecimal() and len(part) < 10 for part in parts):
                raise invalid("a shard is (I, N), as in (1, 4)")
            self.shard = int(parts[0]), int(parts[1])
        if self.time_limit is not None and not self.time_limit > 0:
            raise invalid("the time limit must be above 0")
        if self.jobs is not None and not 1 <= self.jobs <= 256:
            raise invalid("the number of jobs must be from 1 to 256")
        if self.models_per_shard is not None and self.models_per_shard < 1:
            raise invalid("a shard must hold at least one model")


_RUN_OPTIONS = [field.name for field in fields(_Plan)][3:]


def _run(
    task: str,
    kind: Kind,
    models: Models,
    output: StrPath | None,
    on_model: Callable[[Outcome], object] | None,
    options: dict[str, Any],
) -> Summary:
    own = {name: value for name in _RUN_OPTIONS if (value := options.pop(name, None)) is not None}
    if isinstance(models, str | os.PathLike):
        if os.path.isfile(models):
            raise invalid(f"{os.fsdecode(models)} is a file; give a folder, or a list of files")
        plan = _Plan(models, None, output, **own)
    else:
        plan = _Plan("", [os.fsdecode(model) for model in models], output, **own)

    def listen(message: str) -> None:
        done, total, told = json.loads(message)
        if told and on_model:
            told.update(model=Path(told["model"]), outputs=list(map(Path, told["outputs"])), done=done, total=total)
            error = told["error"] and error_from(told["error"])
            on_model(record(Outcome, told, error=error, findings=findings_from(told["findings"])))

    executable, *arguments = program()
    told = json.loads(_native.run_batch(task, spell(kind, options), plan, (executable, arguments), on_model and listen))
    return record(Summary, told, report=told["report"] and Path(told["report"]))


def render_folder(
    models: Models, output: StrPath, *, on_model: Callable[[Outcome], object] | None = None, **options: Option
) -> Summary:
    """Does what `maquette render FOLDER -o OUTPUT` does, for a folder or a list of paths.

    A model that fails, crashes or hangs is a line of the report, and the rest go on. `on_model` is called as each one
    ends. Besides the options of rendering, there are `only`, `resume`, `shard`, `time_limit`, `jobs`, `page`, and for
    WebDataset `models_per_shard` and `overwrite`.
    """
    return _run("render", "render", models, output, on_model, options)


def convert_folder(
    models: Models, output: StrPath, *, on_model: Callable[[Outcome], object] | None = None, **options: Option
) -> Summary:
    """As `render_folder`, with the options of converting, such as `to="glb"`, and with `overwrite`."""
    return _run("convert", "convert", models, output, on_model, options)


def check_folder(
    models: Models,
    output: StrPath | None = None,
    *,
    on_model: Callable[[Outcome], object] | None = None,
    **options: Option,
) -> Summary:
    """As `render_folder`, but checks each model. Without `output`, no report is written."""
    return _run("check", "check", models, output, on_model, options)


def describe_folder(
    models: Models,
    output: StrPath | None = None,
    *,
    on_model: Callable[[Outcome], object] | None = None,
    **options: Option,
) -> Summary:
    """As `check_folder`, but only reads each model for its `facts`, as `maquette info FOLDER` does."""
    return _run("describe", "load", models, output, on_model, options)
