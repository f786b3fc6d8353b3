#!/usr/bin/env python3
"""Runs every benchmark beside its peers, and writes the results into docs/performance.md.

    scripts/benchmark.py [SHARED] [--only WORD...] [--scale 0.1]

SHARED holds `corpus/` and `tools/`. Each section of the page that was measured on them is replaced. Without SHARED, the
models are generated and the tables are only printed. There is then none for FBX, which maquette cannot write.
Peers are installed below target/peers, with pip, npm and micromamba.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = Path(os.environ.get("PEERS", ROOT / "target/peers"))
BUILT = ROOT / "target/release"
PAGE = ROOT / "docs/performance.md"
PYTHON = PEERS / "python/bin/python"
DRAWN_BY_FILLY = """
import contextlib, sys, filly
renderer = filly.Renderer()
scene, target = renderer.create_scene(), renderer.create_render_target(width=64, height=64)
scene.add_directional_light(direction=(-1, -1, -2), intensity=100_000)
for path in sys.argv[1:]:
    with contextlib.suppress(filly.FillyError, ValueError), contextlib.closing(scene.load(path)) as model:
        scene.camera = renderer.create_camera()
        scene.camera.frame(model, aspect=1, fit="box")
        renderer.render(scene, target)
        if target.read()[..., :3].std() > 5:
            print(path)
"""


def run(*command: str | Path) -> str:
    print("+", *command, file=sys.stderr)
    environment = {**os.environ, "NODE_PATH": str(PEERS / "node_modules")}
    return subprocess.run(command, cwd=ROOT, env=environment, check=True, text=True, stdout=subprocess.PIPE).stdout


def install_peers(needs_assimp: bool) -> None:
    if not PYTHON.exists():
        run(sys.executable, "-m", "venv", PEERS / "python")
        run(PYTHON, "-m", "pip", "install", "-q", "numpy", "pillow", "filly", "f3d", "pygfx", "gltflib", "imageio")
    if not (PEERS / "node_modules/fbx2gltf").exists():
        run("npm", "install", "--silent", "--prefix", PEERS, "three@0.188", "fbx2gltf", "gltf-validator@2.0.0-dev.3.10")
    if needs_assimp and not (PEERS / "assimp").exists():
        run("micromamba", "create", "-q", "-y", "-p", PEERS / "assimp", "-c", "conda-forge", "assimp")


def generated(kind: str, scale: float = 1) -> Path:
    folder = PEERS / f"generated-{kind}-{scale:g}"
    if not folder.exists():
        run(PYTHON, ROOT / "benchmarks/models.py", kind, folder, "--scale", str(scale))
    return folder


def stress(shared: Path | None, scale: float) -> Path:
    if not shared:
        return generated("stress", scale)
    folder = PEERS / f"stress-{scale:g}"
    if not folder.exists():
        run(PYTHON, shared / "tools/make-stress-models", folder, "--scale", str(scale))
    return folder


def collection(shared: Path) -> Path:
    """The corpus's GLB files, and its small glTF ones, that the fastest peer can draw."""
    folder, corpus = PEERS / "collection", shared / "corpus/gltf"
    if not folder.exists():
        small = [model for model in corpus.glob("*/*.gltf") if len(list(model.parent.iterdir())) <= 3]
        # filly draws the first scene, and maquette the default one.
        small = [model for model in small if json.loads(model.read_bytes()).get("scene", 0) == 0]
        plain = [
            model for model in [*corpus.glob("*/*.glb"), *small] if b"extensionsRequired" not in model.read_bytes()
        ]
        drawn = run(PYTHON, "-c", DRAWN_BY_FILLY, *plain)
        for model in (model for model in plain if str(model) in drawn):
            own = [model, *(file for file in model.parent.iterdir() if file.suffix not in (".glb", ".gltf"))]
            (folder / model.parent.name).mkdir(parents=True, exist_ok=True)
            for file in own:
                copy = folder / model.parent.name / file.name
                shutil.copytree(file, copy, dirs_exist_ok=True) if file.is_dir() else shutil.copy(file, copy)
    return folder


def rendering(shared: Path | None, scale: float, models: list[Path]) -> str:
    folders = [collection(shared) if shared else generated("textured"), stress(shared, scale)]
    timer = [f"--timer={shared / 'tools/time-renderers'}"] if shared else []
    return run(PYTHON, ROOT / "scripts/time-rendering.py", *folders, *models, *timer, "--bin", BUILT / "maquette")


def fbx(shared: Path) -> str:
    table = (shared / "corpus/fbx/SOURCES.md").read_text().split("## Larger files")[1].split("\n## ")[0]
    largest = [shared / "corpus/fbx" / name for name in re.findall(r"`(\S+\.fbx)`", table)]
    converter = PEERS / "node_modules/fbx2gltf/bin/Linux/FBX2glTF"
    converter.chmod(0o755)
    return run(BUILT / "fbx", BUILT / "maquette", PEERS / "assimp/lib/libassimp.so", converter, *largest)


def python_with(*packages: str) -> Path:
    """An environment of their own, since Blender needs an old numpy."""
    python = PEERS / packages[0] / "bin/python"
    if not python.exists():
        run(sys.executable, "-m", "venv", PEERS / packages[0])
    run(python, "-m", "pip", "install", "-q", *packages)
    return python


def usdz(shared: Path | None, models: list[Path]) -> str:
    """The corpus's largest packages, and those that maquette writes from `models`."""
    packages = sorted(shared.glob("corpus/usd/*/*.usdz") if shared else [], key=lambda package: package.stat().st_size)[
        -2:
    ]
    for model in models:
        packages.append(PEERS / f"{model.stem}.usdz")
        run(BUILT / "maquette", "convert", model, packages[-1])
    return run(BUILT / "usdz", BUILT / "maquette", python_with("bpy"), *packages)


def for_page(output: str) -> str:
    """Without this machine's folders, and fenced unless it is a table already."""
    text = re.sub(r"(?<![\w)])/\S+/", "", output).strip()
    return text if text.startswith("|") else f"```text\n{text}\n```"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", nargs="?", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="+", metavar="SECTION", help="default: all of them")
    parser.add_argument("--scale", type=float, default=0.1, help="of the models for frames; 1 suits a GPU")
    args = parser.parse_args()
    shared: Path | None = args.shared
    install_peers(needs_assimp=bool(shared))
    if shared:
        names = ["DamagedHelmet", "Fox", "BrainStem"]
        helmet, fox, robot = (shared / "corpus/gltf" / name / f"{name}.glb" for name in names)
        gunman = shared / "corpus/fbx/quaternius/Character_Gun.fbx"
    else:
        helmet, fox, robot, gunman = sorted(generated("textured").glob("*.glb"))[:4]

    def dense() -> Path:
        return stress(shared, 1) / "dense.glb"

    sections: dict[str, Callable[[], str]] = {
        "rendering": lambda: rendering(shared, args.scale, [helmet, fox]),
        "load": lambda: run(BUILT / "load", stress(shared, 1)),
        "json": lambda: run(
            BUILT / "json", *(stress(shared, 1) / name for name in ("many-nodes.glb", "many-meshes.gltf", "crowd.glb"))
        ),
        "animation": lambda: run(BUILT / "animation", stress(shared, 0.001) / "crowd.glb"),
        "meshes": lambda: run(BUILT / "meshes", PEERS / "meshes", python_with("trimesh")),
        "usdz": lambda: usdz(shared, [helmet, robot, stress(shared, 0.1) / "dense.glb"]),
        "cooked": lambda: run(BUILT / "cooked", helmet, stress(shared, 1) / "many-meshes.gltf", gunman),
        "check": lambda: run(BUILT / "check", BUILT / "maquette", PEERS / "node_modules", helmet, robot, dense()),
    }

    if shared:
        sections["fbx"] = lambda: fbx(shared)

    run("cargo", "build", "--release", "--workspace", "--bins")
    for name in args.only or sections:
        results = f"<!-- {name} -->\n{for_page(sections[name]())}\n<!-- end -->"
        print(results)
        if shared:
            before, after = re.split(rf"<!-- {name} -->.*?<!-- end -->", PAGE.read_text(), flags=re.DOTALL)
            PAGE.write_text(before + results + after)


if __name__ == "__main__":
    main()
