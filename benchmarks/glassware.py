#!/usr/bin/env python3
"""Writes a decanter, a glass of wine and a ring as a GLB. It is the README's traced picture, and a test of nested glass."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
from gltf_file import GltfFile
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Profile = list[tuple[float, float]]


def rounded(profile: Profile) -> Profile:
    """Cuts the corners of a profile four times, which makes a curve of it."""
    points = np.array(profile)
    for _ in range(4):
        cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1)
        points = np.concatenate([points[:1], cuts.reshape(-1, 2), points[-1:]])
    return [(radius, height) for radius, height in points]


def lathe(profile: Profile, spokes: int, is_faceted: bool) -> tuple[Floats, Floats]:
    """The corners and normals of the triangles of a profile that is turned about +Y, with the solid on its left."""
    points, turns = np.array(profile) / 100, np.linspace(0, 2 * math.pi, spokes + 1) % (2 * math.pi)

    def turned(pairs: Floats) -> Floats:
        radius, height = pairs[:, :1], pairs[:, 1:] + 0 * turns
        grid = np.stack([radius * np.sin(turns), height, radius * np.cos(turns)], 2)
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        return np.stack([a, b, c, a, c, d], 2).reshape(-1, 3, 3)

    corners, along = turned(points), np.gradient(points, axis=0)
    across = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.repeat(across[:, None], 3, 1) if is_faceted else turned(along[:, ::-1] * [1, -1])
    kept = np.linalg.norm(across, axis=1) > 0
    return corners[kept].reshape(-1, 3), (normals[kept] / np.linalg.norm(normals[kept], axis=2, keepdims=True)).reshape(
        -1, 3
    )


def glass(ior: float, color: list[float], distance: float, dispersion: float = 0) -> dict[str, Any]:
    extensions = {
        "transmission": {"transmissionFactor": 1},
        "volume": {"thicknessFactor": 0.01, "attenuationColor": color, "attenuationDistance": distance},
        "ior": {"ior": ior},
        "dispersion": {"dispersion": dispersion},
    }
    smooth = {"metallicFactor": 0, "roughnessFactor": 0}
    return {"pbrMetallicRoughness": smooth, "extensions": {f"KHR_materials_{k}": v for k, v in extensions.items()}}


def things() -> list[tuple[tuple[Floats, Floats], dict[str, Any], dict[str, Any]]]:
    """Each mesh with its material and its node. Lengths of profiles are in centimetres."""
    flask: Profile = [
        (0, 0),
        (5, 0),
        (7.5, 0),
        (8, 4),
        (2, 11),
        (1.6, 17),
        (2.8, 20),
        (2.4, 20.1),
        (1.2, 17),
        (1.6, 11),
    ]
    flask += [(7.6, 4), (7.1, 0.7), (5, 0.7), (0, 0.7)]
    bowl: Profile = [
        (0.3, 7),
        (4.6, 8.5),
        (4.3, 13),
        (3.3, 16.4),
        (3.1, 16.4),
        (4.1, 13),
        (4.4, 8.7),
        (0.6, 7.4),
        (0, 7.4),
    ]
    stem: Profile = [(0, 0), (3.4, 0), (3.6, 0.1), (3.4, 0.3), (0.4, 0.6), (0.3, 2), (0.3, 6)]

    def liquid(vessel: Profile, level: float) -> Profile:
        """It fills the vessel to `level`, and reaches a little into its wall."""
        inside = vessel[::-1][: next(at for at, (_, height) in enumerate(vessel[::-1]) if height > level)]
        wall = [(radius and radius + 0.02, height - 0.02) for radius, height in inside]
        radius, height = wall[-1]
        return [
            *wall,
            (radius, height + 0.01),
            (radius - 0.02, height + 0.02),
            (radius - 0.04, height + 0.02),
            (0, height + 0.02),
        ]

    decanter, goblet = rounded(flask), rounded(stem + bowl)
    band: Profile = [(2.2 + 0.35 * math.cos(turn), 0.35 * math.sin(turn)) for turn in np.linspace(0, 2 * math.pi, 33)]
    stone: Profile = [(0, 0), (2.4, 2.1), (2.4, 2.2), (2, 2.6), (1.3, 2.95), (0, 2.95)]
    gold = {"pbrMetallicRoughness": {"baseColorFactor": [1, 0.77, 0.34, 1], "roughnessFactor": 0.15}}
    left, right = {"translation": [-0.08, 0, 0]}, {"translation": [0.06, 0, 0.02]}
    return [
        (lathe(decanter, 96, False), glass(1.5, [0.8, 0.95, 0.95], 0.03), left),
        (lathe(liquid(decanter, 5), 96, False), glass(1.36, [0.95, 0.6, 0.15], 0.06), left),
        (lathe(goblet, 96, False), glass(1.5, [1, 1, 1], 1), right),
        (lathe(liquid(goblet, 11.5), 96, False), glass(1.34, [0.7, 0.06, 0.12], 0.05), right),
        (lathe(band, 96, False), gold, {"translation": [0.15, 0.0035, 0.05]}),
        (lathe(stone, 12, True), glass(2.42, [1, 1, 1], 1, 0.36), {"translation": [0.15, 0, 0.05]}),
    ]


def write(path: Path) -> None:
    file = GltfFile()
    for (positions, normals), material, node in things():
        mesh = file.mesh({"POSITION": positions, "NORMAL": normals}, None, file.put("materials", **material))
        file.put("nodes", mesh=mesh, **node)
    file.tables["extensionsUsed"] = list(file.tables["materials"][0]["extensions"])
    file.save(path)


if __name__ == "__main__":
    write(Path(sys.argv[1] if len(sys.argv) > 1 else "glassware.glb"))
