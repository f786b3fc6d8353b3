#!/usr/bin/env python3
"""Shows whether time and memory grow in step with the input: scripts/growth.py PROGRAM [COUNT [CASE...]]

Each case names one thing COUNT times, a million by default, and is then made at a tenth of that size. The thing shrinks
too, so work that is done again for each naming shows as a step of 100x, where one of about 10x is in step.
"""

import base64
import json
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
        (folder / "a.bin").write_bytes(buffer(elements(count)))
        made = model(elements(count), CASES[case](count))
        (folder / "a.gltf").write_text(json.dumps(made, separators=(",", ":")))
        os._exit(0)
    os.wait()


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program, count = str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    print("| named many times | command | CPU, s | step | memory, MB | step |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "few"), Path(scratch, "many")]
        for case in sys.argv[3:] or CASES:
            write(case, count // 10, folders[0])
            write(case, count, folders[1])
            for name, command in COMMANDS.items():
                (early, small, _), (late, large, code) = (measure(program, command, folder) for folder in folders)
                name += f" (exit {code})" if code else ""
                row = f"{late:.2f} | {late / early:.1f}x | {large:.0f} | {large / small:.1f}x"
                print(f"| {case} | {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
