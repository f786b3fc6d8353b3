#!/usr/bin/env python3
"""Writes docs/licences.md, the list of the crates that maquette is built from. With --check, fails if it is stale."""

import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/licences.md"
PLATFORMS = ["x86_64-unknown-linux-gnu", "x86_64-pc-windows-msvc", "aarch64-apple-darwin", "wasm32-unknown-unknown"]
HEADER = """# Third-party licences

maquette is built from these crates, on one platform or another. Each one's source holds its licence text, which whoever
distributes a binary must pass on. `scripts/licences.py` writes this page.

"""


def page() -> str:
    command = ["cargo", "tree", "--locked", "--edges", "normal", "--prefix", "none", "--format", "{p}|{l}"]
    command += [f"--target={platform}" for platform in PLATFORMS]
    native = subprocess.check_output([*command, "-p", "maquette", "-p", "maquette-python"], cwd=ROOT, text=True)
    browser = subprocess.check_output([*command, "--workspace"], cwd=ROOT / "crates/maquette-web", text=True)
    crates = defaultdict(set)
    for line in filter(None, (native + browser).splitlines()):
        package, licence = line.removesuffix(" (*)").split("|")
        if not licence and str(ROOT) not in package:
            sys.exit(f"{package} states no licence")
        if str(ROOT) not in package:
            choices = [licence] if "(" in licence else licence.replace("/", " OR ").split(" OR ")
            crates[" OR ".join(sorted(map(str.strip, choices)))].add(package.split()[0])
    entries = (f"- **{licence}**: {', '.join(sorted(names))}" for licence, names in sorted(crates.items()))
    lines = (textwrap.fill(entry, 120, subsequent_indent="  ", break_on_hyphens=False) for entry in entries)
    return HEADER + "\n".join(lines) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit("docs/licences.md is stale; run scripts/licences.py")
