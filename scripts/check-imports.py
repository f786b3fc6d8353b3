#!/usr/bin/env python3
"""Fails if the Rust files of any crate import each other in a circle, and prints each circle.

    scripts/check-imports.py [SOURCE_FOLDER...]

An import is a path that starts with `crate`, `super` or the name of a child module, in a `use` or in code. A name that
a module only re-exports counts as an import of the file that defines it. A `mod` declaration and a re-export are not
imports, and neither are comments and unit tests.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Module = tuple[str, ...]
NOT_CODE = re.compile(r"""//[^\n]*|\br(#*)".*?"\1|b?'(?:\\.|[^\\'])'|"(?:\\.|[^\\"])*\"""", re.DOTALL)
USE = re.compile(r"(\bpub(?:\([^)]*\))?\s+)?\buse\s+([^;]+);")


def expand(tree: str, prefix: Module = ()) -> Iterator[tuple[Module, str]]:
    """Yields each path of a `use` tree, with the name that it binds."""
    depth, start = 0, 0
    for at, character in enumerate(tree + ","):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if character != "," or depth > 0:
            continue
        item, start = tree[start:at].strip(), at + 1
        head, brace, rest = item.partition("{")
        head, _, alias = head.partition(" as ")
        path = prefix + tuple(part.strip() for part in head.split("::") if part.strip() not in ("", "self"))
        if brace:
            yield from expand(rest[:-1], path)
        elif item:
            yield path, alias.strip() or path[-1]


class Crate:
    """The modules below one `lib.rs` or `main.rs`."""

    def __init__(self, root_file: Path) -> None:
        self.files: dict[Module, Path] = {}
        self.code: dict[Module, str] = {}
        self.add((), root_file, root_file.parent)
        self.names = {
            module: {name: path for _, tree in USE.findall(code) for path, name in expand(tree)}
            for module, code in self.code.items()
        }

    def add(self, module: Module, file: Path, folder: Path) -> None:
        code = NOT_CODE.sub("", file.read_text())
        code = re.split(r"#\[cfg\((?:all\()?test\b[^\]]*\]\s*mod \w+ \{", code)[0]
        code = re.sub(r"#\[cfg\(test\)\]\s*mod \w+;", "", code)
        self.files[module], self.code[module] = file, code
        for name in re.findall(r"\bmod (\w+);", code):
            for child in (folder / f"{name}.rs", folder / name / "mod.rs"):
                if child.exists():
                    self.add((*module, name), child, folder / name)

    def resolve(self, module: Module, path: Module, depth: int = 0) -> Module | None:
        """The module that defines what `path` names in `module`, or None if that is in another crate."""
        for at, part in enumerate(path):
            if part == "crate":
                module = ()
            elif part == "super":
                module = module[:-1]
            elif (*module, part) in self.files:
                module = (*module, part)
            elif part in self.names[module] and depth < 8:
                return self.resolve(module, self.names[module][part] + path[at + 1 :], depth + 1)
            else:
                return module if at > 0 else None
        return module

    def imports(self, module: Module) -> set[Module]:
        code = self.code[module]
        body = USE.sub("", code)
        paths = [tuple(path.split("::")) for path in re.findall(r"(?<![\w:])\w+(?:::\w+)+", body)]
        for public, tree in USE.findall(code):
            paths += [path for path, name in expand(tree) if not public or re.search(rf"\b{re.escape(name)}\b", body)]
        # Importing a module imports nothing yet. The paths that go through it are found in the code.
        found = {self.resolve(module, path) for path in paths if not self.is_module(module, path)}
        return {target for target in found if target is not None and target != module}

    def is_module(self, module: Module, path: Module) -> bool:
        target = self.resolve(module, path)
        return target is not None and target[-1:] == path[-1:]

    def circles(self) -> Iterator[list[Path]]:
        """Yields a shortest circle through each file that is in one, unless it is in one that was yielded before."""
        graph = {module: self.imports(module) for module in self.files}
        seen: set[Module] = set()
        for start in sorted(graph):
            routes, queue = {start: [start]}, [start]
            for module in queue:
                if start in graph[module] and start not in seen:
                    seen.update(routes[module])
                    yield [self.files[step] for step in (*routes[module], start)]
                for target in sorted(graph[module] - routes.keys()):
                    routes[target] = [*routes[module], target]
                    queue.append(target)


def main() -> int:
    folders = [Path(name).resolve() for name in sys.argv[1:]] or [ROOT / "crates"]
    roots = [file for folder in folders for name in ("lib.rs", "main.rs") for file in sorted(folder.rglob(name))]
    roots = [file for file in roots if "src" in file.parts and not {"target", "node_modules"} & set(file.parts)]
    circles = [(root, circle) for root in roots for circle in Crate(root).circles()]
    for root, circle in circles:
        print(f"{root.parent}: " + " -> ".join(str(file.relative_to(root.parent)) for file in circle))
    return 1 if circles else 0


if __name__ == "__main__":
    sys.exit(main())
