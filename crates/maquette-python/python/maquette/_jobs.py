"""The jobs on one file or one pair of models."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maquette import _native
from maquette._command import quieten_drivers
from maquette._error import Finding, findings_from, record
from maquette._frames import Rendered, rendered_from
from maquette._model import Model, load
from maquette._options import Option, spell
from maquette._renderer import Progress, Renderer, drawable, listener_for
from maquette._sources import Bytes, Source, StrPath, native_source


def check(source: Source, *, files: Mapping[str, Bytes] | None = None, **options: Option) -> list[Finding]:
    """All that is wrong with a file, as `maquette check` lists it. One that cannot be read gets a finding too."""
    return findings_from(json.loads(_native.check(native_source(source, files), spell("check", options))))


@dataclass(frozen=True)
class Fixed:
    """The flaws that were repaired, those that went because something was left out, and those that the copy has."""

    fixed: list[Finding]
    removed: list[Finding]
    remaining: list[Finding]


def fix(source: StrPath, output: StrPath, **options: Option) -> Fixed:
    """Writes a valid copy of a model as a .glb or a .gltf."""
    told = json.loads(_native.fix(source, output, spell("load", options)))
    return Fixed(**{name: findings_from(findings) for name, findings in told.items()})


@dataclass(frozen=True)
class Converted:
    """The files that were written, and what had to change. `before` and `after` count the geometry, if that changed.

    After a lossy step, `bytes` tells where the bytes went before and after, and `losses` has the measured errors.
    """

    outputs: list[Path]
    findings: list[Finding]
    input_bytes: int
    output_bytes: int
    before: dict[str, float] | None
    after: dict[str, float] | None
    bytes: dict[str, dict[str, int]] | None
    losses: dict[str, float | None] | None


def convert(source: StrPath, output: StrPath, **options: Option) -> Converted:
    """Converts a file to the format that `output` ends in, with the options of `maquette convert`."""
    told = json.loads(_native.convert(source, output, spell("convert", options)))
    return record(Converted, told, outputs=list(map(Path, told["outputs"])), findings=findings_from(told["findings"]))


def render_file(source: StrPath, output: StrPath, *, progress: Progress | None = None, **options: Option) -> Rendered:
    """Does what `maquette render SOURCE -o OUTPUT` does, on a device of its own. For many models, keep a `Renderer`."""
    quieten_drivers()
    return rendered_from(_native.render_file(source, output, spell("render", options), listener_for(progress)))


@dataclass(frozen=True)
class SpriteSheet:
    """The atlas and its description, and what all sprites share. `pivot` is the pixel that the character stands on."""

    outputs: list[Path]
    count: int
    size: list[int]
    pivot: list[int]
    pixels_per_metre: float
    findings: list[Finding]


def render_sprites(
    source: StrPath, output: StrPath, *, progress: Progress | None = None, **options: Option
) -> SpriteSheet:
    """Does what `maquette sprites SOURCE -o OUTPUT` does."""
    quieten_drivers()
    told = json.loads(_native.render_sprites(source, output, spell("sprites", options), listener_for(progress)))
    return record(SpriteSheet, told, outputs=list(map(Path, told["outputs"])), findings=findings_from(told["findings"]))


@dataclass(frozen=True)
class Comparison:
    """How two models differ, with the fields of `maquette diff --json`. Differences of `structure` do not count."""

    alike: bool
    tolerance: float
    structure: list[str]
    materials: list[str]
    poses: list[dict[str, Any]]
    pictures: dict[str, Any] | None


def compare(
    first: Model | Source,
    second: Model | Source,
    *,
    tolerance: float = 0.001,
    renderer: Renderer | None = None,
    threshold: float | None = None,
) -> Comparison:
    """Compares two models' materials, and their geometry at rest and through every clip.

    `tolerance` is a share of the larger one's diagonal. With a renderer, their pictures are compared too. With a
    `threshold` for their FLIP error, the pictures alone decide, as long as both models have the same clips.
    """
    renderer = renderer or (None if threshold is None else Renderer())
    a, b = (one if isinstance(one, Model) else load(one, decode_images=bool(renderer)) for one in (first, second))
    told = json.loads(_native.compare(a._native, b._native, tolerance))
    if renderer:
        seen = json.loads(renderer._native.compare_pictures(drawable(a)._native, drawable(b)._native, threshold))
        has_same_clips = all(bool(pose["clips"][0]) == bool(pose["clips"][1]) for pose in told["poses"])
        told.update(pictures=seen, alike=seen["alike"] and (told["alike"] if threshold is None else has_same_clips))
    return record(Comparison, told)
