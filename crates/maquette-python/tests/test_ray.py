"""`maquette.ray`, on a local Ray."""

from local_ray import local_ray  # isort: skip

import io
import json
import os
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import models
import numpy as np
import psutil
import pyarrow.parquet
import pytest
import ray
import webdataset
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from test_manual import examples

import maquette
import maquette.ray


@pytest.fixture(scope="module")
def cluster() -> Iterator[None]:
    with local_ray(num_cpus=4, num_gpus=0):
        assert {node["NodeManagerAddress"] for node in ray.nodes()} == {"127.0.0.1"}
        yield


def drawing_children() -> list[psutil.Process]:
    def is_drawing(process: psutil.Process) -> bool:
        try:
            return any("maquette._isolation" in word for word in process.cmdline())
        except psutil.Error:
            return False

    return list(filter(is_drawing, psutil.Process().children(recursive=True)))


@pytest.mark.usefixtures("cluster")
def test_every_model_appears_once_although_an_actor_is_killed(tmp_path: Path) -> None:
    names = [f"set-{number % 3}/model.{number}.obj" for number in range(96)]
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"f 1 2 3" if number == 40 else models.tetrahedron(number + 1))
    shards, ended = tmp_path / "shards", threading.Event()
    killed: list[tuple[psutil.Process, int]] = []

    def kill_an_actor_midway() -> None:
        while not killed and not ended.wait(0.01):
            children = drawing_children() if any(shards.glob("*.tar")) else []
            for child in children if len(children) == 2 else []:
                if not killed and child.cpu_percent(0.05) > 5 and (actor := child.parent()):
                    actor.kill()
                    killed.append((child, len(list(shards.glob("*.tar")))))

    paths = ray.data.from_items(
        [{"path": name, "label": number} for number, name in enumerate(names)], override_num_blocks=1
    )
    views = maquette.ray.render(
        paths, folder=tmp_path, actors=2, batch_size=8, size=96, views="ring:3", layers="color,depth"
    )
    killer = threading.Thread(target=kill_an_actor_midway)
    killer.start()
    try:
        maquette.ray.write_webdataset(views, shards)
    finally:
        ended.set()
        killer.join()

    tars = sorted(map(str, shards.glob("*.tar")))
    ((orphan, written_before),) = killed
    assert 0 < written_before < len(tars)
    assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE
    samples = list(webdataset.WebDataset(tars, shardshuffle=False).decode("rgb8"))
    expected = [f"{name}/{view:03}" for name in names if name != names[40] for view in range(3)]
    assert Counter(sample["__key__"] for sample in samples) == Counter(expected)
    assert all(names[sample["json"]["label"]] == sample["json"]["model"] for sample in samples)
    assert {(sample["png"].shape, sample["depth.npz"]["depth"].shape) for sample in samples} == {
        ((96, 96, 3), (96, 96))
    }
    failures = [json.loads(line) for path in shards.glob("errors-*.jsonl") for line in path.read_text().splitlines()]
    assert [failure["model"] for failure in failures] == [names[40]]
    with pytest.raises(ValueError, match="already exists"):
        maquette.ray.write_webdataset(views, shards)


@pytest.mark.usefixtures("cluster")
def test_bytes_become_parquet_and_a_hang_costs_only_its_model(tmp_path: Path, renderer: maquette.Renderer) -> None:
    contents = {"flag.glb": models.flag().glb(), "fog.glb": models.fog(500_000), "torn.glb": b"glTF", "empty": None}
    contents["corner.obj"] = models.tetrahedron()
    rows = ray.data.from_items([{"name": name, "bytes": content} for name, content in contents.items()])
    options = {"size": 256, "views": "random:2", "seed": 7, "layers": ["color", "depth"], "time": 0.5}
    maquette.ray.render(rows, jobs=1, time_limit=8, **options).write_parquet(str(tmp_path))  # type: ignore[arg-type]

    table = pyarrow.parquet.read_table(tmp_path).to_pylist()
    failed = {row["model"]: row["error_code"] for row in table if row["error"]}
    assert (set(failed), failed["fog.glb"]) == ({"fog.glb", "torn.glb", "empty"}, "TIME_LIMIT")
    drawn = [row for row in table if not row["error"]]
    assert sorted(row["key"] for row in drawn) == ["corner.obj/000", "corner.obj/001", "flag.glb/000", "flag.glb/001"]
    for row in drawn:
        model = maquette.load(contents[row["model"]] or b"", name=row["model"])
        frames = renderer.render(model, rest_if_static=True, **options)  # type: ignore[arg-type]
        assert_allclose(row["world_from_camera"], frames["world_from_camera"][row["view"]])
        assert_array_equal(Image.open(io.BytesIO(row["color"])).convert("RGBA"), frames["color"][row["view"]])
        assert_array_equal(np.load(io.BytesIO(row["depth"]))["depth"], frames["depth"][row["view"]])


@pytest.mark.usefixtures("cluster")
def test_the_script_of_the_manual_runs(flag_file: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(sys, "argv", ["views.py", str(flag_file.parent), str(tmp_path / "shards")])
    (script,) = examples("docs/ray.md")
    exec(script, {})  # noqa: S102
    samples = webdataset.WebDataset([str(path) for path in tmp_path.glob("shards/*.tar")], shardshuffle=False)
    assert [sample["__key__"] for sample in samples] == [f"flag.glb/{view:03}" for view in range(24)]


@pytest.mark.usefixtures("cluster")
def test_wrong_options_fail_before_any_actor_starts() -> None:
    paths = ray.data.from_items(["a.glb"])
    for options in ({"views": "cube"}, {"format": "gif"}, {"layout": "colmap"}, {"actors": 0}, {"num_gpus": 2}):
        with pytest.raises(maquette.Error) as refused:
            maquette.ray.render(paths, **options)
        assert refused.value.code == "INVALID_OPTIONS"


CUDA = r"""
#include <stdio.h>
#include <stdlib.h>
int cuInit(unsigned flags) { return atoi(getenv("CUDA_VISIBLE_DEVICES")) < 4 ? 0 : 100; }
int cuDeviceGet(int *device, int ordinal) { *device = atoi(getenv("CUDA_VISIBLE_DEVICES")) + ordinal; return 0; }
int cuDeviceGetPCIBusId(char *id, int size, int gpu) { return snprintf(id, size, "0000:%02X:00.0", 0x3A + gpu) < 0; }
"""


def test_an_actor_takes_the_gpu_that_cuda_shows_it(tmp_path: Path) -> None:
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1"], input=CUDA, text=True, check=True
    )
    script = """if True:
        import os, maquette
        from maquette.ray._gpu import adapter_for
        for gpu in "2", "7":
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
            try:
                print(adapter_for([]), adapter_for([gpu]))
            except maquette.Error as error:
                print(error.code)
    """
    told = subprocess.check_output(
        [sys.executable, "-c", script], env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}, text=True
    )
    assert told.split() == ["None", "pci:0000:3C:00.0", "ADAPTER_NOT_FOUND"]
