"""What a render job gives."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maquette._error import Finding, findings_from, record
from maquette._pose import SurfaceSamples
from maquette._sheet import png, sheet


@dataclass(frozen=True)
class FrameObject:
    """What a number in the layer "ids" stands for. `node` is the node's index in the model's file."""

    id: int
    node: int
    node_name: str | None
    mesh_name: str | None
    material_name: str | None
    primitive: int
    instance: int


@dataclass(frozen=True, eq=False)
class Rendered:
    """What a finished render job has to tell."""

    outputs: list[Path]
    findings: list[Finding]
    triangles: int
    """The triangles that the last frame drew, in all of its passes."""
    metered: dict[str, float] | None
    """The `exposure` and `lights` that the job chose, if the file's lights were too bright."""
    coverage: float | None
    """The mean share of a frame that the model covers."""
    brightness: float | None
    """The mean luma of the covered pixels, from 0 to 1."""
    objects: list[FrameObject]
    world_from_model: NDArray[np.float64] = field(repr=False)
    """(4, 4), the transform that `up` and `unit_box` applied."""


def rendered_from(text: str) -> Rendered:
    told = json.loads(text)
    return record(
        Rendered,
        told,
        outputs=list(map(Path, told["outputs"])),
        findings=findings_from(told["findings"]),
        objects=[record(FrameObject, shown) for shown in told["objects"]],
        world_from_model=np.array(told["world_from_model"]),
    )


@dataclass(frozen=True)
class Joint:
    """`node` is the index of its node in the model's file, and `parent` that of the joint above it among the joints."""

    node: int
    name: str | None
    parent: int | None


class Frames(dict[str, NDArray[Any]]):
    """A dictionary of arrays whose first axis is the frame: one for each layer, and those of the cameras.

    `intrinsics` is (N, 3, 3), and `world_from_camera` and `camera_from_world` are (N, 4, 4). The camera looks along +Z
    with +Y down, and pixel (x, y) has its centre at (x + 0.5, y + 0.5). `view`, `step` and `time` are (N,), and the
    time is NaN outside a clip. With `joints=True` there are `joint_positions`, `joint_pixels` and `joint_depths`.
    """

    layers: list[str]
    """The keys of the pictures."""
    variants: list[str | None]
    """The material variant of each frame."""
    lights: list[dict[str, Any] | None]
    """The light of each frame, if that was chosen at random."""
    joints: list[Joint]
    points: SurfaceSamples | None
    """The samples that the option `points` asks for."""
    info: Rendered

    def __missing__(self, key: str) -> NDArray[Any]:
        if isinstance(key, str) and key.replace("_", "-") in self:
            return self[key.replace("_", "-")]
        raise KeyError(f"{key!r}; the frames have {', '.join(self)}. Ask for further layers with layers=[...]")

    def __repr__(self) -> str:
        return "<maquette.Frames " + ", ".join(f"{name} {array.shape}" for name, array in self.items()) + ">"

    def _repr_png_(self) -> bytes:
        return png(sheet({name: self[name] for name in self.layers}))


def frames_from(arrays: dict[str, Any], rendered: str) -> Frames:
    frames, told = Frames(arrays["layers"] + arrays["others"]), json.loads(arrays["json"])
    frames.layers, frames.variants, frames.lights = (
        [name for name, _ in arrays["layers"]],
        told["variants"],
        told["lights"],
    )
    frames.joints = [record(Joint, joint) for joint in told["joints"]]
    frames.points, frames.info = arrays["points"] and SurfaceSamples(*arrays["points"]), rendered_from(rendered)
    return frames
