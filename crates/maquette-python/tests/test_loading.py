"""Loading models, reading their tables, and writing them."""

import gc
import io
import pickle
from pathlib import Path

import models
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import maquette


def test_every_kind_of_source_gives_the_same_model(flag_file: Path) -> None:
    content, (text, files) = flag_file.read_bytes(), models.flag().separate()
    with flag_file.open("rb") as file:
        sources = [flag_file, str(flag_file), content, bytearray(content), memoryview(content)]
        loaded = [maquette.load(file), maquette.load(io.BytesIO(content)), maquette.load(text, files=files)]
    for model in loaded + [maquette.load(source) for source in sources]:  # type: ignore[arg-type]
        assert_array_equal(model.pose().triangles()[0], models.FLAG_POSITIONS)
    assert loaded[0].name == "flag.glb"
    assert len(maquette.load(models.tetrahedron()).pose().triangles()[1]) == 4


def test_a_name_decides_the_format_where_the_bytes_cannot() -> None:
    content = b"newmtl Blue\n" + models.tetrahedron()
    with pytest.raises(maquette.Error, match="expected one of"):
        maquette.load(content)
    assert len(maquette.load(content, name="sets/odd.obj").pose().triangles()[1]) == 4


def test_stored_vertices_are_read_only_views_that_keep_their_memory_alive() -> None:
    content = models.flag().glb()
    primitive = maquette.load(content).meshes[0].primitives[0]
    positions, uvs = primitive.positions, primitive.uvs
    assert uvs is not None
    for view in (positions, uvs, primitive.indices, primitive.attributes["JOINTS_0"]):
        assert view is not None
        assert np.shares_memory(view, np.frombuffer(content, np.uint8))
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.flags.writeable = True
    assert positions.strides == (20, 4)
    del primitive, content
    gc.collect()
    maquette.load(models.tetrahedron(5))
    assert_array_equal(positions, models.FLAG_POSITIONS)
    assert_array_equal(uvs, models.FLAG_UVS)


def test_the_tables_hold_what_the_file_has(flag: maquette.Model) -> None:
    primitive, material = flag.meshes[0].primitives[0], flag.materials[0]
    assert (primitive.topology, primitive.material, primitive.normals) == ("triangles", 0, None)
    assert_array_equal(primitive.triangles, models.FLAG_FACES)
    assert primitive.attributes["WEIGHTS_0"].tolist() == [[255, 0, 0, 0]] * 4
    assert_array_equal(primitive.floats("WEIGHTS_0"), [[1, 0, 0, 0]] * 4)
    assert flag.meshes[0].target_names == ["wide"]
    assert primitive.targets[0]["POSITION"][:, 0].tolist() == [0, 1, 1, 0]

    assert (material.name, material.factors["roughness"], material.factors["base_color"]) == ("dye", 0.75, (1, 1, 1, 1))
    image = flag.images[material.textures["base_color"].image]
    assert_array_equal(image.pixels, models.FLAG_TEXELS)
    assert image.encoded is not None
    assert image.encoded[1:4].tobytes() == b"PNG"

    base, top = flag.skins[0].joints
    assert (flag.nodes[top].name, flag.nodes[top].parent, flag.nodes[top].translation) == ("top", base, (0, 2, 0))
    assert_array_equal(flag.skins[0].inverse_binds[1] @ [0, 2, 0, 1], [0, 0, 0, 1])
    assert [(clip.name, clip.start, clip.end) for clip in flag.clips] == [("Lean", 0, 1), ("Walk", 0, 1)]
    (channel,) = flag.clips[0].channels
    assert (channel.table, channel.index, channel.property, channel.interpolation) == (
        "nodes",
        top,
        "translation",
        "linear",
    )
    assert (channel.times.tolist(), channel.values.tolist()) == ([0, 1], [[0, 2, 0], [1, 2, 0]])
    assert flag.describe()["clips"][1]["name"] == "Walk"


def test_undecoded_images_are_decoded_on_demand_but_not_drawn(flag_file: Path, renderer: maquette.Renderer) -> None:
    model = maquette.load(flag_file, decode_images=False)
    assert_array_equal(model.images[0].pixels, models.FLAG_TEXELS)
    with pytest.raises(maquette.Error, match="decode_images=False"):
        renderer.render(model)


def test_an_error_names_its_file_and_survives_pickling(tmp_path: Path) -> None:
    with pytest.raises(maquette.Error) as missing:
        maquette.load(tmp_path / "none.glb")
    copy = pickle.loads(pickle.dumps(missing.value))
    assert (str(copy), copy.code, copy.file) == (str(missing.value), "IO_ERROR", str(tmp_path / "none.glb"))
    with pytest.raises(maquette.Error, match=r"^torn\.glb: "):
        maquette.load(models.flag().glb()[:100], name="torn.glb")
    with pytest.raises(maquette.Error) as limited:
        maquette.load(models.flag().glb(), limit={"file_bytes": 10})
    assert limited.value.code == "LIMIT_EXCEEDED"


def test_wrong_arguments_say_what_was_expected(flag_file: Path) -> None:
    with flag_file.open() as text, pytest.raises(TypeError, match="binary mode"):
        maquette.load(text)  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="a path, bytes or a file object"):
        maquette.load(7)  # type: ignore[arg-type]
    with pytest.raises(maquette.Error, match="did you mean root"):
        maquette.load(flag_file, rot="..")
    # A mapped file that shrinks would end the interpreter.
    with pytest.raises(maquette.Error, match="no option called map_files"):
        maquette.load(flag_file, map_files=True)


def test_damaged_bytes_load_or_raise_an_error() -> None:
    content, random, failures = models.flag().glb(), np.random.default_rng(1), 0
    for _ in range(500):
        damaged = bytearray(content)
        damaged[random.integers(len(content))] = random.choice(list(b"0123456789\x00\xff-"))
        try:
            model = maquette.load(damaged)
        except maquette.Error as error:
            assert error.code != "CRASHED"
            failures += 1
            continue
        vertices, faces = model.pose().triangles()
        assert faces.size == 0 or faces.max() < len(vertices)
        assert all(len(key.values) >= len(key.times) for clip in model.clips for key in clip.channels)
        assert all(len(skin.inverse_binds) == len(skin.joints) for skin in model.skins)
    assert 0 < failures < 500


def test_a_model_is_saved_encoded_and_pickled(flag: maquette.Model, tmp_path: Path) -> None:
    flag.save(tmp_path / "copy.gltf")
    for copy in (tmp_path / "copy.gltf", flag.to_bytes(), flag.to_bytes("maq"), pickle.loads(pickle.dumps(flag))):
        assert maquette.compare(flag, copy).alike
    flag.save(tmp_path / "leaning.obj", clip="Lean", time=1)
    assert_allclose(maquette.load(tmp_path / "leaning.obj").pose().triangles()[0].max(0), [2, 2, 0])


def test_saving_never_replaces_the_model_s_own_file(flag: maquette.Model, flag_file: Path) -> None:
    with pytest.raises(maquette.Error) as refused:
        flag.edited(drop_clip="Lean").save(flag_file)
    assert refused.value.code == "OUTPUT_REFUSED"
    assert flag_file.read_bytes() == models.flag().glb()


def test_an_edited_copy_leaves_the_original_alone(flag: maquette.Model) -> None:
    edited = flag.edited(scale=2, normals=60, keep_clip=["Walk"])
    assert_allclose(edited.pose().triangles()[0].max(0), [2, 4, 0])
    assert_array_equal(edited.meshes[0].primitives[0].normals, [[0, 0, 1]] * 4)
    assert ([clip.name for clip in edited.clips], len(flag.clips)) == (["Walk"], 2)
    with pytest.raises(maquette.Error, match="pass it to save"):
        flag.edited(quantize=True)
