"""Poses and the mixer."""

import math

import models
import numpy as np
import pytest
from numpy.testing import assert_allclose

import maquette


def corners(pose: maquette.Pose) -> list[list[float]]:
    """How far the flag's bottom right and top right corners have moved."""
    moved: list[list[float]] = (pose.triangles()[0] - models.FLAG_POSITIONS)[1:3].astype(float).round(5).tolist()
    return moved


def test_a_clip_is_chosen_by_name_or_index_and_its_time_clamped(flag: maquette.Model) -> None:
    vertices, faces = flag.pose().triangles()
    assert [(array.dtype.name, array.shape) for array in (vertices, faces)] == [("float32", (4, 3)), ("uint32", (2, 3))]
    assert corners(flag.pose(clip="Lean", time=0.5)) == corners(flag.pose(time=0.5)) == [[0, 0, 0], [0.5, 0, 0]]
    assert corners(flag.pose(1, 9)) == [[0, 0, 2], [0, 0, 2]]
    for clip, time, message in [("Run", 0, "Lean"), (2, 0, "no clip 2"), (-1, 0, "no clip -1"), (0, math.nan, "time")]:
        with pytest.raises(maquette.Error, match=message):
            flag.pose(clip, time)  # type: ignore[arg-type]


def test_a_pose_is_edited_without_changing_its_copies(flag: maquette.Model) -> None:
    pose = flag.pose("Lean", 0.5)
    before = pose.copy()
    pose.set_transform("base", translation=(0, 0, 3))
    pose.set_morph_weights("cloth", [0.25])
    assert corners(pose) == [[0.25, 0, 3], [0.75, 0, 3]]
    assert corners(before) == [[0, 0, 0], [0.5, 0, 0]]
    assert_allclose(pose.world_matrices()[flag.node_index("top")] @ [0, 0, 0, 1], [0.5, 2, 3, 1])
    assert_allclose(pose.joint_matrices("cloth")[1] @ [0, 2, 0, 1], [0.5, 2, 3, 1])
    assert np.array_equal(pose.bounds(), [[0, 0, 3], [1.75, 2, 3]])  # type: ignore[arg-type]
    pose.set_hidden("cloth")
    assert (pose.bounds(), pose.triangles()[1].shape) == (None, (0, 3))
    with pytest.raises(maquette.Error, match="no node is called 'head'; there are 'base'"):
        pose.set_hidden("head")
    with pytest.raises(maquette.Error, match="4 finite numbers"):
        pose.set_transform(0, rotation=(0, 0, 1))


def test_a_ray_meets_the_posed_surface(flag: maquette.Model) -> None:
    hit = flag.pose("Walk", 0.5).pick((0.75, 0.5, 5), (0, 0, -2))
    assert hit is not None
    assert (flag.nodes[hit.node].name, hit.triangle) == ("cloth", 0)
    assert_allclose([*hit.position, hit.distance], [0.75, 0.5, 1, 4], atol=1e-6)
    assert flag.pose().pick((3, 0, 5), (0, 0, -1)) is None


def test_a_model_far_from_the_origin_keeps_its_place() -> None:
    pose = maquette.load(b"v 5000000.125 0 0\nv 5000001.25 0 0\nv 5000000.125 1 0\nf 1 2 3\n").pose()
    assert pose.triangles(dtype=np.float64)[0][:, 0].tolist() == [5000000.125, 5000001.25, 5000000.125]
    hit = pose.pick((5000000.375, 0.25, 1), (0, 0, -1))
    assert hit is not None
    assert hit.position[0] == pytest.approx(5000000.375, abs=1e-4)


def test_surface_samples_lie_on_the_pose_and_have_its_colours(flag: maquette.Model) -> None:
    positions, normals, colors = flag.pose("Walk", 1).surface_samples(500, seed=3)
    assert_allclose(positions[:, 2], 2, atol=1e-6)
    assert_allclose(normals, [[0, 0, 1]] * 500, atol=1e-6)
    assert (colors[(positions[:, 1] > 1.2) & (positions[:, 1] < 1.8)] == [255, 0, 0]).all()
    assert 200 < (colors[:, 0] > 128).sum() < 300
    assert np.array_equal(positions, flag.pose("Walk", 1).surface_samples(500, seed=3).positions)


def test_a_crossfade_blends_two_clips(flag: maquette.Model) -> None:
    mixer = maquette.Mixer(flag)
    lean, walk = mixer.add("Lean"), mixer.add("Walk", repeat="once")
    lean.play()
    first = mixer.update(0.25)
    walk.crossfade(0.5)
    assert corners(mixer.update(0.25)) == [[0, 0, 0.25], [0.25, 0, 0.25]]
    assert corners(first) == [[0, 0, 0], [0.25, 0, 0]]
    assert (lean.time, walk.current_weight) == (0.5, 0.5)
    walk.speed = 2
    mixer.update(0.5)
    assert ("finished", walk) in mixer.events
    assert walk.is_finished
    assert not lean.is_playing


def test_masks_and_root_motion(flag: maquette.Model) -> None:
    mixer = maquette.Mixer(flag)
    mixer.add("Lean", mask={"top": 0.5}, layer=1).play()
    mixer.add("Walk").play()
    mixer.set_root_motion("base")
    assert corners(mixer.update(0.5)) == [[0, 0, 0], [0.25, 0, 0]]
    assert_allclose(mixer.root_step[0], [0, 0, 1])
    with pytest.raises(maquette.Error, match="loop, once or ping_pong"):
        mixer.add("Walk", repeat="twice")  # type: ignore[arg-type]
    with pytest.raises(maquette.Error, match="finite"):
        mixer.update(math.inf)


def walker(thigh: float) -> maquette.Model:
    """A BVH person with thighs of this length, who lifts the left one forward in a second."""

    def chain(*joints: tuple[str, float, float]) -> str:
        opened = "".join(f"JOINT {name}\n{{ OFFSET {x} {y} 0 CHANNELS 1 Xrotation\n" for name, x, y in joints)
        return opened + "}" * len(joints)

    limbs = [
        chain((f"{side}UpLeg", x, 0), (f"{side}Leg", 0, -thigh), (f"{side}Foot", 0, -4))
        + chain((f"{side}Arm", 2 * x, 5), (f"{side}ForeArm", 3 * x, 0), (f"{side}Hand", 3 * x, 0))
        for side, x in [("Left", 1), ("Right", -1)]
    ]
    text = f"HIERARCHY\nROOT Hips\n{{ OFFSET 0 {thigh + 4} 0 {' '.join(limbs)} }}\nMOTION\nFrames: 2\nFrame Time: 1\n"
    return maquette.load((text + "0 " * 12 + "-90 " + "0 " * 11).encode(), name="kick.bvh")


def position(pose: maquette.Pose, node: str) -> list[float]:
    place: list[float] = pose.world_matrices()[pose.model.node_index(node), :3, 3].tolist()
    return place


def test_a_motion_is_retargeted_as_a_clip_or_pose_by_pose() -> None:
    motion, character = walker(4), walker(6).edited(drop_clip=0)
    assert character.humanoid and character.humanoid["leftLowerLeg"] == character.node_index("LeftLeg")
    pairs = character.bone_map(motion)
    played = character.with_clips_of(motion, bone_map=pairs).pose("kick", 1)
    live = maquette.Retargeting(motion, character).apply(motion.pose(0, 1))
    for pose in (played, live):
        assert_allclose(position(pose, "LeftFoot"), [1, 10, 10], atol=0.1)
    pairs["humanoid"][0]["motion"] = "Tail"
    with pytest.raises(maquette.Error, match="no node"):
        character.with_clips_of(motion, bone_map=pairs)


def test_limbs_reach_joints_look_and_markers_are_reported() -> None:
    model = walker(4).edited(marker={"lift": 0.5}, speed=2)
    pose = model.pose()
    assert pose.reach(["LeftUpLeg", "LeftLeg", "LeftFoot"], [1, 4, 0], pole=[1, 6, 9]) < 1e-4
    assert_allclose(position(pose, "LeftLeg"), [1, 6, math.sqrt(12)], atol=1e-4)
    pose.look_at("LeftArm", [2, 13, 9], forward=[1, 0, 0])
    assert_allclose(position(pose, "LeftHand"), [2, 13, 6], atol=1e-4)

    mixer = maquette.Mixer(model)
    action = mixer.add(0)
    action.play()
    mixer.update(0.3)
    assert (model.clips[0].markers, mixer.markers) == ([("lift", 0.25)], [("lift", action)])
