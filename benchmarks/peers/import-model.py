"""Times one import of a file, without start-up, and prints it as the `Reading` of `src/reading.rs`.

    python import-model.py trimesh|blender FILE
"""

import importlib
import json
import resource
import sys
import time
from collections.abc import Callable


def with_trimesh(path: str) -> Callable[[], int]:
    trimesh = importlib.import_module("trimesh")
    # Processing welds the vertices, which maquette does for STL only.
    return lambda: len(trimesh.load(path, process=path.endswith(".stl")).faces)


def with_blender(path: str) -> Callable[[], int]:
    bpy = importlib.import_module("bpy")
    bpy.ops.wm.read_factory_settings(use_empty=True)

    def read() -> int:
        bpy.ops.wm.usd_import(filepath=path)
        return sum(len(mesh.loops) - 2 * len(mesh.polygons) for mesh in bpy.data.meshes)

    return read


def main() -> None:
    peer, path = sys.argv[1:]
    read = {"trimesh": with_trimesh, "blender": with_blender}[peer](path)
    start, cpu_start = time.perf_counter(), time.process_time()
    triangles = read()
    ms, cpu_ms = 1e3 * (time.perf_counter() - start), 1e3 * (time.process_time() - cpu_start)
    if not triangles:
        sys.exit(f"{peer} read nothing from {path}")
    peak_bytes = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print("\n" + json.dumps({"ms": ms, "cpu_ms": cpu_ms, "peak_bytes": peak_bytes, "triangles": triangles}), flush=True)


if __name__ == "__main__":
    main()
