#!/usr/bin/env python3
"""Times `render --trace` beside Blender's Cycles at equal error, as whole processes.

Each program draws the model twice with different seeds, with adaptive sampling and no denoising. The error is the root
mean square of the difference in sRGB, over the root of two. Cycles runs at two qualities, and its time at our error is
interpolated between them. It exits with 1 if maquette has under half of Cycles' speed.
"""

import argparse
import json
import math
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

CYCLES = Path(__file__).parent / "peers" / "render_cycles.py"
FOV = 30


@dataclass
class Result:
    seconds: float
    cpu_seconds: float
    error: float


def cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(stem: Path, command: Callable[[Path, int], list[str]]) -> Result:
    """The times are those of the faster run, since the first one fills the drivers' caches."""
    times, pictures = [], []
    for seed in range(2):
        output = stem.with_name(f"{stem.name}.{seed}.png")
        start, cpu_start = time.perf_counter(), cpu_time()
        subprocess.run(command(output, seed), check=True, capture_output=True)
        times.append((time.perf_counter() - start, cpu_time() - cpu_start))
        pictures.append(np.asarray(Image.open(output).convert("RGB")) / 255)
    error = math.sqrt(np.mean((pictures[0] - pictures[1]) ** 2) / 2)
    result = Result(min(wall for wall, _ in times), min(cpu for _, cpu in times), error)
    print(f"{stem.name}: {result.seconds:.1f} s, {result.cpu_seconds:.1f} s of CPU, error {error:.4f}", flush=True)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("environment", type=Path, help="an equirectangular .hdr")
    parser.add_argument("--eye", required=True, help="X,Y,Z")
    parser.add_argument("--target", default="0,0,0", help="X,Y,Z")
    parser.add_argument("--size", type=int, default=384)
    parser.add_argument("--thresholds", type=float, nargs=2, default=[0.1, 0.04], help="Cycles' noise thresholds")
    parser.add_argument("--bin", default="maquette")
    parser.add_argument("--blender-python", default=sys.executable, help="a Python that has bpy")
    parser.add_argument("--pictures", type=Path, default=Path("target/traced"), help="where the pictures are kept")
    args = parser.parse_args()
    args.pictures.mkdir(parents=True, exist_ok=True)
    model, environment, folder = str(args.model.resolve()), str(args.environment.resolve()), args.pictures.resolve()

    def ours(output: Path, seed: int) -> list[str]:
        picture = f"--trace --denoise off --tonemap none --background environment --size {args.size}x{args.size}"
        camera = f"--eye={args.eye} --target={args.target} --fov {FOV} --seed {seed}"
        return [
            args.bin,
            "render",
            model,
            "-o",
            str(output),
            "--environment",
            environment,
            *f"{picture} {camera}".split(),
        ]

    def cycles(threshold: float) -> Result:
        eye, target = ([float(number) for number in point.split(",")] for point in (args.eye, args.target))
        job = {"model": model, "environment": environment, "eye": eye, "target": target, "fov": FOV, "size": args.size}

        def command(output: Path, seed: int) -> list[str]:
            own = {"threshold": threshold, "seed": seed, "output": str(output)}
            return [args.blender_python, str(CYCLES), json.dumps(job | own)]

        return measure(folder / f"cycles-{threshold}", command)

    own = measure(folder / "maquette", ours)
    coarse, fine = map(cycles, args.thresholds)
    # A process takes a fixed time, and then a time that grows with one over the squared error.
    share = (own.error**-2 - coarse.error**-2) / (fine.error**-2 - coarse.error**-2)
    speed = (coarse.seconds + share * (fine.seconds - coarse.seconds)) / own.seconds
    by_cpu = (coarse.cpu_seconds + share * (fine.cpu_seconds - coarse.cpu_seconds)) / own.cpu_seconds
    print(f"At equal error, maquette has {speed:.2f} times the speed of Cycles, and {by_cpu:.2f} times by CPU time.")
    return int(speed < 0.5)


if __name__ == "__main__":
    sys.exit(main())
