"""Each layout of a dataset is read as its own tool reads it, and its depth is reprojected onto the model."""

import io
import json
from pathlib import Path

import numpy as np
import pycolmap
import pytest
import webdataset
from PIL import Image

# The model is the tetrahedron with its corners at the origin and at 1 on each axis.
NORMALS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [3**-0.5] * 3])
OFFSETS = np.array([0, 0, 0, 3**-0.5])
OPTIONS = ["--size", "160x120", "--views", "random:4", "--fov-range", "25..70", "--jitter", "0.2", "--shadows", "off"]
OPTIONS += ["--layers", "color,depth,mask", "--points", "500"]


def covered(depth):
    """The centre and the depth of each pixel that shows the model."""
    y, x = np.nonzero(depth)
    assert len(x) > 300
    return np.stack([x, y], axis=1) + 0.5, depth[y, x].astype(float)


def assert_reprojects(pixels, points, project):
    """Each point, moved onto the nearest face of the model, is within 0.1 pixel of where it came from."""
    heights = points @ NORMALS.T - OFFSETS
    nearest = np.abs(heights).argmin(axis=1)
    on_model = points - NORMALS[nearest] * heights[np.arange(len(points)), nearest, None]
    assert np.abs(on_model - points).max() < 1e-3
    assert on_model.min() > -1e-3 and on_model.sum(axis=1).max() < 1.001
    assert np.linalg.norm(project(on_model) - pixels, axis=1).max() < 0.1


def assert_pinhole_reprojects(depth, intrinsics, world_from_camera):
    pixels, depths = covered(depth)
    rotation, eye = world_from_camera[:3, :3], world_from_camera[:3, 3]
    rays = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(intrinsics).T

    def project(points):
        seen = (points - eye) @ rotation @ intrinsics.T
        return seen[:, :2] / seen[:, 2:]

    assert_reprojects(pixels, (rays * depths[:, None]) @ rotation.T + eye, project)


@pytest.fixture
def dataset(command, folder, tmp_path):
    def draw(layout, *more):
        done = command("render", folder / "static", "-o", "out", "--layout", layout, *OPTIONS, *more)
        assert done.returncode == 0, done.stderr
        return tmp_path / "out"

    return draw


def test_pycolmap_reads_the_cameras_and_the_points(dataset):
    root = dataset("colmap") / "corner.obj.colmap"
    model = pycolmap.Reconstruction(root / "sparse/0")
    assert (model.num_images(), model.num_cameras(), model.num_points3D()) == (4, 4, 500)
    cloud = np.array([point.xyz for point in model.points3D.values()])
    assert np.abs(cloud @ NORMALS.T - OFFSETS).min(axis=1).max() < 1e-6
    for image in model.images.values():
        depth = np.load(root / "depth" / Path(image.name).with_suffix(".npz"))["depth"]
        assert Image.open(root / "images" / image.name).size == (image.camera.width, image.camera.height)
        assert np.array_equal(np.array(Image.open(root / "mask" / f"{image.name}.png")) > 0, depth > 0)
        pixels, depths = covered(depth)
        rays = np.c_[image.camera.cam_from_img(pixels), np.ones(len(pixels))]
        points = image.cam_from_world().inverse() * (rays * depths[:, None])
        assert_reprojects(
            pixels, points, lambda points, image=image: np.array([image.project_point(p) for p in points])
        )


@pytest.mark.parametrize("arrays", ["npz", "png"])
def test_webdataset_reads_a_sample_for_each_view(dataset, arrays):
    shard = dataset("webdataset", "--arrays", arrays) / "shard-000000.tar"
    samples = list(webdataset.WebDataset(str(shard), shardshuffle=False).decode("rgb8", only=["png", "json"]))
    assert [sample["__key__"] for sample in samples] == [f"corner.obj/00{view}" for view in range(4)]
    decoded = list(webdataset.WebDataset(str(shard), shardshuffle=False).decode())
    assert decoded[0]["points.npz"]["normals"].shape == (500, 3)
    for sample, arrays_of in zip(samples, decoded, strict=True):
        view = sample["json"]
        assert sample["png"].shape == (120, 160, 3) and view["model"] == "corner.obj"
        stored = (
            arrays_of["depth.npz"]["depth"]
            if arrays == "npz"
            else np.array(Image.open(io.BytesIO(sample["depth.png"])))
        )
        assert_pinhole_reprojects(
            stored * view["depth_scale"], *(np.array(view[key]) for key in ("intrinsics", "world_from_camera"))
        )


def test_transforms_json_has_opengl_cameras_and_depth_in_millimetres(dataset):
    """nerfstudio's own reader needs PyTorch, so this follows its description of the format."""
    root = dataset("nerfstudio") / "corner.obj.nerfstudio"
    transforms = json.loads((root / "transforms.json").read_text())
    assert "fl_x" not in transforms and (root / transforms["ply_file_path"]).is_file()
    assert len(transforms["frames"]) == 4
    for frame in transforms["frames"]:
        assert Image.open(root / frame["file_path"]).size == (transforms["w"], transforms["h"])
        intrinsics = np.array([[frame["fl_x"], 0, frame["cx"]], [0, frame["fl_y"], frame["cy"]], [0, 0, 1]])
        placed = np.array(frame["transform_matrix"]) @ np.diag([1, -1, -1, 1])
        assert_pinhole_reprojects(np.load(root / frame["depth_file_path"]) / 1000, intrinsics, placed)
