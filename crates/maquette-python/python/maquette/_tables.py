"""The parts of a model. They refer to each other by their indices in the lists of `Model`.

An array that the model stores in the form asked for is a read-only view of the model's memory, which it keeps alive.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from maquette import _native

Floats: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True)
class Node:
    """A node with its rest transform, relative to its parent, which comes before it. A rotation is (x, y, z, w)."""

    name: str | None
    file_index: int | None
    """Its index in the model's file, by which `Picked` and `FrameObject` name it."""
    parent: int | None
    mesh: int | None
    skin: int | None
    translation: tuple[float, float, float]
    rotation: tuple[float, float, float, float]
    scale: tuple[float, float, float]


class Primitive:
    """Vertices with one material, in the space of their mesh. Several primitives may share their vertices."""

    def __init__(self, model: _native.Model, place: tuple[int, int], told: dict[str, Any]) -> None:
        self._model, self._place = model, place
        self._vertices: dict[str, _native.Stream] = told["vertices"]
        self._indices: _native.Stream | None = told["indices"]
        self._targets: list[dict[str, _native.Stream]] = told["targets"]
        self.topology: str = told["topology"]
        """One of points, lines, line_loop, line_strip, triangles, triangle_strip and triangle_fan."""
        self.material: int | None = told["material"]

    def __repr__(self) -> str:
        return f"<Primitive of {self.topology} with {', '.join(self._vertices)}>"

    @property
    def attributes(self) -> dict[str, NDArray[Any]]:
        """A view of each attribute by its glTF name, such as JOINTS_0, in the type that the file has."""
        return {name: stream.stored() for name, stream in self._vertices.items()}

    def floats(self, attribute: str) -> Floats | None:
        """An attribute as floats, with normalised integers scaled, or None if the primitive lacks it."""
        return self._vertices[attribute].floats() if attribute in self._vertices else None

    @property
    def positions(self) -> Floats:
        """(N, 3)."""
        positions = self.floats("POSITION")
        return np.zeros((0, 3), np.float32) if positions is None else positions

    @property
    def normals(self) -> Floats | None:
        """(N, 3)."""
        return self.floats("NORMAL")

    @property
    def uvs(self) -> Floats | None:
        """(N, 2), with (0, 0) at the top left of an image."""
        return self.floats("TEXCOORD_0")

    @property
    def colors(self) -> Floats | None:
        """(N, 3) or (N, 4), linear."""
        return self.floats("COLOR_0")

    @property
    def indices(self) -> NDArray[np.unsignedinteger[Any]] | None:
        """A view of the stored indices, whose meaning depends on `topology`."""
        return None if self._indices is None else self._indices.stored()[:, 0]

    @property
    def triangles(self) -> NDArray[np.uint32]:
        """(M, 3) vertex indices, whatever the topology. Points and lines have none."""
        if self.topology == "triangles" and (indices := self.indices) is not None and indices.dtype == np.uint32:
            return indices[: len(indices) // 3 * 3].reshape(-1, 3).view(np.uint32)
        return self._model.triangles(*self._place)

    @property
    def targets(self) -> list[dict[str, Floats]]:
        """For each morph target, the deltas of the attributes that it changes."""
        return [{name: stream.floats() for name, stream in target.items()} for target in self._targets]


@dataclass(frozen=True)
class Mesh:
    name: str | None
    primitives: list[Primitive]
    target_names: list[str | None]
    """The names of its morph targets."""


@dataclass(frozen=True, eq=False)
class Texture:
    """How a material uses an image. `uv_transform` is (2, 3), and multiplies (u, v, 1)."""

    image: int
    uv_set: int
    uv_transform: Floats
    wrap: tuple[str, str]


@dataclass(frozen=True, eq=False)
class Material:
    """A glTF material. `factors` has every factor, such as base_color and roughness, and its colours are linear."""

    name: str | None
    shading: Literal["metallic_roughness", "specular_glossiness", "unlit"]
    alpha_mode: Literal["opaque", "mask", "blend"]
    double_sided: bool
    factors: dict[str, float | tuple[float, ...]] = field(repr=False)
    textures: dict[str, Texture]


class Image:
    def __init__(self, model: _native.Model, index: int, told: dict[str, Any]) -> None:
        self._model, self._index = model, index
        self.name: str | None = told["name"]
        self.path: str | None = told["path"]
        """The path that the model's file gives it."""
        self.encoded: NDArray[np.uint8] | None = told["encoded"]
        """The bytes of its PNG, JPEG or other file."""

    def __repr__(self) -> str:
        return f"<Image {self.name or self.path or self._index}>"

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """(height, width, 4) RGBA, from the top left. It raises `Error` if the image is missing or damaged."""
        return self._model.pixels(self._index)


@dataclass(frozen=True, eq=False)
class Skin:
    """A skeleton: the node of each joint, and (J, 4, 4) matrices from the mesh's space to each joint's."""

    name: str | None
    joints: NDArray[np.uint32]
    inverse_binds: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Channel:
    """The keys of one property, such as the rotation of item `index` of the table "nodes".

    `values` has a row for each of `times`. With cubic_spline it has three: in-tangent, value and out-tangent.
    """

    table: Literal["nodes", "materials", "lights", "cameras"]
    index: int
    property: str
    interpolation: Literal["step", "linear", "cubic_spline"]
    times: Floats = field(repr=False)
    values: Floats = field(repr=False)


class Clip:
    def __init__(self, model: _native.Model, index: int, told: dict[str, Any]) -> None:
        self._model, self._index = model, index
        self.name: str | None = told["name"]
        self.start: float = told["start"]
        self.end: float = told["end"]
        self.markers: list[tuple[str, float]] = told["markers"]
        """The name and the time of each marker."""

    def __repr__(self) -> str:
        return f"<Clip {self.name or self._index}, from {self.start:g} to {self.end:g} s>"

    @cached_property
    def channels(self) -> list[Channel]:
        return [_channel(told) for told in self._model.channels(self._index)]


def _channel(told: dict[str, Any]) -> Channel:
    times, values = told["times"].floats()[:, 0], told["values"].floats()
    rows = len(times) * (3 if told["interpolation"] == "cubic_spline" else 1)
    return Channel(**{**told, "times": times, "values": values.reshape(rows, -1) if rows else values})


def mesh_from(model: _native.Model, index: int, told: dict[str, Any]) -> Mesh:
    primitives = [Primitive(model, (index, place), primitive) for place, primitive in enumerate(told["primitives"])]
    return Mesh(told["name"], primitives, told["target_names"])


def material_from(told: dict[str, Any]) -> Material:
    factors = {name: values[0] if len(values) == 1 else tuple(values) for name, values in told["factors"].items()}
    textures = {slot: Texture(**texture) for slot, texture in told["textures"].items()}
    return Material(**{**told, "factors": factors, "textures": textures})


def skin_from(told: dict[str, Any]) -> Skin:
    count = len(told["joints"])
    if told["inverse_binds"] is None:
        matrices = np.broadcast_to(np.eye(4, dtype=np.float32), (count, 4, 4))
    else:
        matrices = told["inverse_binds"].floats()[:count].reshape(-1, 4, 4).transpose(0, 2, 1)
    return Skin(told["name"], told["joints"], matrices)
