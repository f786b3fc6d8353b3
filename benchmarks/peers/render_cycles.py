"""Renders a glTF with Blender's Cycles on the CPU, for benchmarks/tracing.py. It runs in a Python that has bpy."""

import importlib
import json
import math
import sys
from typing import Any

bpy: Any = importlib.import_module("bpy")
mathutils: Any = importlib.import_module("mathutils")


def z_up(point: list[float]) -> Any:
    return mathutils.Vector((point[0], -point[2], point[1]))


def render(job: dict[str, Any]) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=job["model"])
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    eye, forward = z_up(job["eye"]), z_up(job["target"]) - z_up(job["eye"])
    scene.camera.location, scene.camera.rotation_euler = eye, forward.to_track_quat("-Z", "Y").to_euler()
    scene.camera.data.angle, scene.camera.data.clip_start = math.radians(job["fov"]), forward.length / 100

    scene.world = bpy.data.worlds.new("world")
    tree = scene.world.node_tree
    panorama = tree.nodes.new("ShaderNodeTexEnvironment")
    panorama.image = bpy.data.images.load(job["environment"])
    tree.links.new(panorama.outputs["Color"], tree.nodes["Background"].inputs["Color"])

    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.render.resolution_x = scene.render.resolution_y = job["size"]
    scene.render.filepath, scene.render.dither_intensity = job["output"], 0
    cycles = scene.cycles
    cycles.samples, cycles.adaptive_threshold, cycles.seed = 512, job["threshold"], job["seed"]
    cycles.use_denoising, cycles.pixel_filter_type, cycles.filter_width = False, "BOX", 1.0
    cycles.max_bounces = cycles.transmission_bounces = cycles.glossy_bounces = cycles.diffuse_bounces = 16
    bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    render(json.loads(sys.argv[1]))
