"""A loaded model."""

from __future__ import annotations

import json
import numbers
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from maquette import _native
from maquette._error import Error, Finding, findings_from, invalid
from maquette._options import Option, spell
from maquette._pose import Pose
from maquette._sources import Bytes, Source, StrPath, name_of, native_source
from maquette._tables import Clip, Image, Material, Mesh, Node, Skin, material_from, mesh_from, skin_from


class Model:
    """A checked, read-only model, from `load`, `from_arrays` or `from_trimesh`. Threads may share it."""

    def __init__(self, native: _native.Model, name: str | None = None, has_pixels: bool = True) -> None:
        self._native, self._has_pixels = native, has_pixels
        self.name = name
        """The name of its file, if it has one."""

    def __repr__(self) -> str:
        counts = ", ".join(
            f"{len(getattr(self, table))} {table}" for table in ("nodes", "meshes", "materials", "clips")
        )
        return f"<maquette.Model {self.name or 'in memory'}: {counts}>"

    def __reduce__(self) -> tuple[Callable[..., Model], tuple[bytes, str | None, bool]]:
        return _unpickle, (self.to_bytes("maq"), self.name, self._has_pixels)

    @cached_property
    def nodes(self) -> list[Node]:
        return [Node(**told) for told in self._native.nodes()]

    @cached_property
    def meshes(self) -> list[Mesh]:
        return [mesh_from(self._native, index, told) for index, told in enumerate(self._native.meshes())]

    @cached_property
    def materials(self) -> list[Material]:
        return [material_from(told) for told in self._native.materials()]

    @cached_property
    def images(self) -> list[Image]:
        return [Image(self._native, index, told) for index, told in enumerate(self._native.images())]

    @cached_property
    def skins(self) -> list[Skin]:
        return [skin_from(told) for told in self._native.skins()]

    @cached_property
    def clips(self) -> list[Clip]:
        return [Clip(self._native, index, told) for index, told in enumerate(self._native.clips())]

    @cached_property
    def findings(self) -> list[Finding]:
        """The flaws that were found and worked around while it was loaded."""
        return findings_from(json.loads(self._native.findings()))

    @property
    def origin(self) -> NDArray[np.float64]:
        """What is added to the root nodes' translations. It is zero unless the model lies far from the origin."""
        return np.array(self._native.origin())

    def node_index(self, node: int | str) -> int:
        """The index in `nodes` of a node that is given by its index or its name."""
        if not isinstance(node, str):
            return _checked_index("node", node, len(self.nodes))
        for index, candidate in enumerate(self.nodes):
            if candidate.name == node:
                return index
        names = [repr(candidate.name) for candidate in self.nodes if candidate.name]
        listed = ", ".join(names[:20]) + (f", and {len(names) - 20} more" if len(names) > 20 else "")
        raise invalid(f"no node is called {node!r}; " + (f"there are {listed}" if names else "none has a name"))

    def clip_index(self, clip: int | str) -> int:
        """The index in `clips` of a clip that is given by its index or its name. "Run" also finds "Armature|Run"."""
        return self._native.find_clip(clip) if isinstance(clip, str) else _checked_index("clip", clip, len(self.clips))

    def pose(self, clip: int | str | None = None, time: float | None = None) -> Pose:
        """The rest pose, or the pose at `time` seconds of a clip.

        The time is clamped to the clip, and by default is its start. With no clip, it is in the first that has motion.
        """
        pose = Pose(self, _native.Pose(self._native))
        if clip is not None or time is not None:
            pose.sample(self._native.find_clip(None) if clip is None else clip, time)
        return pose

    def describe(self, *, channels: bool = False) -> dict[str, Any]:
        """What `maquette info --json` prints."""
        description: dict[str, Any] = json.loads(self._native.describe(channels))
        return description

    def diagnose(self) -> list[Finding]:
        """What is valid but looks wrong. `check` also holds a file to its specification."""
        return findings_from(json.loads(self._native.diagnose()))

    @cached_property
    def humanoid(self) -> dict[str, int] | None:
        """The node of each human bone, by its name in VRM such as leftUpperArm, or None if the model is no humanoid."""
        bones = _native.humanoid(self._native)
        return None if bones is None else dict(bones)

    def bone_map(self, motion: Model) -> dict[str, Any]:
        """Which bone of `motion` drives which of this model's, as `maquette bones` prints it."""
        pairs: dict[str, Any] = json.loads(_native.bone_map(motion._native, self._native))
        return pairs

    def with_clips_of(self, motion: Model, *, bone_map: Mapping[str, Any] | None = None) -> Model:
        """A copy with the clips of `motion` added, retargeted to this model's skeleton."""
        label = os.path.splitext(motion.name or "motion")[0]
        text = None if bone_map is None else json.dumps(dict(bone_map))
        return Model(_native.with_clips_of(self._native, motion._native, label, text), self.name, self._has_pixels)

    def edited(self, **options: Option) -> Model:
        """A copy with the changes that these options of `convert` make, such as `weld=True` or `normals=60`."""
        for name in _WHILE_WRITING.intersection(name for name, value in options.items() if value):
            raise invalid(f"{name} applies as a file is written; pass it to save or to_bytes")
        return Model(self._native.edited(spell("convert", options)), self.name, self._has_pixels)

    def save(self, path: StrPath, **options: Option) -> list[Finding]:
        """Writes the format that `path` ends in, with the options of `convert`, and returns what had to change.

        It never replaces a file that the model was loaded from.
        """
        return findings_from(json.loads(self._native.save(path, spell("convert", options))))

    def to_bytes(self, to: Literal["glb", "maq", "usdz"] = "glb", **options: Option) -> bytes:
        """The file that `save` would write."""
        return self._native.encode(spell("convert", {**options, "to": to}))


_WHILE_WRITING = {"quantize", "meshopt", "max_texture_size", "compress_textures", "to"}


def _checked_index(kind: str, index: int, count: int) -> int:
    if not isinstance(index, numbers.Integral):
        raise TypeError(f"a {kind} is given by its index or its name, and not by {type(index).__name__}")
    if not 0 <= index < count:
        raise invalid(f"there is no {kind} {index}; the model has {count}")
    return int(index)


def _unpickle(cooked: bytes, name: str | None, has_pixels: bool) -> Model:
    return load(cooked, name=name, decode_images=has_pixels)


def load(
    source: Source,
    *,
    files: Mapping[str, Bytes] | None = None,
    name: str | None = None,
    decode_images: bool = True,
    **options: Option,
) -> Model:
    """Loads a model in any format from a path, bytes or a binary file object, or raises `Error`.

    A model in memory finds its buffers and textures in `files`, by their paths. `name` stands in for the name of its
    file, and decides the format where the bytes cannot. With `decode_images=False` loading is faster, but the model
    cannot be drawn. The options are `root`, `textures`, `entry` and `limit`.
    """
    path = name_of(source)
    try:
        native = _native.load(native_source(source, files), name or path or "", spell("load", options), decode_images)
    except Error as error:
        if error.file or error.code == "INVALID_OPTIONS" or not (file := name or path):
            raise
        raise Error(f"{file}: {error}", error.code, file, error.place, error.message) from None
    return Model(native, name or (path and os.path.basename(path)), decode_images)
