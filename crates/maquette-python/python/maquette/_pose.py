"""A model in one pose."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maquette import _native
from maquette._error import invalid, record
from maquette._tables import Floats

if TYPE_CHECKING:
    from maquette._model import Model


@dataclass(frozen=True)
class Hit:
    """Where a ray meets a pose. `node` and `mesh` are indices in the model's lists."""

    node: int
    mesh: int
    primitive: int
    instance: int
    triangle: int
    distance: float
    position: list[float]
    normal: list[float]
    barycentric: list[float]


class SurfaceSamples(NamedTuple):
    """(N, 3) world-space points of a surface, with their unit normals and their unlit sRGB colours."""

    positions: Floats
    normals: Floats
    colors: NDArray[np.uint8]


def _vector(name: str, value: ArrayLike, length: int) -> list[float]:
    vector = np.asarray(value, np.float64)
    if vector.shape != (length,) or not np.isfinite(vector).all():
        raise invalid(f"{name} must be {length} finite numbers")
    return [float(number) for number in vector]


class Pose:
    """The transforms, morph weights and visibility of a model's nodes, from `Model.pose` or `Mixer.update`.

    A node is given by its index in `model.nodes` or by its name.
    """

    def __init__(self, model: Model, native: _native.Pose, is_edited: bool = False) -> None:
        self.model = model
        self._native = native
        # While a pose is only one moment of one clip, jobs are told so, and treat it as the command line does.
        self._moment: tuple[int, float] | None = None
        self._is_edited = is_edited

    def __repr__(self) -> str:
        moment = "at {1:g} s of clip {0}".format(*self._moment) if self._moment else "at rest"
        return f"<maquette.Pose of {self.model.name or 'a model'}, {'edited' if self._is_edited else moment}>"

    def copy(self) -> Pose:
        copy = Pose(self.model, self._native.copy(), self._is_edited)
        copy._moment = self._moment
        return copy

    __copy__ = copy

    def _edit(self) -> _native.Pose:
        self._moment, self._is_edited = None, True
        return self._native

    def sample(self, clip: int | str, time: float | None = None) -> None:
        """Sets what `clip` animates to its value at `time` seconds, or at its start. All else stays as it is."""
        index = self.model.clip_index(clip)
        start, end = self.model.clips[index].start, self.model.clips[index].end
        if time is not None and math.isnan(time):
            raise invalid("the time must be a number of seconds")
        time = start if time is None else min(max(float(time), start), end)
        self._is_edited |= self._moment is not None and self._moment[0] != index
        self._moment = None if self._is_edited else (index, time)
        self._native.sample(index, time)

    def triangles(self, *, dtype: type[np.floating[Any]] = np.float32) -> tuple[NDArray[Any], NDArray[np.uint32]]:
        """The (N, 3) world-space vertices and the (M, 3) faces of every instance, skinned and morphed.

        Faces are counter-clockwise from the front. A model that lies far from the origin needs `dtype=np.float64`.
        """
        vertices, faces = self._native.triangles()
        origin = self.model.origin
        return (vertices + origin if origin.any() else vertices).astype(dtype, copy=False), faces

    def surface_samples(self, count: int, *, seed: int = 0) -> SurfaceSamples:
        """`count` random points of the surface, evenly spread by area. It needs no adapter."""
        if not (0 <= count <= 10_000_000 and 0 <= seed < 2**64):
            raise invalid("the count must be from 0 to 10000000, and the seed a whole number of 64 bits")
        return SurfaceSamples(*self._native.surface_samples(count, seed))

    def bounds(self) -> NDArray[np.float64] | None:
        """The (2, 3) lowest and highest corners of what is shown, or None if nothing is."""
        corners = self._native.bounds()
        return None if corners is None else np.array(corners) + self.model.origin

    def world_matrices(self) -> NDArray[np.float64]:
        """(nodes, 4, 4), from each node's space to the world. Those of a skin's joints are at `skin.joints`."""
        matrices = self._native.worlds().astype(np.float64)
        matrices[:, :3, 3] += self.model.origin
        return matrices

    def joint_matrices(self, node: int | str) -> Floats:
        """(joints, 4, 4), which skin the mesh of `node` into the world, without the model's `origin`."""
        return self._native.joint_matrices(self.model.node_index(node))

    def transform(self, node: int | str) -> tuple[list[float], list[float], list[float]]:
        """The translation, the rotation as (x, y, z, w) and the scale of a node, relative to its parent."""
        return self._native.transform(self.model.node_index(node))

    def set_transform(
        self,
        node: int | str,
        *,
        translation: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
    ) -> None:
        """Replaces the given parts of a node's transform."""
        index, (old_translation, old_rotation, old_scale) = self.model.node_index(node), self.transform(node)
        translation = _vector("a translation", old_translation if translation is None else translation, 3)
        rotation = _vector("a rotation", old_rotation if rotation is None else rotation, 4)
        scale = _vector("a scale", old_scale if scale is None else scale, 3)
        if not any(rotation):
            raise invalid("a rotation is a quaternion (x, y, z, w), which cannot be zero")
        self._edit().set_transform(index, translation, rotation, scale)

    def reach(
        self, joints: Sequence[int | str], target: ArrayLike, *, pole: ArrayLike | None = None, weight: float = 1
    ) -> float:
        """Two-bone IK. It bends a limb so that its end is at a world-space point, and returns the distance that is left.

        `joints` are the limb's root, middle and end, such as a hip, a knee and an ankle. The middle bends towards `pole`.
        """
        if len(joints) != 3:
            raise invalid("a limb has three joints: its root, its middle and its end")
        nodes, goal = [self.model.node_index(joint) for joint in joints], self._point("the target", target)
        return self._edit().reach(nodes, goal, None if pole is None else self._point("the pole", pole), weight)

    def look_at(
        self,
        joint: int | str,
        target: ArrayLike,
        *,
        forward: ArrayLike | None = None,
        max_degrees: float = 180,
        weight: float = 1,
    ) -> None:
        """Turns a joint towards a world-space point. `forward` is in its own space, and by default faces front at rest."""
        node, axis = self.model.node_index(joint), None if forward is None else _vector("the forward axis", forward, 3)
        self._edit().look_at(node, self._point("the target", target), axis, math.radians(max_degrees), weight)

    def _point(self, name: str, point: ArrayLike) -> list[float]:
        return _vector(name, _vector(name, point, 3) - self.model.origin, 3)

    def morph_weights(self, node: int | str) -> Floats:
        return self._native.morph_weights(self.model.node_index(node))

    def set_morph_weights(self, node: int | str, weights: ArrayLike) -> None:
        """Sets the weight of every morph target of a node's mesh."""
        weights = _vector("the weights", weights, len(self.morph_weights(node)))
        self._edit().set_morph_weights(self.model.node_index(node), weights)

    def set_hidden(self, node: int | str, hidden: bool = True) -> None:
        """Hides or shows a node, with all below it."""
        index = self.model.node_index(node)
        self._edit().set_hidden(index, hidden)

    def pick(self, origin: ArrayLike, direction: ArrayLike) -> Hit | None:
        """The nearest front face that a world-space ray meets. It needs no adapter, and ignores alpha."""
        offset = self.model.origin
        start, direction = np.array(_vector("the origin", origin, 3)) - offset, _vector("the direction", direction, 3)
        if not any(direction):
            raise invalid("a direction cannot be zero")
        hit = self._native.pick(start.tolist(), direction)
        return None if hit is None else record(Hit, hit, position=(hit["position"] + offset).tolist())
