"""Turns a dataset of models into one of views."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, Dataset

from maquette import _native
from maquette._error import invalid
from maquette._isolation import IsolatedRenderer, Order
from maquette._options import Option, spell
from maquette._renderer import default_jobs
from maquette._sources import StrPath
from maquette.ray._gpu import adapter_for
from maquette.ray._rows import jobs_of, schema_for, views_of

_STILL_FORMATS = ("png", "jpg", "jpeg", "webp", "exr")


class RenderViews:
    """An actor, which keeps its renderer from batch to batch. Ray shows its name in progress bars."""

    def __init__(self, options: dict[str, Any], folder: str | None, jobs: int | None, time_limit: float) -> None:
        assigned = None if "adapter" in options else adapter_for(ray.get_gpu_ids())
        order = Order({"adapter": assigned, **options}, jobs or default_jobs(), needs_gpu=assigned is not None)
        self._renderer = IsolatedRenderer(order, time_limit)
        self._folder, self._schema = folder, schema_for(options["layers"] + ["points"] * ("points" in options))

    def __call__(self, models: pa.Table) -> Iterator[pa.Table]:
        jobs = jobs_of(models, self._folder)
        # The rows keep their order, since Ray takes a task that it runs again to give the same blocks.
        for index, outcome in enumerate(self._renderer.render(jobs)):
            yield views_of(jobs[index].name, outcome, models.slice(index, 1), self._schema)


def _checked(options: Mapping[str, Option]) -> dict[str, Any]:
    """The options as plain words, so that they pickle, and with their layers listed."""
    words = spell("render", options)
    _native.validate_render_options(words)
    given = [name for name, value in options.items() if value is not None]
    plain: dict[str, Any] = {
        name: all_ if len(all_) != 1 else all_[0] for name, (_, all_) in zip(given, words, strict=True)
    }
    layers = ",".join(dict(words).get("layers") or ["color"])
    plain["layers"] = list(dict.fromkeys(layers.lower().split(",")))
    if plain.get("format", "png") not in _STILL_FORMATS:
        raise invalid(f"a view is a still picture, so its format is one of {', '.join(_STILL_FORMATS)}")
    if "layout" in plain or "name" in plain:
        raise invalid("a dataset of views takes no layout, and its models' names come from their rows")
    return plain


def render(
    models: Dataset,
    *,
    folder: StrPath | None = None,
    actors: int | None = None,
    num_gpus: float | None = None,
    jobs: int | None = None,
    batch_size: int = 32,
    time_limit: float = 300,
    ray_remote_args: Mapping[str, Any] | None = None,
    **options: Option,
) -> Dataset:
    """A dataset with a row for each view of each model, drawn with the options of `maquette render`.

    `models` has a column `path`, which every machine must be able to read, or `bytes`. A model that cannot be drawn,
    crashes the renderer or takes more than `time_limit` seconds becomes one row with an `error`.

    A model's name, on which its keys and its random draws depend, is its column `name`, or else its path. With
    `folder`, paths are relative to that, and so are names, as in a folder run.

    By default there is an actor for each GPU of the cluster, or with no GPUs for each machine. Each reserves
    `num_gpus`, takes `batch_size` models at a time, and works on `jobs` of them at once. `ray_remote_args` are passed
    to `map_batches`.
    """
    checked = _checked({"rest_if_static": True, **options})
    if not all(number is None or number > 0 for number in (actors, jobs, batch_size, time_limit)):
        raise invalid("actors, jobs, batch_size and time_limit must be above 0")
    if num_gpus is not None and not 0 <= num_gpus <= 1:
        raise invalid("an actor draws with one GPU, so num_gpus must be from 0 to 1")
    if not ray.is_initialized():
        ray.init()
    gpus = ray.cluster_resources().get("GPU", 0)
    num_gpus = min(gpus, 1) if num_gpus is None else num_gpus
    machines = sum(node["Alive"] and "CPU" in node["Resources"] for node in ray.nodes())
    actors = actors or max(int(gpus / num_gpus) if num_gpus else machines, 1)
    # A list of paths is small enough to be one block, which only one actor would get.
    return models.repartition(target_num_rows_per_block=batch_size).map_batches(
        RenderViews,
        fn_constructor_args=(checked, folder and os.path.abspath(folder), jobs, time_limit),
        batch_size=batch_size,
        batch_format="pyarrow",
        compute=ActorPoolStrategy(size=actors),
        num_gpus=num_gpus,
        **(ray_remote_args or {}),
    )
