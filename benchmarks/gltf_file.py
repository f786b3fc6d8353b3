"""Builds a glTF file from NumPy arrays, for the benchmarks that generate their models."""

import base64
import json
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Item = dict[str, Any]
COMPONENTS = {"|u1": 5121, "<u2": 5123, "<u4": 5125, "<f4": 5126}


class GltfFile:
    """Every node that is no other's child is a root of its one scene."""

    def __init__(self) -> None:
        self.tables: defaultdict[str, list[Any]] = defaultdict(list)
        self.data = bytearray()

    def put(self, table: str, **fields: Any) -> int:
        self.tables[table].append(fields)
        return len(self.tables[table]) - 1

    def view(self, data: bytes) -> int:
        start = len(self.data)
        self.data += data.ljust((len(data) + 3) // 4 * 4, b"\0")
        return self.put("bufferViews", buffer=0, byteOffset=start, byteLength=len(data))

    def accessor(self, rows: NDArray[Any], has_bounds: bool = False) -> int:
        """`rows` has one element in each row. Floats are stored in 32 bits."""
        rows = rows.reshape(len(rows), -1).astype("<f4" if rows.dtype.kind == "f" else rows.dtype)
        kind = {1: "SCALAR", 16: "MAT4"}.get(rows.shape[1], f"VEC{rows.shape[1]}")
        bounds = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()} if has_bounds else {}
        view, component = self.view(rows.tobytes()), COMPONENTS[rows.dtype.str]
        return self.put("accessors", bufferView=view, componentType=component, count=len(rows), type=kind, **bounds)

    def mesh(self, attributes: dict[str, NDArray[Any]], indices: NDArray[Any] | None, material: int) -> int:
        stored = {name: self.accessor(rows, name == "POSITION") for name, rows in attributes.items()}
        primitive: Item = {"attributes": stored, "material": material}
        if indices is not None:
            primitive["indices"] = self.accessor(indices.astype(np.uint16 if indices.max() < 65535 else np.uint32))
        return self.put("meshes", primitives=[primitive])

    def save(self, path: Path, is_embedded: bool = False) -> None:
        """A `.gltf` gets its buffer as base64 if it `is_embedded`, and otherwise in a `.bin` beside it."""
        buffer: Item = {"byteLength": len(self.data)}
        if is_embedded:
            buffer["uri"] = "data:application/gltf-buffer;base64," + base64.b64encode(self.data).decode()
        elif path.suffix == ".gltf":
            buffer["uri"] = f"{path.stem}.bin"
            path.with_suffix(".bin").write_bytes(self.data)
        children = {child for node in self.tables["nodes"] for child in node.get("children", [])}
        roots = [node for node in range(len(self.tables["nodes"])) if node not in children]
        document = {"asset": {"version": "2.0"}, "scenes": [{"nodes": roots}], **self.tables, "buffers": [buffer]}
        text = json.dumps(document, separators=(",", ":")).encode()
        if path.suffix == ".glb":
            chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self.data))]
            body = b"".join(struct.pack("<I4s", len(chunk), kind) + chunk for kind, chunk in chunks)
            text = struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
        path.write_bytes(text)
