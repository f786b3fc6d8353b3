#!/usr/bin/env python3
"""Fails if the library's API has lost or changed anything that interface/library.txt records.

It reads the pages that rustdoc makes. What is new must be recorded too: RECORD=1 adds it, and takes nothing away.
"""

import html
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "interface/library.txt"
# The folders of rustdoc's pages, with those that define an item before those that only export it again.
HOMES = ("maquette_scene", "maquette_scene/view", "maquette_io", "maquette_render", "maquette")
# Marker traits that programs do not name, and that come and go with the compiler.
UNSTABLE_TRAITS = ("Freeze", "Unpin", "UnwindSafe", "StructuralPartialEq", "TrivialClone")


def plain(markup: str) -> str:
    """The declaration on one line, without the names of arguments, which no caller depends on."""
    markup = re.sub(r"<summary.*?</summary>", "", markup, flags=re.DOTALL).replace("</div>", " ")
    text = " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup.replace("<div", " <div"))).replace("ⓘ", "").split())
    text = re.sub(r", ([)}])", r"\1", text).replace("( ", "(")
    return re.sub(r"(\(|, )(\w+|\[[\w, ]+\]): (?=[^{]*\))", r"\1", text) if "fn " in text else text


def declarations(page: str) -> Iterator[str]:
    page = page.split('id="blanket-implementations"')[0]
    found = re.search(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL)
    whole = plain(found[1]) if found else ""
    if "#[non_exhaustive]" in whole or "private fields" in whole:
        # It may gain members, so each is a line. In any other type a new member is a break, and so changes its line.
        yield re.split(r" \{|\(", whole.replace("#[non_exhaustive] ", ""))[0]
        members = r'id="structfield\.\w+".*?<code>(.*?)</code>|id="variant\.\w+".*?class="code-header">(.*?)</h3>(.*?)(?=<section|<h2)'
        for field, variant, below in re.findall(members, page, re.DOTALL):
            fields = re.findall(r'class="section-header">.*?<code>(.*?)</code>', below)
            yield plain(field or " ".join([variant, *fields]))
    else:
        # A trait may gain methods that have a body.
        required, *provided = re.split(r" // Provided methods? ", whole)
        yield required.removesuffix(" }") if whole.startswith("pub trait") else required
        yield from re.findall(r"fn .*? \{ \.\.\. \}", "".join(provided))
    own = page.split('<h2 id="deref-methods')[0].split('<h2 id="trait-implementations"')[0]
    yield from map(plain, re.findall(r'<h4 class="code-header">(pub .*?)</h4>', own, re.DOTALL))
    for header in map(plain, re.findall(r'<h3 class="code-header">(impl.*?)</h3>', page, re.DOTALL)):
        if " for " in header and " !" not in header and not any(name in header for name in UNSTABLE_TRAITS):
            yield header


def present() -> set[str]:
    strict = {**os.environ, "RUSTDOCFLAGS": "-D warnings"}
    # With an example among its targets, cargo picks the features that clippy had, and so checks no dependency again.
    command = ["cargo", "doc", "--locked", "--no-deps", "--lib", "--example", "pack_file", "--workspace"]
    subprocess.run(command, cwd=ROOT, env=strict, check=True)
    metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version", "1"], cwd=ROOT)
    folder = Path(json.loads(metadata)["target_directory"]) / "doc"
    lines: set[str] = set()
    for file, name in re.findall(r'<li><a href="([^"#]+\.html)">([^<]+)</a>', (folder / "maquette/all.html").read_text()):
        if not name.startswith("wgpu30::wgpu::"):
            # Only the page of the crate that defines an item has the `Item` of an `impl Iterator`.
            pages = (folder / crate / file for crate in HOMES)
            page = next(page for page in pages if page.exists())
            lines.update(f"{name}: {line}" for line in declarations(page.read_text()))
    return lines


def main() -> int:
    now, recorded = present(), set(RECORD.read_text().splitlines())
    if lost := recorded - now:
        print("Programs rely on these, which are gone or changed:", *sorted(lost), sep="\n  ")
        return 1
    if "RECORD" in os.environ:
        RECORD.write_text("".join(f"{line}\n" for line in sorted(now)))
    elif new := now - recorded:
        print("If these are to be kept for good, run this with RECORD=1:", *sorted(new), sep="\n  ")
        return 1
    print(f"{len(now)} declarations hold")
    return 0


if __name__ == "__main__":
    sys.exit(main())
