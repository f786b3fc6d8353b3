#!/usr/bin/env python3
"""Generates models for the benchmarks, which stand in for the corpus. It needs NumPy and Pillow.

    python benchmarks/models.py stress FOLDER [--scale 1]
    python benchmarks/models.py textured FOLDER [--count 10]

The stress models have the names and the sizes that docs/performance.md describes. The textured ones are lumpy balls of
5,000 to 80,000 triangles, with three JPEG or PNG maps of 1024 or 2048 pixels square.
"""

import argparse
import io
import math
from pathlib import Path
from typing import Any

import numpy as np
from gltf_file import GltfFile
from numpy.typing import NDArray

Surface = tuple[dict[str, NDArray[Any]], NDArray[Any]]
JOINTS = 64


def ball(side: int, seed: int) -> Surface:
    """A lumpy ball of twice `side` squared triangles, whose radius is about 1."""
    u, v = np.mgrid[0 : side + 1, 0 : side + 1][::-1].reshape(2, -1) / side
    around, down = 2 * np.pi * u, np.pi * v
    normals = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], -1)
    radii = 1 + 0.08 * np.sin(normals @ np.random.default_rng(seed).normal(0, 4, (3, 4))).sum(-1, keepdims=True)
    corners = np.arange((side + 1) ** 2).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    indices = corners + np.array([0, side + 1, 1, 1, side + 1, side + 2])
    return {"POSITION": normals * radii, "NORMAL": normals, "TEXCOORD_0": np.stack([u, v], -1)}, indices.ravel()


def stage(count: int) -> tuple[GltfFile, list[list[float]]]:
    """A file with 50 materials and a camera, and `count` places on a disc that the camera sees."""
    file, radius = GltfFile(), 1.5 * math.sqrt(count)
    for color in np.random.default_rng(0).uniform(0.1, 0.9, (50, 3)).round(3).tolist():
        file.put("materials", pbrMetallicRoughness={"baseColorFactor": [*color, 1], "metallicFactor": 0})
    lens = {"yfov": 0.7, "aspectRatio": 16 / 9, "znear": radius / 10, "zfar": 5 * radius}
    camera = file.put("cameras", type="perspective", perspective=lens)
    looking_down = [-math.sin(math.pi / 8), 0, 0, math.cos(math.pi / 8)]
    file.put("nodes", camera=camera, translation=[0, 2 * radius, 2 * radius], rotation=looking_down)
    spiral = 1.5 * np.sqrt(np.arange(count)) * np.exp(2.39996j * np.arange(count))
    return file, np.stack([spiral.real, np.zeros(count), spiral.imag], -1).round(3).tolist()


def scattered(count: int, meshes: int, side: int) -> GltfFile:
    """`count` nodes that share `meshes` balls."""
    file, places = stage(count)
    for number in range(meshes):
        file.mesh(*ball(side, number), number % 50)
    for number, place in enumerate(places):
        turn = [0, round(math.sin(number), 7), 0, round(math.cos(number), 7)]
        file.put("nodes", name=f"ball {number}", mesh=number % meshes, translation=place, rotation=turn)
    return file


def crowd(count: int) -> GltfFile:
    """Balls that each sway on a chain of joints of their own."""
    (file, places), (attributes, indices) = stage(count), ball(32, 0)
    along = np.clip((attributes["POSITION"][:, 1:2] + 1) / 2, 0, 0.999) * (JOINTS - 1)
    attributes["JOINTS_0"] = ((along.astype(int) + np.array([0, 1, 0, 0])) * [1, 1, 0, 0]).astype(np.uint8)
    attributes["JOINTS_0"][along[:, 0] % 1 == 0, 1] = 0
    attributes["WEIGHTS_0"] = np.array([1, 0, 0, 0]) + along % 1 * np.array([-1, 1, 0, 0])
    binds = np.tile(np.eye(4), (JOINTS, 1, 1))
    binds[:, 3, 1] = 1 - np.arange(JOINTS) / 32
    times = np.linspace(0, 1, 31)
    keys, samplers, channels = file.accessor(times, True), [], []
    for joint in range(JOINTS):
        half = 0.02 * np.sin(2 * np.pi * times + joint / 8)
        turns = np.stack([0 * half, 0 * half, np.sin(half), np.cos(half)], -1)
        samplers.append({"input": keys, "output": file.accessor(turns)})
    mesh, inverse_binds = file.mesh(attributes, indices, 0), file.accessor(binds)
    for place in places:
        joints = [len(file.tables["nodes"]) + joint for joint in range(JOINTS)]
        for joint, node in enumerate(joints):
            below = {"children": [node + 1]} if joint < JOINTS - 1 else {}
            file.put("nodes", name=f"joint {node}", translation=[0, 1 / 32, 0] if joint else place, **below)
            channels.append({"sampler": joint, "target": {"node": node, "path": "rotation"}})
        file.put("nodes", mesh=mesh, skin=file.put("skins", joints=joints, inverseBindMatrices=inverse_binds))
    file.put("animations", samplers=samplers, channels=channels)
    return file


def write_stress(folder: Path, scale: float) -> None:
    nodes, meshes, figures = (math.ceil(count * scale) for count in (100_000, 20_000, 1000))
    scattered(nodes, min(nodes, 200), 3).save(folder / "many-nodes.glb")
    scattered(meshes, meshes, 3).save(folder / "many-meshes.gltf")
    scattered(1, 1, math.ceil(math.sqrt(2_500_000 * scale))).save(folder / "dense.glb")
    scattered(1, 1, math.ceil(math.sqrt(670_000 * scale))).save(folder / "embedded.gltf", is_embedded=True)
    crowd(figures).save(folder / "crowd.glb")


def write_textured(folder: Path, count: int) -> None:
    from PIL import Image

    for number in range(count):
        file, random, pixels = GltfFile(), np.random.default_rng(number), 2048 >> number % 2
        for middle, spread in [([128, 128, 128], 100), ([0, 150, 60], 50), ([128, 128, 240], 12)]:
            patches = (middle + random.uniform(-spread, spread, (32, 32, 3))).clip(0, 247).astype(np.uint8)
            smooth = np.asarray(Image.fromarray(patches).resize((pixels, pixels), Image.Resampling.BILINEAR))
            encoded, kind = io.BytesIO(), "png" if number % 3 == 2 else "jpeg"
            grain = random.integers(0, 8, (pixels, pixels, 1), np.uint8)
            Image.fromarray(smooth + grain).save(encoded, kind, quality=90, compress_level=1)
            file.put(
                "textures",
                source=file.put("images", bufferView=file.view(encoded.getvalue()), mimeType=f"image/{kind}"),
            )
        maps = {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}}
        material = file.put("materials", pbrMetallicRoughness=maps, normalTexture={"index": 2})
        file.put("nodes", mesh=file.mesh(*ball(50 << (number + 1) % 3, number), material))
        file.save(folder / f"{number:04}.glb")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=["stress", "textured"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the stress models")
    parser.add_argument("--count", type=int, default=10, help="of the textured models")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.kind == "stress":
        write_stress(arguments.folder, arguments.scale)
    else:
        write_textured(arguments.folder, arguments.count)


if __name__ == "__main__":
    main()
