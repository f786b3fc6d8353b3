#!/usr/bin/env python3
"""Times `convert --preset web` beside glTF-Transform, and compares our KTX2 with that of ktx2-encoder.

It needs the Python package, and a folder in which npm has installed @gltf-transform/cli and ktx2-encoder.
It exits with 1 if the preset is not twice as fast, or if a KTX2 file is over 5% larger or less exact than the peer's.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import maquette

ENCODER = Path(__file__).parent / "peers" / "encode-ktx2.cjs"
Texels = NDArray[np.uint8]


def seconds(*command: str | Path, modules: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, "NODE_PATH": str(modules)})
    return time.perf_counter() - start


def time_preset(program: str, modules: Path, models: list[Path], runs: int, scratch: Path) -> bool:
    print("| model | maquette, s | glTF-Transform, s | ratio |\n|---|---|---|---|")
    ratios, output = [], scratch / "out.glb"
    for model in models:
        commands: list[list[str | Path]] = [
            [program, "convert", model, output, "--preset", "web"],
            [modules / ".bin/gltf-transform", "optimize", model, output, "--texture-compress", "webp"],
        ]
        times = [[seconds(*command, modules=modules) for command in commands] for _ in range(runs)]
        ours, theirs = map(min, zip(*times))
        ratios.append(theirs / ours)
        print(f"| {model.stem} | {ours:.2f} | {theirs:.2f} | {ratios[-1]:.1f}x |")
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.1f}x |\n")
    return statistics.geometric_mean(ratios) >= 2


def only_image(model: maquette.Model) -> tuple[Texels, bytes]:
    (image,) = model.images
    assert image.pixels is not None and image.encoded is not None
    return image.pixels, bytes(image.encoded)


def decoded(ktx2: bytes) -> Texels:
    texture = {"extensions": {"KHR_texture_basisu": {"source": 0}}}
    holder = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_texture_basisu"],
        "images": [{"uri": "image.ktx2"}],
        "textures": [texture],
        "materials": [{"emissiveTexture": {"index": 0}}],
    }
    return only_image(maquette.load(json.dumps(holder).encode(), files={"image.ktx2": ktx2}))[0]


def compare_ktx2(modules: Path, models: list[Path], scratch: Path) -> bool:
    print("| base colour of | format | bytes: maquette, peer | RMS error: maquette, peer |\n|---|---|---|---|")
    matches = True
    for path in models:
        model = maquette.load(path)
        used = [material.textures["base_color"] for material in model.materials if "base_color" in material.textures]
        if not used or (texels := model.images[used[0].image].pixels) is None:
            continue
        corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
        card = maquette.from_arrays(corners, [[0, 1, 2]], uvs=np.array(corners)[:, :2], texture=texels[..., :3])
        (scratch / "in.png").write_bytes(only_image(maquette.load(card.to_bytes("glb")))[1])
        for kind in ("etc1s", "uastc"):
            seconds("node", ENCODER, kind, scratch / "in.png", scratch / "out.ktx2", modules=modules)
            ours = only_image(maquette.load(card.to_bytes("glb", texture_format=kind)))[1]
            files = [ours, (scratch / "out.ktx2").read_bytes()]
            sizes = [len(file) for file in files]
            errors = [np.sqrt(np.mean((decoded(file)[..., :3] - texels[..., :3].astype(float)) ** 2)) for file in files]
            matches &= sizes[0] <= 1.05 * sizes[1] and errors[0] <= 1.05 * errors[1]
            print(f"| {path.stem} | {kind} | {sizes[0]:,}, {sizes[1]:,} | {errors[0]:.2f}, {errors[1]:.2f} |")
    return matches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="the folder that holds node_modules")
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--bin", default="maquette")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["preset", "ktx2"])
    args = parser.parse_args()
    modules = args.peers.resolve() / "node_modules"
    with tempfile.TemporaryDirectory() as folder:
        is_fast = args.only == "ktx2" or time_preset(args.bin, modules, args.models, args.runs, Path(folder))
        matches = args.only == "preset" or compare_ktx2(modules, args.models, Path(folder))
    sys.exit(not (is_fast and matches))


if __name__ == "__main__":
    main()
