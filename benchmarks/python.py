#!/usr/bin/env python3
"""Times the Python package against the command line, and against pyrender if that is installed.

    python benchmarks/python.py [FOLDER] [--bin target/release/maquette]

It needs the installed package and Pillow. Without a folder of GLB files, it generates textured models. Each figure is the
best of several runs, which take turns. It exits with 1 if Python is below 90% of the command line's rate, or if its
faster way without shadows is below 5 times pyrender's.
"""

import argparse
import functools
import importlib.util
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from models import write_textured
from numpy.typing import NDArray

import maquette

LAYERS = ["color", "depth", "normals", "mask"]
Way = Callable[[], object]
Cameras = dict[str, NDArray[Any]]


def race(ways: dict[str, Way], views: int, runs: int, tidy: Way = lambda: None) -> list[float]:
    """Prints the rate of each way, and returns each one's ratio to that of the first."""
    best = dict.fromkeys(ways, float("inf"))
    for _ in range(runs):
        for name, way in ways.items():
            start = time.perf_counter()
            way()
            best[name] = min(best[name], time.perf_counter() - start)
            tidy()
    ratios = [next(iter(best.values())) / seconds for seconds in best.values()]
    for (name, seconds), ratio in zip(best.items(), ratios, strict=True):
        print(f"  {name:<52} {views / seconds:8.1f} views/s {seconds:7.2f} s {ratio:6.2f}x", flush=True)
    return ratios


def against_command(arguments: argparse.Namespace, folder: Path, paths: list[Path], scratch: Path) -> bool:
    options: dict[str, Any] = {"size": arguments.size, "views": f"sphere:{arguments.views}", "layers": ",".join(LAYERS)}
    gpu = {"backend": arguments.backend} if arguments.backend else {}
    program = [str(arguments.bin)] if arguments.bin else [sys.executable, "-m", "maquette"]
    words = [f"--{name}={value}" for name, value in {**options, **gpu}.items()]
    output, listed = scratch / "output", "\n".join(str(path.relative_to(folder)) for path in paths)

    def command() -> None:
        whole = [*program, "render", str(folder), "--list", "-", "-o", str(output), "--quiet", *words]
        subprocess.run(whole, input=listed, text=True, check=True)

    def to_files() -> None:
        if maquette.render_folder(paths, output, **options, **gpu).done != len(paths):
            sys.exit("a model failed")

    def to_arrays() -> None:
        with maquette.Renderer(**gpu) as renderer:
            for _ in renderer.render_many(paths, **options):
                pass

    def one_by_one() -> None:
        with maquette.Renderer(**gpu) as renderer:
            for path in paths:
                renderer.render(path, **options)

    print(f"{arguments.views} views of {', '.join(LAYERS)}, with the start of the device:")
    ways: dict[str, Way] = {
        "the command line, to files": command,
        "render_folder, to files": to_files,
        "Renderer.render_many, to arrays": to_arrays,
        "Renderer.render in a loop, to arrays": one_by_one,
    }
    ratios = race(ways, len(paths) * arguments.views, arguments.runs, lambda: shutil.rmtree(output, ignore_errors=True))
    return min(ratios[1:3]) >= 0.9


class Pyrender:
    """Draws colour and depth through the cameras that maquette chose, with one light and no shadows."""

    def __init__(self, size: int) -> None:
        os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
        self.pyrender, self.trimesh = importlib.import_module("pyrender"), importlib.import_module("trimesh")
        self.renderer = self.pyrender.OffscreenRenderer(size, size)
        gl = importlib.import_module("OpenGL.GL")
        self.adapter: str = gl.glGetString(gl.GL_RENDERER).decode()

    def render(self, path: Path, cameras: Cameras) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        scene = self.pyrender.Scene.from_trimesh_scene(self.trimesh.load(path, force="scene", process=False))
        (_, _, _), (_, focal, centre), _ = cameras["intrinsics"][0]
        lens = self.pyrender.PerspectiveCamera(2 * np.arctan(centre / focal), znear=cameras["near"][0])
        camera = scene.add(lens)
        scene.add(self.pyrender.DirectionalLight(intensity=3), parent_node=camera)
        frames = []
        for world_from_camera in cameras["world_from_camera"]:
            scene.set_pose(camera, world_from_camera @ np.diag([1, -1, -1, 1]))
            frames.append(self.renderer.render(scene))
        return frames


# These run in a process of their own, since NVIDIA's driver ends pyrender's context when another device is closed.
pyrender_of = functools.cache(Pyrender)


def peer_adapter(size: int) -> str:
    return pyrender_of(size).adapter


def peer_coverage(size: int, path: Path, cameras: Cameras) -> NDArray[np.bool_]:
    return np.array([depth for _, depth in pyrender_of(size).render(path, cameras)]) > 0


def peer_draw(size: int, cameras: dict[Path, Cameras]) -> None:
    for path, own in cameras.items():
        pyrender_of(size).render(path, own)


def against_pyrender(arguments: argparse.Namespace, paths: list[Path], peer: Executor, views: int) -> bool:
    options: dict[str, Any] = {"size": arguments.size, "views": f"ring:{views}", "layers": ["color", "depth"]}
    renderer, cameras = maquette.Renderer(backend=arguments.backend), {}
    for path in paths:
        frames = renderer.render(path, shadows=False, **options)
        depth = frames["depth"]
        kept = {name: frames[name] for name in ("intrinsics", "world_from_camera")}
        kept["near"] = np.array([depth[depth > 0].min() / 10 if depth.any() else 1])
        try:
            covered = peer.submit(peer_coverage, arguments.size, path, kept).result()
        except Exception as error:  # noqa: BLE001
            print(f"  left out {path.name}, since pyrender fails on it: {error!r:.100}")
            continue
        # An empty frame is fast.
        if (covered & (depth > 0)).sum() > 0.8 * (covered | (depth > 0)).sum():
            cameras[path] = kept
        else:
            print(f"  left out {path.name}, since the two do not cover the same pixels")
    if not cameras:
        sys.exit("no model is left to compare on")

    def each(draw: Callable[[Path], object]) -> Way:
        return lambda: [draw(path) is None for path in cameras]

    print(f"From a file to arrays of colour and depth, {views} a model, for {len(cameras)} models on open devices:")
    ways: dict[str, Way] = {
        "pyrender": lambda: peer.submit(peer_draw, arguments.size, cameras).result(),
        "Renderer.render_many, without shadows like pyrender": lambda: sum(
            1 for _ in renderer.render_many(cameras, shadows=False, **options)
        ),
        "Renderer.render in a loop, without shadows": each(
            lambda path: renderer.render(path, shadows=False, **options)
        ),
        "Renderer.render in a loop, with its default shadows": each(lambda path: renderer.render(path, **options)),
    }
    return max(race(ways, len(cameras) * views, arguments.runs)[1:3]) >= 5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="a folder with GLB files in or below it")
    parser.add_argument("--bin", type=Path, help="the program to compare with; by default the package's own command")
    parser.add_argument("--backend", help="the graphics API that maquette draws with")
    parser.add_argument("--only", choices=["command", "pyrender"], help="makes only this comparison")
    for name, default in (("models", 48), ("views", 24), ("size", 512), ("runs", 3)):
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    arguments, held = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.folder or Path(temporary)).resolve()
        if not arguments.folder:
            write_textured(folder, arguments.models)
        paths = sorted(folder.rglob("*.glb"))[: arguments.models]
        if not paths:
            sys.exit(f"{folder} holds no GLB files")
        print(f"{len(paths)} models at {arguments.size} pixels, {maquette.Renderer(backend=arguments.backend).adapter}")
        if arguments.only != "pyrender":
            held.append(against_command(arguments, folder, paths, Path(temporary)))
        if arguments.only != "command" and importlib.util.find_spec("pyrender"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as peer:
                print(f"pyrender draws with {peer.submit(peer_adapter, arguments.size).result()}")
                held += [against_pyrender(arguments, paths, peer, views) for views in sorted({1, arguments.views})]
        elif arguments.only != "command":
            print("pyrender is not installed, so it was not compared with")
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
