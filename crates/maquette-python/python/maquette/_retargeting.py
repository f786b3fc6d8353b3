"""Plays the poses of one model on another."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from maquette import _native
from maquette._model import Model
from maquette._pose import Pose


class Retargeting:
    """Plays poses of `motion` on `character` without copying any keys. It raises `Error` if they match too poorly.

    It remembers where the character's feet stand, so give it the frames of one character in order.
    """

    def __init__(self, motion: Model, character: Model, *, bone_map: Mapping[str, Any] | None = None) -> None:
        self.motion, self.character = motion, character
        text = None if bone_map is None else json.dumps(dict(bone_map))
        self._native = _native.Retargeting(motion._native, character._native, text)

    def apply(self, pose: Pose) -> Pose:
        """The character's pose for a pose of the motion."""
        return Pose(self.character, self._native.apply(pose._native), is_edited=True)

    def reset(self) -> None:
        """Forgets where the feet stood. Call it after a jump in time."""
        self._native.reset()
