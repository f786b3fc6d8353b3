"""Plays and blends clips."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from maquette import _native
from maquette._error import invalid
from maquette._model import Model
from maquette._pose import Pose

Repeat = Literal["loop", "once", "ping_pong"]
Blend = Literal["replace", "additive", "additive_from_rest"]


def _finite(name: str, number: float) -> float:
    if not math.isfinite(number):
        raise invalid(f"{name} must be a finite number")
    return number


@dataclass(eq=False)
class Action:
    """The playback of one clip, from `Mixer.add`. Its fields may be changed between any two updates."""

    _mixer: _native.Mixer = field(repr=False)
    _index: int = field(repr=False)
    weight: float
    speed: float
    repeat: Repeat
    layer: int
    """Higher layers are applied on top of lower ones."""
    blend: Blend
    in_step: bool = False
    """Keeps its phase equal to that of the other such actions of its layer."""
    paused: bool = False

    def _configure(self) -> None:
        _finite("an action's weight", self.weight)
        _finite("an action's speed", self.speed)
        if not 0 <= self.layer <= 255:
            raise invalid("an action's layer must be from 0 to 255")
        self._mixer.configure(self._index, self)

    def _command(self, command: str, seconds: float = 0) -> None:
        self._configure()
        self._mixer.command(self._index, command, _finite("the seconds", seconds))

    def play(self) -> None:
        """Starts it from its beginning, at its full weight."""
        self._command("play")

    def stop(self) -> None:
        self._command("fade_out")

    def seek(self, seconds: float) -> None:
        self._command("seek", seconds)

    def fade_in(self, seconds: float) -> None:
        self._command("fade_in", seconds)

    def fade_out(self, seconds: float) -> None:
        self._command("fade_out", seconds)

    def crossfade(self, seconds: float, *, in_step: bool = False) -> None:
        """Fades it in and the others of its layer out. With `in_step`, it starts at their phase, so feet keep time."""
        self._command("crossfade_in_step" if in_step else "crossfade", seconds)

    @property
    def time(self) -> float:
        return self._mixer.state(self._index)[0]

    @property
    def phase(self) -> float:
        """The time as a share of the clip, from 0 to 1."""
        return self._mixer.state(self._index)[1]

    @property
    def current_weight(self) -> float:
        """The weight with its fade."""
        return self._mixer.state(self._index)[2]

    @property
    def is_playing(self) -> bool:
        return self._mixer.state(self._index)[3]

    @property
    def is_finished(self) -> bool:
        return self._mixer.state(self._index)[4]


class Mixer:
    """Plays and blends the clips of one model. It needs no adapter."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._native = _native.Mixer(model.pose()._native)
        self._actions: list[Action] = []

    def add(
        self,
        clip: int | str,
        *,
        weight: float = 1,
        speed: float = 1,
        repeat: Repeat = "loop",
        layer: int = 0,
        blend: Blend = "replace",
        mask: int | str | Mapping[int | str, float] | None = None,
    ) -> Action:
        """An action that is stopped until it is played or faded in.

        `mask` limits it to the subtree of a node, or gives each of several subtrees a weight, with parents first.
        """
        weights = {} if mask is None else mask if isinstance(mask, Mapping) else {mask: 1.0}
        subtrees = [(self.model.node_index(node), _finite("a mask's weight", share)) for node, share in weights.items()]
        index = self._native.add(self.model.clip_index(clip), subtrees)
        action = Action(self._native, index, weight, speed, repeat, layer, blend)
        action._configure()
        self._actions.append(action)
        return action

    def update(self, seconds: float) -> Pose:
        """Advances every action, and returns the new pose."""
        for action in self._actions:
            action._configure()
        return Pose(self.model, self._native.update(_finite("the seconds", seconds)), is_edited=True)

    def set_root_motion(self, node: int | str | None, *, turn: bool = False) -> None:
        """Takes this node's travel along X and Z out of the poses, and with `turn` its rotation about +Y too."""
        self._native.set_root_motion(None if node is None else self.model.node_index(node), turn)

    @property
    def root_step(self) -> tuple[list[float], float]:
        """The translation and the radians of turn that the last update took out."""
        return self._native.root_step()

    @property
    def events(self) -> list[tuple[Literal["finished", "looped"], Action]]:
        """What happened to the actions in the last update."""
        by_index = {action._index: action for action in self._actions}
        return [(kind, by_index[index]) for kind, index in self._native.events()]

    @property
    def markers(self) -> list[tuple[str, Action]]:
        """The name of each marker that the last update passed, with its action."""
        by_index = {action._index: action for action in self._actions}
        return [(name, by_index[index]) for name, index in self._native.markers()]
