#!/usr/bin/env python3
"""Prints the performance page's table for rendering. It installs nothing, so it can be carried to a machine with a GPU.

It needs the peers in this Python. `scripts/benchmark.py` calls it, and shows how its arguments are made.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLAIN = ["--samples", "1", "--environment", "none", "--sun=-1,-1,-2", "--shadows", "off", "--background", "000000"]
TRIANGLE = {
    "asset": {"version": "2.0"},
    "buffers": [{"byteLength": 36, "uri": "data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "nodes": [{"mesh": 0}],
    "scenes": [{"nodes": [0]}],
}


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


def row(args: argparse.Namespace, name: str, limit_ms: float, *job: str | Path) -> str:
    said = run(sys.executable, args.timer, *job, "--bin", args.bin, "--memory-gb", "16", "--runs", str(args.runs))
    print(said, file=sys.stderr)
    lines = re.findall(r"^(\w+) +([\d.]+) ms .*?peak (\d+) MB", said, re.MULTILINE)
    times = {who: (float(ms), megabytes) for who, ms, megabytes in lines}
    ms, megabytes = times.pop("maquette")
    peer = min(times, key=lambda who: times[who][0])
    peer_ms, peer_megabytes = times[peer]
    cells = [f"{ms:.1f}", f"{peer_ms:.1f} {peer}", f"{peer_ms / ms:.1f}x", f"{megabytes}, {peer_megabytes}"]
    return f"| {name} | {' | '.join(cells)} | {limit_ms:.1f} | {ms / limit_ms:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timer", type=Path, help="the tool time-renderers")
    parser.add_argument("collection", type=Path, help="a folder of models, with DamagedHelmet and Fox")
    parser.add_argument("stress", type=Path, help="what make-stress-models wrote")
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

    print("| job | maquette, ms | fastest peer, ms | ratio | peak MB: maquette, peer | lower bound, ms | maquette / bound |")
    print("|---|---|---|---|---|---|---|")
    for name in ["DamagedHelmet", "Fox"]:
        model = args.collection / name / f"{name}.glb"
        print(row(args, f"process, {name}", start_up, "process", model, "--peers", args.peers), flush=True)
    # pygfx takes minutes over a collection or thousands of nodes, and F3D minutes or gigabytes over the latter.
    but_pygfx = ",".join(peer for peer in args.peers.split(",") if peer != "pygfx")
    print(row(args, f"batch of {models}", batch_start_up / models, "batch", args.collection, "--peers", but_pygfx))
    frames = [("many-nodes.glb", "filly"), ("many-meshes.gltf", "filly"), ("crowd.glb", but_pygfx), ("dense.glb", args.peers)]
    for name, peers in frames:
        model, clip = args.stress / name, ["--clip", "0"] if name == "crowd.glb" else []
        limit_ms = empty_ms + bench(program, model, "32x18", "--camera", "0")[1] / triangles_a_ms
        print(row(args, f"frames, {model.stem}", limit_ms, "frames", model, *clip, "--peers", peers), flush=True)
    print(f"\nAn empty frame takes {empty_ms:.1f} ms, and the adapter draws {triangles_a_ms / 1e3:.0f} million triangles a second.")


if __name__ == "__main__":
    main()
