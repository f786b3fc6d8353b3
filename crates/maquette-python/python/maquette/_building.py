"""Builds a model from arrays, or from the objects of trimesh."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maquette import _native
from maquette._error import invalid
from maquette._model import Model

# A matt, light grey that shows shape well. glTF's default material is a rough metal.
_PLAIN_COLOR, _PLAIN_ROUGHNESS = (0.6, 0.6, 0.6, 1.0), 0.6


@dataclass
class _Part:
    """A mesh with its material, as `building.rs` reads it."""

    attributes: dict[str, tuple[int, bytes]]
    faces: bytes | None
    factors: dict[str, list[float]]
    alpha_mode: str = "opaque"
    double_sided: bool = True
    name: str | None = None
    textures: dict[str, tuple[int, int, bytes]] = field(default_factory=dict)
    placements: list[tuple[str | None, list[list[float]]]] = field(default_factory=list)


def _numbers(name: str, values: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise invalid(f"{name} are not an array: {error}") from None
    if array.dtype.kind not in "iuf":
        raise invalid(f"{name} must be numbers, and not {array.dtype}")
    return array


def _rows(name: str, values: ArrayLike, widths: tuple[int, ...], count: int | None) -> NDArray[Any]:
    array = _numbers(name, values)
    if array.ndim != 2 or array.shape[1] not in widths or count not in (None, len(array)):
        shapes = " or ".join(f"({'N' if count is None else count}, {width})" for width in widths)
        raise invalid(f"{name} must have the shape {shapes}, and not {array.shape}")
    return array


def _packed(name: str, rows: NDArray[Any]) -> tuple[int, bytes]:
    with np.errstate(over="ignore"):
        floats = rows.astype("<f4", copy=False)
    if not np.isfinite(floats).all():
        raise invalid(f"{name} must be finite 32-bit floats")
    return rows.shape[1], floats.tobytes()


def _linear(name: str, colors: NDArray[Any]) -> NDArray[Any]:
    """Integers are sRGB from 0 to 255, with a linear alpha. Floats are linear already."""
    is_srgb = colors.dtype.kind != "f"
    shares = colors / 255 if is_srgb else colors
    if not ((shares >= 0) & (shares <= 1)).all():
        raise invalid(f"{name} must be integers from 0 to 255, or floats from 0 to 1")
    if is_srgb:
        rgb = shares[..., :3]
        shares[..., :3] = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return shares


def _texture(pixels: ArrayLike) -> tuple[int, int, bytes]:
    array = np.asarray(pixels)
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] not in (3, 4) or array.size == 0:
        raise invalid(
            f"a texture must be uint8 with the shape (height, width, 3 or 4), not {array.dtype} {array.shape}"
        )
    rgba = np.full((*array.shape[:2], 4), 255, np.uint8)
    rgba[..., : array.shape[2]] = array
    return array.shape[1], array.shape[0], rgba.tobytes()


def _part(
    vertices: ArrayLike,
    faces: ArrayLike | None,
    normals: ArrayLike | None = None,
    uvs: ArrayLike | None = None,
    colors: ArrayLike | None = None,
) -> _Part:
    positions = _rows("the vertices", vertices, (3,), None)
    count, attributes, indices = len(positions), {"POSITION": _packed("the vertices", positions)}, None
    if normals is not None:
        attributes["NORMAL"] = _packed("the normals", _rows("the normals", normals, (3,), count))
    if uvs is not None:
        attributes["TEXCOORD_0"] = _packed("the uvs", _rows("the uvs", uvs, (2,), count))
    if colors is not None:
        attributes["COLOR_0"] = _packed("the colors", _linear("the colors", _rows("the colors", colors, (3, 4), count)))
    if faces is not None:
        corners = _rows("the faces", faces, (3,), None)
        if corners.dtype.kind == "f":
            raise invalid(f"the faces must be integers, and not {corners.dtype}")
        if corners.size and not 0 <= corners.min() <= corners.max() < count:
            raise invalid(f"the faces index from {corners.min()} to {corners.max()}, but there are {count} vertices")
        indices = corners.astype("<u4", copy=False).tobytes()
    base_color = list(_PLAIN_COLOR) if colors is None else [1.0] * 4
    return _Part(attributes, indices, {"base_color": base_color, "metallic": [0], "roughness": [_PLAIN_ROUGHNESS]})


def from_arrays(
    vertices: ArrayLike,
    faces: ArrayLike | None = None,
    *,
    normals: ArrayLike | None = None,
    uvs: ArrayLike | None = None,
    colors: ArrayLike | None = None,
    texture: ArrayLike | None = None,
    base_color: ArrayLike | None = None,
    metallic: float = 0,
    roughness: float = _PLAIN_ROUGHNESS,
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque",
    double_sided: bool = True,
    name: str | None = None,
) -> Model:
    """A model of one mesh, with (N, 3) vertices and (M, 3) faces. Without faces it is a point cloud.

    `normals`, `uvs` and `colors` have a row for each vertex. Without normals, the faces are flat. `texture` is RGB or
    RGBA bytes, with the uv (0, 0) at its top left. A colour in integers is sRGB, and one in floats is linear.
    """
    part = _part(vertices, faces, normals, uvs, colors)
    if texture is not None:
        if uvs is None:
            raise invalid("a texture needs uvs")
        part.textures["base_color"], part.factors["base_color"] = _texture(texture), [1.0] * 4
    if base_color is not None:
        color = _numbers("the base color", base_color)
        if color.shape not in ((3,), (4,)):
            raise invalid("the base color must be three or four numbers")
        part.factors["base_color"] = [*_linear("the base color", color).tolist(), 1.0][:4]
    if not (0 <= metallic <= 1 and 0 <= roughness <= 1):
        raise invalid("metallic and roughness must be from 0 to 1")
    part.factors.update(metallic=[metallic], roughness=[roughness])
    part.alpha_mode, part.double_sided, part.name = alpha_mode, double_sided, name
    part.placements.append((name, np.eye(4).tolist()))
    return Model(_native.build([part]), name)


_TRIMESH_TEXTURES = {
    "base_color": "baseColorTexture",
    "metallic_roughness": "metallicRoughnessTexture",
    "normal": "normalTexture",
    "occlusion": "occlusionTexture",
    "emissive": "emissiveTexture",
}


def _take_material(part: _Part, material: Any) -> None:
    """Gives `part` a material of trimesh. Only its PBR materials can be metal."""
    is_pbr = hasattr(material, "baseColorFactor")
    pbr = material if is_pbr else material.to_pbr()
    if "TEXCOORD_0" in part.attributes:
        images = {slot: getattr(pbr, name) for slot, name in _TRIMESH_TEXTURES.items()}
        part.textures = {slot: _texture(image.convert("RGBA")) for slot, image in images.items() if image is not None}
    # trimesh gives a plain material a grey diffuse colour even when it has an image.
    is_white = pbr.baseColorFactor is None or (not is_pbr and "base_color" in part.textures)
    part.factors["base_color"] = [1.0] * 4 if is_white else (np.asarray(pbr.baseColorFactor) / 255).tolist()
    if is_pbr:
        for factor, value in (("metallic", pbr.metallicFactor), ("roughness", pbr.roughnessFactor)):
            part.factors[factor] = [1.0 if value is None else float(value)]
        for factor, values in (("emissive", pbr.emissiveFactor), ("alpha_cutoff", pbr.alphaCutoff)):
            part.factors.update({} if values is None else {factor: np.atleast_1d(values).tolist()})
        part.alpha_mode, part.double_sided = (pbr.alphaMode or "opaque").lower(), bool(pbr.doubleSided)


def _trimesh_part(geometry: Any) -> _Part:
    if not hasattr(geometry, "vertices") or hasattr(geometry, "entities"):
        raise TypeError(f"expected a Trimesh, a PointCloud or a Scene of those, and not {type(geometry).__name__}")
    vertices, faces, visual = geometry.vertices, getattr(geometry, "faces", None), geometry.visual
    if faces is None:
        return _part(vertices, None, colors=geometry.colors if len(geometry.colors) else None)
    if visual.kind == "face":
        corners = np.arange(faces.size).reshape(-1, 3)
        return _part(vertices[faces.ravel()], corners, colors=np.repeat(visual.face_colors, 3, axis=0))
    # trimesh makes up smooth normals when asked, so only those that it already holds are taken.
    normals = geometry.vertex_normals if "vertex_normals" in geometry._cache else None
    if visual.kind != "texture":
        return _part(vertices, faces, normals, colors=visual.vertex_colors if visual.kind == "vertex" else None)
    # Its v runs upwards.
    uvs = None if visual.uv is None else np.asarray(visual.uv)[:, :2] * [1, -1] + [0, 1]
    part = _part(vertices, faces, normals, uvs)
    _take_material(part, visual.material)
    return part


def from_trimesh(source: Any) -> Model:
    """A model of a `trimesh.Trimesh`, a `PointCloud` or a `Scene`, with its colours, materials and instances."""
    if hasattr(source, "graph") and hasattr(source, "geometry"):
        placed = [(str(node), *source.graph[node]) for node in source.graph.nodes_geometry]
        parts = {key: _trimesh_part(source.geometry[key]) for key in dict.fromkeys(key for *_, key in placed)}
        for node, matrix, key in placed:
            parts[key].name = str(key)
            parts[key].placements.append((node, np.transpose(matrix).tolist()))
        return Model(_native.build(list(parts.values())))
    part = _trimesh_part(source)
    part.placements.append((None, np.eye(4).tolist()))
    return Model(_native.build([part]))
