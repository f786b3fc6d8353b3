#!/usr/bin/env python3
"""Prints the performance page's table for rendering. It installs nothing, so it can be carried to a machine with a GPU.

It needs the peers in this Python. `scripts/benchmark.py` calls it, and shows how its arguments are made. Without
`--timer`, the only peer is filly.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

FILLY = Path(__file__).resolve().parent.parent / "benchmarks/peers/render_filly.py"
PLAIN = ["--samples", "1", "--environment", "none", "--sun=-1,-1,-2", "--shadows", "off", "--background", "000000"]
TRIANGLE = {
    "asset": {"version": "2.0"},
    "buffers": [{"byteLength": 36, "uri": "data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}
    ],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "nodes": [{"mesh": 0}],
    "scenes": [{"nodes": [0]}],
}


# The milliseconds and the peak megabytes of each renderer.
Times = dict[str, tuple[float, int]]


class Job(NamedTuple):
    kind: str
    path: Path
    clip: tuple[str, ...] = ()


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def process_ms(*command: str | Path) -> float:
    def once() -> float:
        start = time.perf_counter()
        run(*command)
        return (time.perf_counter() - start) * 1000

    return statistics.median(once() for _ in range(7))


def bench(program: Path, model: Path, size: str, *more: str) -> tuple[float, int]:
    """A frame's milliseconds and its triangles."""
    said = json.loads(run(program, "bench", model, "--size", size, "--frames", "12", "--json", *PLAIN, *more))
    return said["frame_ms"], said["triangles"]


def by_timer(args: argparse.Namespace, job: Job, peers: str) -> Times:
    words: list[str | Path] = [
        job.kind,
        job.path,
        *job.clip,
        "--peers",
        peers,
        "--bin",
        args.bin,
        "--runs",
        str(args.runs),
    ]
    said = run(sys.executable, args.timer, *words, "--memory-gb", "16")
    print(said, file=sys.stderr)
    lines = re.findall(r"^(\w+) +([\d.]+) ms .*?peak (\d+) MB", said, re.MULTILINE)
    return {who: (float(ms), int(megabytes)) for who, ms, megabytes in lines}


def beside_filly(args: argparse.Namespace, job: Job) -> Times:
    """The medians of runs that take turns, after one that warms the caches."""
    models = sorted(job.path.rglob("*.gl[bt]*")) if job.kind == "batch" else [job.path]
    width, height, frames = ("1280", "720", "30") if job.kind == "frames" else ("512", "512", "1")

    def once(command: list[str | Path]) -> tuple[float, int]:
        start = time.perf_counter()
        with subprocess.Popen(command, text=True, stdout=subprocess.PIPE) as process:
            said, (_, status, usage) = process.stdout.read() if process.stdout else "", os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command[:2]} failed on {job.path}")
        ms = (time.perf_counter() - start) * 1000 / len(models)
        if job.kind == "frames":
            ms = json.loads(said)["frame_ms"] if command[0] == args.bin else float(said.split()[-1])
        return ms, usage.ru_maxrss * 1024 // 1_000_000

    with tempfile.TemporaryDirectory() as out:
        ours = (
            ["bench", "--camera", "0", "--frames", frames, "--json"] if job.kind == "frames" else ["render", "-o", out]
        )
        commands: dict[str, list[str | Path]] = {
            "maquette": [args.bin, *ours, job.path, "-q", "--size", f"{width}x{height}", *job.clip, *PLAIN],
            "filly": [sys.executable, FILLY, out, width, height, frames, job.clip[1] if job.clip else "-1", *models],
        }
        rounds = [{who: once(command) for who, command in commands.items()} for _ in range(1 + args.runs)]
    return {who: sorted(times[who] for times in rounds[1:])[args.runs // 2] for who in commands}


def row(args: argparse.Namespace, name: str, limit_ms: float, job: Job, peers: str) -> str:
    times = by_timer(args, job, peers) if args.timer else beside_filly(args, job)
    ms, megabytes = times.pop("maquette")
    peer = min(times, key=lambda who: times[who][0])
    peer_ms, peer_megabytes = times[peer]
    cells = [f"{ms:.1f}", f"{peer_ms:.1f} {peer}", f"{peer_ms / ms:.1f}x", f"{megabytes}, {peer_megabytes}"]
    return f"| {name} | {' | '.join(cells)} | {limit_ms:.1f} | {ms / limit_ms:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path, help="a folder of models for the batch")
    parser.add_argument("stress", type=Path, help="a folder with the stress models")
    parser.add_argument("models", type=Path, nargs="+", help="the models to time a process on")
    parser.add_argument("--timer", type=Path, help="the tool time-renderers")
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--peers", default="filly,f3d,pygfx")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    program: Path = args.bin.resolve()
    args.bin = program

    with tempfile.TemporaryDirectory() as scratch:
        triangle = Path(scratch, "in/triangle.gltf")
        triangle.parent.mkdir()
        triangle.write_text(json.dumps(TRIANGLE))
        small = ["--size", "8x8", *PLAIN]
        start_up = process_ms(program, "render", triangle, "-o", Path(scratch, "one.png"), *small)
        batch_start_up = process_ms(program, "render", triangle.parent, "-o", Path(scratch, "out"), *small)
        empty_ms, _ = bench(program, triangle, "1280x720", "--eye=0,0,900")
        least_ms, _ = bench(program, triangle, "32x18")
    geometry_ms, triangles = bench(program, args.stress / "dense.glb", "32x18", "--camera", "0")
    triangles_a_ms = triangles / (geometry_ms - least_ms)
    models = sum(file.suffix in (".glb", ".gltf") for file in args.collection.rglob("*"))

    print(
        "| job | maquette, ms | fastest peer, ms | ratio | peak MB: maquette, peer | lower bound, ms | maquette / bound |"
    )
    print("|---|---|---|---|---|---|---|")
    for model in args.models:
        print(row(args, f"process, {model.stem}", start_up, Job("process", model), args.peers), flush=True)
    # pygfx takes minutes over a collection or thousands of nodes, and F3D minutes or gigabytes over the latter.
    but_pygfx = ",".join(peer for peer in args.peers.split(",") if peer != "pygfx")
    print(row(args, f"batch of {models}", batch_start_up / models, Job("batch", args.collection), but_pygfx))
    frames = [
        ("many-nodes.glb", "filly"),
        ("many-meshes.gltf", "filly"),
        ("crowd.glb", but_pygfx),
        ("dense.glb", args.peers),
    ]
    for name, peers in frames:
        model, clip = args.stress / name, ("--clip", "0") if name == "crowd.glb" else ()
        limit_ms = empty_ms + bench(program, model, "32x18", "--camera", "0")[1] / triangles_a_ms
        print(row(args, f"frames, {model.stem}", limit_ms, Job("frames", model, clip), peers), flush=True)
    print(
        f"\nAn empty frame takes {empty_ms:.1f} ms, and the adapter draws {triangles_a_ms / 1e3:.0f} million triangles a second."
    )


if __name__ == "__main__":
    main()
