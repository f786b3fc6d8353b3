"""Drawing into arrays and files."""

import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import models
import numpy as np
import pytest
from conftest import Command
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray
from PIL import Image

import maquette


def world_points(frames: maquette.Frames, index: int) -> NDArray[Any]:
    depth = frames["depth"][index]
    y, x = np.nonzero(depth)
    in_camera = np.linalg.inv(frames["intrinsics"][index]) @ [x + 0.5, y + 0.5, np.ones(len(x))] * depth[y, x]
    points: NDArray[Any] = (frames["world_from_camera"][index] @ [*in_camera, np.ones(len(x))])[:3].T
    return points


@pytest.mark.parametrize("backend", ["vulkan", "gl"])
def test_depth_and_cameras_lead_back_to_the_pose(flag: maquette.Model, backend: str) -> None:
    with maquette.Renderer(backend=backend) as renderer:
        frames = renderer.render(flag.pose("Walk", 0.5), views="sphere:8", size=(48, 32), layers=["color", "depth"])
        assert renderer.adapter.backend == backend
    assert (frames["color"].shape, frames["color"].dtype.name) == ((8, 32, 48, 4), "uint8")
    assert (frames["depth"].shape, frames["depth"].dtype.name) == ((8, 32, 48), "float32")
    assert (frames["intrinsics"].shape, frames["world_from_camera"].shape) == ((8, 3, 3), (8, 4, 4))
    assert frames["time"].tolist() == [0.5] * 8
    assert frames["color"].flags.writeable
    points = np.concatenate([world_points(frames, view) for view in range(8)])
    assert_allclose([points.min(0), points.max(0)], [[0, 0, 1], [1, 2, 1]], atol=0.03)


def test_arrays_equal_the_files_of_the_command(flag_file: Path, renderer: maquette.Renderer, command: Command) -> None:
    words = "--views random:3 --seed 5 --elevation 10..40 --random-turn --size 40x30 --layers color,depth --unit-box"
    done = command("render", flag_file, "-o", "out.png", "--clip", "Lean", "--time", 0.5, *words.split())
    assert done.returncode == 0, done.stderr
    options: dict[str, Any] = {
        "views": "random:3",
        "seed": 5,
        "elevation": (10, 40),
        "random_turn": True,
        "size": (40, 30),
    }
    options.update(layers="color,depth", unit_box=True)
    frames = renderer.render(maquette.load(flag_file).pose("Lean", 0.5), **options)
    described = json.loads(flag_file.with_name("out.json").read_text())
    assert_allclose(frames.info.world_from_model, described["world_from_model"])
    for index, view in enumerate(described["views"]):
        assert_allclose(frames["world_from_camera"][index], view["world_from_camera"])
        assert_allclose(frames["intrinsics"][index], view["intrinsics"])
        assert frames.lights[index] == view["light"]
        assert_array_equal(frames["color"][index], Image.open(flag_file.with_name(view["files"][0])).convert("RGBA"))
        assert_array_equal(frames["depth"][index], np.load(flag_file.with_name(view["files"][1])))


def test_every_layer_and_joints_and_points_come_as_arrays(flag: maquette.Model, renderer: maquette.Renderer) -> None:
    shapes = {"color": (4,), "depth": (), "normals": (3,), "base-color": (4,), "mask": (), "ids": (), "roughness": ()}
    shapes |= {"metalness": (), "emission": (3,), "camera-normals": (3,), "position": (3,), "flow": (2,)}
    options: dict[str, Any] = {
        "views": "ring:2",
        "animate": True,
        "frames": 3,
        "size": 24,
        "joints": True,
        "points": 10,
    }
    frames = renderer.render(flag.pose("Lean"), layers=list(shapes), **options)
    assert {name: frames[name].shape for name in frames.layers} == {name: (6, 24, 24, *s) for name, s in shapes.items()}
    assert (frames["view"].tolist(), frames["step"].tolist()) == ([0, 1] * 3, [0, 0, 1, 1, 2, 2])
    assert_allclose(frames["roughness"][frames["mask"] > 0], 0.75, atol=0.01)
    assert [(shown.id, shown.node_name) for shown in frames.info.objects] == [(frames["ids"].max(), "cloth")]
    assert [(joint.name, joint.parent) for joint in frames.joints] == [("base", None), ("top", 0)]
    assert_allclose(frames["joint_positions"][::2, 1], [[step / 3, 2, 0] for step in range(3)], atol=1e-6)
    assert frames["joint_pixels"].shape == (6, 2, 2)
    assert frames.points is not None
    assert frames.points.positions.shape == (10, 3)
    assert Image.open(io.BytesIO(frames._repr_png_())).size == (6 * 24, len(shapes) * 24)
    assert pickle.loads(pickle.dumps(frames)).joints == frames.joints


def test_frames_show_their_colour_in_a_notebook(flag: maquette.Model, renderer: maquette.Renderer) -> None:
    frames = renderer.render(flag, size=(30, 20))
    assert_array_equal(Image.open(io.BytesIO(frames._repr_png_())), frames["color"][0])
    with pytest.raises(KeyError, match="layers="):
        frames["depth"]


def test_a_mixed_or_edited_pose_is_drawn_as_it_is(flag: maquette.Model, renderer: maquette.Renderer) -> None:
    mixer = maquette.Mixer(flag)
    mixer.add("Walk", weight=0.5).play()
    edited = flag.pose("Walk", 0.5)
    edited.set_transform("base", translation=(0, 0, -4))
    for pose, z in ((mixer.update(0.5), 0.5), (edited, -4)):
        assert_allclose(world_points(renderer.render(pose, size=32, layers="depth"), 0)[:, 2], z, atol=1e-3)


def test_a_panorama_lights_every_call_alike(flag_file: Path, renderer: maquette.Renderer, tmp_path: Path) -> None:
    panorama, options = tmp_path / "sky.hdr", {"size": 16, "background": "environment"}
    panorama.write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([10, 128, 10, 128]) * 8)
    maquette.render_file(flag_file, tmp_path / "lit.png", environment=panorama, **options)  # type: ignore[arg-type]
    for _ in range(2):
        color = renderer.render(flag_file, environment=panorama, **options)["color"][0]  # type: ignore[arg-type]
        assert_array_equal(color, Image.open(tmp_path / "lit.png").convert("RGBA"))
    assert color[0, 0, 1] > 2 * int(color[0, 0, 0])


def test_pick_finds_what_the_picture_shows(flag: maquette.Model, renderer: maquette.Renderer) -> None:
    camera: dict[str, Any] = {"size": 33, "eye": (0.75, 0.5, 9), "target": np.array([0.75, 0.5, 0])}
    picked = renderer.pick(flag.pose("Walk", 1), (16, 16), **camera)
    assert picked is not None
    assert (picked.node_name, picked.material_name, picked.triangle) == ("cloth", "dye", 0)
    assert_allclose(picked.position, [0.75, 0.5, 2], atol=1e-3)
    assert renderer.pick(flag, (0, 0), **camera) is None
    with pytest.raises(maquette.Error, match="outside"):
        renderer.pick(flag, (33, 0), **camera)


def test_save_writes_movies_and_spares_textures(
    flag: maquette.Model, renderer: maquette.Renderer, tmp_path: Path
) -> None:
    assert renderer.save(flag.pose("Lean"), tmp_path / "lean.gif", size=24, frames=5).outputs == [tmp_path / "lean.gif"]
    steps = []
    renderer.save(
        flag, tmp_path / "lean.gif", clip="Lean", size=24, frames=5, progress=lambda *step: steps.append(step)
    )
    assert (Image.open(tmp_path / "lean.gif").n_frames, steps[-1]) == (5, (5, 5))  # type: ignore[attr-defined]
    flag.save(tmp_path / "flag.gltf")
    texture = next(tmp_path.glob("*.png"))
    with pytest.raises(maquette.Error) as refused:
        renderer.save(tmp_path / "flag.gltf", texture)
    assert refused.value.code == "OUTPUT_REFUSED"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"veiws": "ring:2"}, "did you mean views"),
        ({"views": 8}, "views: expected ring:N"),
        ({"size": (0, 4)}, "from 1 to 65535"),
        ({"size": (1, 2, 3)}, "size: expected a width and a height"),
        ({"size": 60000}, "60000"),
        ({"size": 1024, "views": "sphere:100000", "layers": "position"}, "MB of memory"),
        ({"layers": ["colour", "heat"]}, "layers: expected one of color"),
        ({"eye": (0, np.nan, 1)}, "three numbers"),
        ({"exposure": object()}, "expected text, a number"),
        ({"backend": "gl"}, "an option of the renderer"),
        ({"root": "."}, "loaded already"),
        ({"clip": "Run"}, "Lean"),
    ],
)
def test_wrong_options_raise_and_leave_the_renderer_usable(
    flag: maquette.Model, renderer: maquette.Renderer, options: dict[str, Any], message: str
) -> None:
    with pytest.raises(maquette.Error, match=message):
        renderer.render(flag, **options)
    assert renderer.render(flag, size=8, layers="mask")["mask"].any()


def test_an_unknown_adapter_lists_the_known_ones(flag: maquette.Model) -> None:
    with pytest.raises(maquette.Error, match="there are 0: ") as missing:
        maquette.Renderer(adapter="pci:ffff:ff:1f.7").render(flag)
    assert missing.value.code == "ADAPTER_NOT_FOUND"


def test_render_many_keeps_the_order_and_passes_on_failures(folder: Path, renderer: maquette.Renderer) -> None:
    paths, failed = [folder / "flag.glb", folder / "torn.glb", folder / "static/corner.obj"] * 3, []
    drawn = list(renderer.render_many(paths, size=16, time=0.5, on_error=lambda path, _: failed.append(path)))
    assert ([path.name for path, _ in drawn], failed) == (["flag.glb", "corner.obj"] * 3, paths[1::3])
    for path, frames in drawn:
        assert_array_equal(frames["color"], renderer.render(path, size=16, time=0.5, rest_if_static=True)["color"])
    with pytest.raises(maquette.Error, match=r"torn\.glb"):
        list(renderer.render_many(paths, size=16))


def test_threads_share_a_renderer(renderer: maquette.Renderer) -> None:
    def farthest(size: int) -> float:
        frames = renderer.render(models.tetrahedron(size), size=16, layers="depth")
        return float(frames["depth"].max()) / size

    with ThreadPoolExecutor(6) as threads:
        assert_allclose(list(threads.map(farthest, range(1, 40))), farthest(1), rtol=1e-3)


def test_a_traced_picture_covers_what_the_drawn_one_does(flag: maquette.Model, renderer: maquette.Renderer) -> None:
    options: dict[str, Any] = {"size": 32, "background": "transparent"}
    drawn = renderer.render(flag, **options)["color"].astype(int)
    traced = renderer.render(flag, trace=True, trace_samples=8, **options)["color"].astype(int)
    assert (drawn != traced).any()
    assert drawn[..., 3].mean() > 10 > np.abs(drawn - traced)[..., 3].mean()
