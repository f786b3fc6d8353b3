"""The models that the tests load, as glTF that is put together here without maquette."""

from __future__ import annotations

import io
import json
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

FLAG_POSITIONS = np.array([[0, 0, 0], [1, 0, 0], [1, 2, 0], [0, 2, 0]], np.float32)
FLAG_FACES = np.array([[0, 1, 2], [0, 2, 3]], np.uint16)
FLAG_UVS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]], np.float32)
# Red above, and blue below.
FLAG_TEXELS = np.array([[[255, 0, 0, 255]] * 2] * 4 + [[[0, 0, 255, 255]] * 2] * 4, np.uint8)

_COMPONENTS = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf:
    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": []}
        self.buffer = b""

    def view(self, content: bytes, **fields: int) -> int:
        self.json["bufferViews"].append(
            {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(content), **fields}
        )
        self.buffer += content + bytes(-len(content) % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, values: NDArray[Any], **fields: object) -> int:
        rows = values.reshape(len(values), -1)
        if "bufferView" not in fields:
            fields["bufferView"] = self.view(rows.tobytes())
        kind = {"componentType": _COMPONENTS[rows.dtype.name], "type": _TYPES[rows.shape[1]], "count": len(rows)}
        self.json["accessors"].append({**kind, "min": rows.min(0).tolist(), "max": rows.max(0).tolist(), **fields})
        return len(self.json["accessors"]) - 1

    def clip(self, name: str, node: int, path: str, values: list[list[float]]) -> None:
        times, keys = np.array([0, 1], np.float32), np.array(values, np.float32)
        sampler = {"input": self.accessor(times), "output": self.accessor(keys)}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        self.json.setdefault("animations", []).append({"name": name, "samplers": [sampler], "channels": [channel]})

    def glb(self) -> bytes:
        text = json.dumps({**self.json, "buffers": [{"byteLength": len(self.buffer)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.buffer), b"BIN") + self.buffer
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def separate(self) -> tuple[bytes, dict[str, bytes]]:
        buffers = [{"byteLength": len(self.buffer), "uri": "data/flag.bin"}]
        return json.dumps({**self.json, "buffers": buffers}).encode(), {"data/flag.bin": self.buffer}


def flag() -> Gltf:
    """A textured quad, 1 m wide and 2 m high, that faces +Z. Its top follows the joint "top", and its bottom "base".

    In one second the clip "Lean" moves the top by 1 m along +X, and "Walk" moves the base by 2 m along +Z. The morph
    target "wide" moves the right edge by 1 m along +X. Positions and uvs are interleaved.
    """
    gltf, png = Gltf(), io.BytesIO()
    Image.fromarray(FLAG_TEXELS).save(png, "png")
    both = gltf.view(np.hstack([FLAG_POSITIONS, FLAG_UVS]).tobytes(), byteStride=20)
    attributes = {
        "POSITION": gltf.accessor(FLAG_POSITIONS, bufferView=both),
        "TEXCOORD_0": gltf.accessor(FLAG_UVS, bufferView=both, byteOffset=12),
        "JOINTS_0": gltf.accessor(np.array([[0, 0, 0, 0]] * 2 + [[1, 0, 0, 0]] * 2, np.uint8)),
        "WEIGHTS_0": gltf.accessor(np.array([[255, 0, 0, 0]] * 4, np.uint8), normalized=True),
    }
    wide = {"POSITION": gltf.accessor(FLAG_POSITIONS * np.array([1, 0, 0], np.float32))}
    primitive = {
        "attributes": attributes,
        "indices": gltf.accessor(FLAG_FACES.ravel()),
        "material": 0,
        "targets": [wide],
    }
    binds = np.array([np.eye(4), np.eye(4)], np.float32)
    binds[1, 3, 1] = -2
    surface = {"baseColorTexture": {"index": 0}, "metallicFactor": 0, "roughnessFactor": 0.75}
    gltf.json.update(
        scene=0,
        scenes=[{"nodes": [0, 2]}],
        nodes=[
            {"name": "base", "children": [1]},
            {"name": "top", "translation": [0, 2, 0]},
            {"name": "cloth", "mesh": 0, "skin": 0},
        ],
        meshes=[{"name": "flag", "primitives": [primitive], "extras": {"targetNames": ["wide"]}}],
        skins=[{"joints": [0, 1], "inverseBindMatrices": gltf.accessor(binds)}],
        materials=[{"name": "dye", "pbrMetallicRoughness": surface, "doubleSided": True}],
        textures=[{"source": 0}],
        images=[{"bufferView": gltf.view(png.getvalue()), "mimeType": "image/png"}],
    )
    gltf.clip("Lean", 1, "translation", [[0, 2, 0], [1, 2, 0]])
    gltf.clip("Walk", 0, "translation", [[0, 0, 0], [0, 0, 2]])
    return gltf


def tetrahedron(size: float = 1) -> bytes:
    """An OBJ with no animation."""
    return f"v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n".encode()


def fog(layers: int) -> bytes:
    """A small GLB of translucent quads that each fill the picture, so that many of them take very long to draw."""
    gltf = Gltf()
    primitive = {
        "attributes": {"POSITION": gltf.accessor(FLAG_POSITIONS)},
        "indices": gltf.accessor(np.tile(FLAG_FACES.ravel(), layers)),
        "material": 0,
    }
    material = {"alphaMode": "BLEND", "doubleSided": True, "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.5]}}
    gltf.json.update(
        scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}], meshes=[{"primitives": [primitive]}], materials=[material]
    )
    return gltf.glb()
