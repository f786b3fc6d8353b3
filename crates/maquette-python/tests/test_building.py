"""Models from arrays and from trimesh."""

from typing import Any

import numpy as np
import pytest
import trimesh
from models import FLAG_FACES, FLAG_POSITIONS, FLAG_TEXELS, FLAG_UVS
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import maquette


def top_and_bottom(renderer: maquette.Renderer, model: maquette.Model) -> list[list[int]]:
    colors = renderer.render(model, size=32, from_=(0, 0, 1), layers=["base_color"])["base_color"][0]
    return [colors[8, 16, :3].tolist(), colors[24, 16, :3].tolist()]


def test_arrays_of_any_type_and_layout_are_copied() -> None:
    vertices = np.asfortranarray(FLAG_POSITIONS, np.float64)
    model = maquette.from_arrays(vertices, FLAG_FACES.tolist())
    vertices[:] = 9
    for same in (model, maquette.load(model.to_bytes())):
        assert_array_equal(same.pose().triangles()[0], FLAG_POSITIONS)
        assert_array_equal(same.pose().triangles()[1], FLAG_FACES)
    assert [finding for finding in maquette.check(model.to_bytes()) if finding.severity == "error"] == []
    assert maquette.from_arrays(FLAG_POSITIONS).meshes[0].primitives[0].topology == "points"


def test_textures_and_colours_are_drawn_as_given(renderer: maquette.Renderer) -> None:
    textured = maquette.from_arrays(FLAG_POSITIONS, FLAG_FACES, uvs=FLAG_UVS, texture=FLAG_TEXELS[..., :3])
    assert top_and_bottom(renderer, textured) == [[255, 0, 0], [0, 0, 255]]
    assert top_and_bottom(renderer, maquette.load(textured.to_bytes())) == [[255, 0, 0], [0, 0, 255]]
    painted = maquette.from_arrays(FLAG_POSITIONS, FLAG_FACES, colors=[[200, 100, 50]] * 4)
    assert_allclose(top_and_bottom(renderer, painted), [[200, 100, 50]] * 2, atol=1)
    plain = maquette.from_arrays(FLAG_POSITIONS, FLAG_FACES, base_color=(0.5, 0.0, 1.0))
    assert_allclose(top_and_bottom(renderer, plain), [[188, 0, 255]] * 2, atol=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vertices": np.zeros((3, 4))}, r"shape \(N, 3\), and not \(3, 4\)"),
        ({"vertices": FLAG_POSITIONS * np.nan}, "finite"),
        ({"vertices": [[0, 0, 0], [1]]}, "not an array"),
        ({"faces": [[0, 1, 4]]}, "from 0 to 4, but there are 4 vertices"),
        ({"faces": [[0, 1, -1]]}, "from -1 to 1"),
        ({"faces": [[0.0, 1, 2]]}, "integers"),
        ({"normals": np.ones((3, 3))}, r"shape \(4, 3\)"),
        ({"colors": np.full((4, 3), 255.0)}, "floats from 0 to 1"),
        ({"texture": FLAG_TEXELS}, "needs uvs"),
        ({"texture": np.ones((2, 2, 3)), "uvs": FLAG_UVS}, "uint8"),
        ({"alpha_mode": "glass"}, "opaque, mask or blend"),
    ],
)
def test_wrong_arrays_are_refused(arguments: dict[str, Any], message: str) -> None:
    with pytest.raises(maquette.Error, match=message):
        maquette.from_arrays(**{"vertices": FLAG_POSITIONS, "faces": FLAG_FACES, **arguments})


def test_a_trimesh_keeps_its_texture_upright_and_its_face_colours(renderer: maquette.Renderer) -> None:
    uvs = FLAG_UVS * [1, -1] + [0, 1]
    visual = trimesh.visual.TextureVisuals(uv=uvs, image=Image.fromarray(FLAG_TEXELS))
    textured = trimesh.Trimesh(FLAG_POSITIONS, FLAG_FACES, visual=visual, process=False)
    assert top_and_bottom(renderer, maquette.from_trimesh(textured)) == [[255, 0, 0], [0, 0, 255]]
    painted = trimesh.Trimesh(FLAG_POSITIONS, FLAG_FACES, face_colors=[[0, 255, 0], [255, 255, 0]], process=False)
    assert top_and_bottom(renderer, maquette.from_trimesh(painted)) == [[255, 255, 0], [0, 255, 0]]
    assert maquette.from_trimesh(trimesh.PointCloud(FLAG_POSITIONS)).meshes[0].primitives[0].topology == "points"


def test_a_trimesh_scene_keeps_its_instances_and_their_winding() -> None:
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box(), geom_name="box", node_name="plain")
    mirrored = np.array([[-2, 0, 0, 5], [0, 1, 0.5, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    scene.graph.update("mirrored", matrix=mirrored, geometry="box")
    model = maquette.from_trimesh(scene)
    assert (len(model.meshes), [node.name for node in model.nodes]) == (1, ["plain", "mirrored"])
    flattened = trimesh.Trimesh(*model.pose().triangles())
    assert_allclose(flattened.bounds, scene.bounds)
    assert flattened.volume == pytest.approx(3)
