"""Draws models."""

from __future__ import annotations

import json
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from maquette import _native
from maquette._command import quieten_drivers
from maquette._error import Error, invalid, record
from maquette._frames import Frames, Rendered, frames_from, rendered_from
from maquette._model import Model, load
from maquette._options import Option, Words, spell, split
from maquette._pose import Pose
from maquette._sources import Source, StrPath

if TYPE_CHECKING:
    from typing_extensions import Self

Subject: TypeAlias = Pose | Model | Source
Progress: TypeAlias = Callable[[int, int], object]
"""Is told how many frames are done, and how many there are. An exception that it raises cancels the job."""

_Subject = TypeVar("_Subject", bound=Subject)


@dataclass(frozen=True)
class Adapter:
    """The GPU or software rasteriser that a renderer draws with."""

    name: str
    backend: str
    is_software: bool


@dataclass(frozen=True)
class Picked:
    """The surface at a pixel, as `maquette pick` gives it. `node` is the node's index in the model's file."""

    node: int
    node_name: str | None
    mesh: int | None
    mesh_name: str | None
    primitive: int
    material: int | None
    material_name: str | None
    instance: int
    triangle: int | None
    position: list[float]
    normal: list[float]


def listener_for(progress: Progress | None) -> Callable[[str], object] | None:
    return progress and (lambda message: progress(*json.loads(message)[:2]))


def drawable(model: Model) -> Model:
    if not model._has_pixels and model.images:
        raise invalid("the model was loaded with decode_images=False, so it cannot be drawn")
    return model


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    return min(max(cores, 2), 16)


def _job(subject: Subject, options: Mapping[str, Option]) -> tuple[Pose, Words]:
    """The pose to draw, which is loaded if need be, and the options with the pose's clip and time."""
    for name in split("gpu", options)[0]:
        raise invalid(f"{name} is an option of the renderer, as in Renderer({name}=...)")
    loading, drawing = split("load", options)
    if not isinstance(subject, Pose | Model):
        subject = load(subject, files=None, name=None, decode_images=True, **loading)
    elif loading:
        raise invalid(f"{next(iter(loading))} is an option of loading, and the model is loaded already")
    pose = subject.pose() if isinstance(subject, Model) else subject
    drawable(pose.model)
    if drawing.get("name") is None:
        drawing["name"] = pose.model.name
    if pose._moment is not None:
        clip, time = pose._moment
        if drawing.get("clip") is not None or drawing.get("clip_name") is not None:
            raise invalid("the pose is of a clip already; pass the model to choose another")
        drawing["clip"] = clip
        if drawing.get("time") is None and drawing.get("animate") in (None, False, "off"):
            drawing["time"] = time
    return pose, spell("render", drawing)


class Renderer:
    """Draws models with one adapter: by default the best GPU, or else a software rasteriser.

    `backend` is "vulkan", "gl", "dx12" or "metal". `adapter` is an index, a part of a name, or "pci:" and an address.

    The device is opened by the first job, so a renderer may be made before a loader's workers start. Threads may share
    it. It keeps only the last model of each thread on the device, so drawing that again needs no upload.
    """

    def __init__(self, *, backend: str | None = None, adapter: int | str | None = None) -> None:
        quieten_drivers()
        self._options: dict[str, Any] = {"backend": backend, "adapter": adapter}
        self.close()

    def close(self) -> None:
        """Frees the device. A later job opens it again."""
        self._native = _native.Renderer(spell("gpu", self._options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self._options

    def __setstate__(self, options: dict[str, Any]) -> None:
        Renderer.__init__(self, **options)

    @property
    def adapter(self) -> Adapter:
        return Adapter(*self._native.adapter())

    def render(self, subject: Subject, *, progress: Progress | None = None, **options: Option) -> Frames:
        """Draws a pose, a model or a model's file into arrays, with the options of `maquette render`."""
        pose, words = _job(subject, options)
        frames = frames_from(*self._native.render(pose._native, words, listener_for(progress)))
        if not isinstance(subject, Pose | Model):
            frames.info.findings[:0] = pose.model.findings
        return frames

    def save(
        self, subject: Subject, output: StrPath, *, progress: Progress | None = None, **options: Option
    ) -> Rendered:
        """Writes the picture, the movie or the dataset that `maquette render -o OUTPUT` would."""
        pose, words = _job(subject, options)
        told = self._native.save(pose.model._native, pose._native, output, words, listener_for(progress))
        rendered = rendered_from(told)
        if not isinstance(subject, Pose | Model):
            rendered.findings[:0] = pose.model.findings
        return rendered

    def pick(self, subject: Subject, pixel: Sequence[int], **options: Option) -> Picked | None:
        """What the first frame shows at the pixel (x, y), counted from the top left, or None for the background."""
        if len(pixel) != 2 or not all(0 <= along < 65536 for along in pixel):
            raise invalid(f"{tuple(pixel)} is not a pixel (x, y) of the picture")
        pose, words = _job(subject, options)
        told = json.loads(self._native.pick(pose._native, pixel, words))
        return None if told is None else record(Picked, told)

    def render_many(
        self,
        subjects: Iterable[_Subject],
        *,
        jobs: int | None = None,
        on_error: Callable[[_Subject, Error], object] | None = None,
        **options: Option,
    ) -> Iterator[tuple[_Subject, Frames]]:
        """Yields each subject with its frames, in order, while threads load and draw the next `jobs` of them.

        A model that fails raises its `Error`. With `on_error`, it is passed to that and skipped. As in a folder run, a
        model without animation stays at rest if the options choose a clip.
        """
        if isinstance(subjects, str | bytes | os.PathLike):
            raise TypeError("expected many models; for one, call render")
        if jobs is not None and jobs < 1:
            raise invalid("the number of jobs must be 1 or more")
        options = {"rest_if_static": True, **options}
        _native.validate_render_options(spell("render", options))
        return self._in_order(iter(subjects), jobs or default_jobs(), on_error, options)

    def _in_order(
        self,
        subjects: Iterator[_Subject],
        jobs: int,
        on_error: Callable[[_Subject, Error], object] | None,
        options: Mapping[str, Option],
    ) -> Iterator[tuple[_Subject, Frames]]:
        # Opening the device here keeps its failure from being blamed on each model.
        self._native.adapter()
        abandoned, threads = threading.Event(), ThreadPoolExecutor(jobs, "maquette")
        pending: deque[tuple[_Subject, Future[Frames]]] = deque()

        def stop_if_abandoned(done: int, total: int) -> None:
            if abandoned.is_set():
                raise CancelledError

        def start(count: int) -> None:
            for subject in islice(subjects, count):
                pending.append((subject, threads.submit(self.render, subject, progress=stop_if_abandoned, **options)))

        try:
            # With one more than there are threads, none is idle while the oldest is waited for.
            start(jobs + 1)
            while pending:
                subject, future = pending.popleft()
                error = future.exception()
                start(1)
                if on_error and isinstance(error, Error):
                    on_error(subject, error)
                else:
                    yield subject, future.result()
        finally:
            abandoned.set()
            threads.shutdown(wait=False, cancel_futures=True)
