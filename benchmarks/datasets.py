#!/usr/bin/env python3
"""Times a folder run that writes 24 views of each model, with colour, depth, normals and mask, in several layouts.

    python benchmarks/datasets.py [FOLDER] [--copies 20] [--bin maquette] [-- MORE OPTIONS]

Each GLB below FOLDER is drawn that many times, under different names. Without a folder, ten models are generated.
The time is that of the whole process.
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from models import write_textured

VIEWS = 24
OPTIONS = [
    "--size",
    "512x512",
    "--views",
    f"sphere:{VIEWS}",
    "--layers",
    "color,depth,normals,mask",
    "--unit-box",
    "-q",
]
LAYOUTS = {"npy": [], "npz": ["--arrays", "npz"], "png": ["--arrays", "png"]}
LAYOUTS["webdataset"] = ["--layout", "webdataset", "--arrays", "png"]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("more", nargs="*", help="further options of `maquette render`")
    parser.add_argument("--copies", type=int, default=20)
    parser.add_argument("--bin", default="maquette")
    parser.add_argument("--only", choices=list(LAYOUTS), action="append")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        models, out = Path(scratch, "models"), Path(scratch, "out")
        models.mkdir()
        folder = arguments.folder or Path(scratch, "generated")
        if not arguments.folder:
            folder.mkdir()
            write_textured(folder, 10)
        for number, model in enumerate(sorted(folder.rglob("*.glb")) * arguments.copies):
            shutil.copy(model, models / f"{number:05}.glb")
        views = VIEWS * len(list(models.iterdir()))
        for name in arguments.only or LAYOUTS:
            started, used = time.perf_counter(), processor_seconds()
            command = [arguments.bin, "render", models, "-o", out, *OPTIONS, *LAYOUTS[name], *arguments.more]
            subprocess.run(command, check=True)
            seconds, used = time.perf_counter() - started, processor_seconds() - used
            size = sum(file.stat().st_size for file in out.iterdir())
            print(
                f"{name:>10}: {views / seconds:5.0f} views/s, {used / views * 1e3:.1f} ms of CPU and {size / views / 1e3:.0f} KB a view"
            )
            shutil.rmtree(out)


if __name__ == "__main__":
    main()
