#!/usr/bin/env python3
"""Shows whether time and memory grow in step with the input: scripts/growth.py PROGRAM [COUNT [CASE...]]

Each case names one thing COUNT times, a million by default, and is then made at a tenth of that size. The thing shrinks
too, so work that is done again for each naming shows as a step of 100x, where one of about 10x is in step.

The jobs after those cases take other formats, motions, pictures and folders, of which there is likewise ten times as much.
"""

import base64
import json
import math
import os
import struct
import subprocess
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SECONDS_ALLOWED = 120
COMMANDS = {
    "info": "info a.gltf",
    "check": "check a.gltf",
    "convert": "convert a.gltf b.glb",
    "optimize": "convert a.gltf b.maq --optimize",
    "render": "render a.gltf --size 64x64 --samples 1 --eye=0,0,100",
}


def elements(count: int) -> int:
    """Of each accessor that is named `count` times."""
    return count // 30 * 3


def buffer(size: int) -> bytes:
    positions = [number for at in range(size) for number in (at // 3 + (at % 3 == 1), at % 3 == 2, 0)]
    return struct.pack(f"<{7 * size}f", *positions, *range(size), *range(3 * size))


def model(size: int, changes: Json) -> Json:
    """A row of triangles, of which accessor 3 is the first. Accessors 1 and 2 are times and translations."""
    spans = [(0, 12 * size), (12 * size, 4 * size), (16 * size, 12 * size), (0, 36), (0, 24)]
    accessors = [
        {"type": "VEC3", "count": size, "min": [0, 0, 0], "max": [size // 3, 1, 0]},
        {"type": "SCALAR", "count": size, "min": [0], "max": [size - 1]},
        {"type": "VEC3", "count": size},
        {"type": "VEC3", "count": 3, "min": [0, 0, 0], "max": [1, 1, 0]},
        {"type": "VEC2", "count": 3},
    ]
    made: Json = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "a.bin", "byteLength": 28 * size}],
        "bufferViews": [{"buffer": 0, "byteOffset": start, "byteLength": length} for start, length in spans],
        "accessors": [{"bufferView": view, "componentType": 5126, **rest} for view, rest in enumerate(accessors)],
        "meshes": [{"primitives": [primitive(0)]}],
        "nodes": [{"mesh": 0}],
        **changes,
    }
    return {**made, "scenes": [{"nodes": list(range(len(made["nodes"])))}]}


def primitive(positions: int, **more: Any) -> Json:
    return {"attributes": {"POSITION": positions}, **more}


def clip(nodes: range) -> Json:
    channels = [{"sampler": at, "target": {"node": node, "path": "translation"}} for at, node in enumerate(nodes)]
    return {"samplers": [{"input": 1, "output": 2}] * len(nodes), "channels": channels}


def textured(count: int) -> Json:
    """A triangle for each of `count` images of one texel, no two alike."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    def image(at: int) -> Json:
        header, texel = b"IHDR" + struct.pack(">2I5B", 1, 1, 8, 2, 0, 0, 0), zlib.compress(at.to_bytes(4, "big"))
        png = b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + texel) + chunk(b"IEND")
        return {"uri": "data:image/png;base64," + base64.b64encode(png).decode()}

    each = range(count)
    return {
        "images": [image(at) for at in each],
        "textures": [{"source": at} for at in each],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": at}}} for at in each],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 3, "TEXCOORD_0": 4}, "material": at} for at in each]}],
    }


# Where each naming is drawn, it is of one triangle: more would only time the rasteriser.
CASES: dict[str, Callable[[int], Json]] = {
    "nodes": lambda n: {"meshes": [{"primitives": [primitive(3)]}], "nodes": [{"mesh": 0}] * n},
    "primitives": lambda n: {"meshes": [{"primitives": [primitive(3)] * n}]},
    "meshes": lambda n: {"meshes": [{"primitives": [primitive(0)]}] * n},
    "targets": lambda n: {"meshes": [{"primitives": [primitive(0, targets=[{"POSITION": 0}] * n)]}]},
    "channels": lambda n: {"nodes": [{"mesh": 0}] + [{}] * (n - 1), "animations": [clip(range(n))]},
    "clips": lambda n: {"animations": [clip(range(1))] * n},
    "images": lambda n: textured(n // 100),
}


def sheet(triangles: int) -> str:
    """A wavy grid, as OBJ."""
    side = math.isqrt(triangles // 2) + 1
    cells = [(x, y) for y in range(side) for x in range(side)]
    vertices = [f"v {x / side:.5f} {y / side:.5f} {math.sin(x) * math.sin(y / 3) / side:.7f}" for x, y in cells]
    corners = [y * side + x + 1 for x, y in cells if max(x, y) < side - 1]
    return "\n".join([*vertices, *(f"f {at} {at + 1} {at + side + 1} {at + side}" for at in corners)])


def motion(frames: int, bone: float) -> str:
    """A swaying chain of 20 joints, as BVH."""
    joint = f"{{ OFFSET 0 {bone} 0 CHANNELS 3 Zrotation Xrotation Yrotation\n"
    chain = "".join(f"{'JOINT' if at else 'ROOT'} link{at} {joint}" for at in range(20))
    keys = "\n".join(" ".join(f"{9 * math.sin(frame / 9 + at):.2f}" for at in range(60)) for frame in range(frames))
    return (
        f"HIERARCHY\n{chain}End Site {{ OFFSET 0 1 0 }}{' }' * 20}\nMOTION\nFrames: {frames}\nFrame Time: 0.02\n{keys}"
    )


def stage(prims: int) -> str:
    """References to one triangle, as USDA."""
    mesh = (
        "int[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0,1,2]\npoint3f[] points = [(0,0,0),(1,0,0),(0,1,0)]"
    )
    uses = "".join(f'def "p{at}" (references = </one>) {{}}\n' for at in range(prims))
    return f'#usda 1.0\ndef Mesh "one" {{\n{mesh}\n}}\n{uses}'


# The files that each job needs, and its commands. In those, N is a ten-thousandth of COUNT.
SMALL = "--size 64x64 --samples 1"
JOBS: dict[str, tuple[Callable[[int], dict[str, str]], list[str]]] = {
    "triangles": (
        lambda n: {"a.obj": sheet(n)},
        [
            *(f"convert a.obj b.{kind}" for kind in ["stl", "ply", "usdz"]),
            *(f"convert b.{kind} c.glb" for kind in ["stl", "ply", "usdz"]),
            "convert a.obj web.glb --preset web",
            "diff a.obj c.glb",
            f"render a.obj {SMALL} --trace --trace-samples 4",
        ],
    ),
    "USD prims": (lambda n: {"a.usda": stage(n // 10)}, ["convert a.usda b.glb"]),
    "frames": (
        lambda n: {"a.bvh": motion(n // 20, 10), "b.bvh": motion(2, 15)},
        ["check a.bvh", "convert b.bvh c.glb --animations a.bvh", "convert a.bvh d.glb --resample 30 --close-loop"],
    ),
    "views": (
        lambda _: {"a.obj": sheet(200)},
        [f"render a.obj -o N.png {SMALL} --views sphere:N --layers color,depth"],
    ),
    "models": (
        lambda n: {f"in/{at}.obj": sheet(200) for at in range(n // 1000)},
        [f"render in -o out {SMALL} --shadows off", "convert in converted", "check in"],
    ),
}


def measure(program: str, command: str, folder: Path) -> tuple[float, float, int]:
    """Seconds of CPU time, which a busy machine does not stretch, the most megabytes held, and the exit code."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([program, *command.split()], cwd=folder, stdout=quiet, stderr=quiet)
    timer = threading.Timer(SECONDS_ALLOWED, process.kill)
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status)


def write(case: str, count: int, folder: Path) -> None:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    if os.fork() == 0:
        folder.mkdir(exist_ok=True)
        if case in JOBS:
            files = JOBS[case][0](count)
        else:
            (folder / "a.bin").write_bytes(buffer(elements(count)))
            files = {"a.gltf": json.dumps(model(elements(count), CASES[case](count)), separators=(",", ":"))}
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        os._exit(0)
    os.wait()


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program, count = str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    print("| many | command | CPU, s | step | memory, MB | step |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = {Path(scratch, "few"): count // 10, Path(scratch, "many"): count}
        for case in sys.argv[3:] or [*CASES, *JOBS]:
            for folder, size in sizes.items():
                write(case, size, folder)
            commands = {line.split(" --size")[0]: line for line in JOBS[case][1]} if case in JOBS else COMMANDS
            for name, command in commands.items():
                runs = (measure(program, command.replace("N", str(n // 10_000)), at) for at, n in sizes.items())
                (early, small, _), (late, large, code) = runs
                name += f" (exit {code})" if code else ""
                row = f"{late:.2f} | {late / early:.1f}x | {large:.0f} | {large / small:.1f}x"
                print(f"| {case} | {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
