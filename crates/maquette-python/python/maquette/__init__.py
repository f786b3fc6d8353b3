"""Loads, animates, draws, checks and converts 3D models, with NumPy arrays in and out.

    pose = maquette.load("fox.glb").pose(clip="Run", time=0.5)
    frames = maquette.Renderer().render(pose, views="sphere:8", size=(256, 256), layers=["color", "depth"])

Keyword options are the command line's, with underscores for hyphens. Matrices are lists of rows, and space is metres,
right-handed, with +Y up.
"""

from maquette._native import VERSION as _VERSION

__version__: str = _VERSION

# The `maquette` command imports this module too. Neither NumPy nor `typing` is imported until it is needed, since they
# take longer than many commands do.
TYPE_CHECKING = False

_HOMES = {
    "_building": ["from_arrays", "from_trimesh"],
    "_error": ["Error", "Finding"],
    "_folders": ["Outcome", "Summary", "check_folder", "convert_folder", "describe_folder", "render_folder"],
    "_frames": ["FrameObject", "Frames", "Joint", "Rendered"],
    "_jobs": [
        "Comparison", "Converted", "Fixed", "SpriteSheet", "check", "compare", "convert", "fix", "render_file",
        "render_sprites",
    ],
    "_mixer": ["Action", "Mixer"],
    "_model": ["Model", "load"],
    "_options": ["Option", "option_names"],
    "_pose": ["Hit", "Pose", "SurfaceSamples"],
    "_renderer": ["Adapter", "Picked", "Renderer"],
    "_retargeting": ["Retargeting"],
    "_tables": ["Channel", "Clip", "Image", "Material", "Mesh", "Node", "Primitive", "Skin", "Texture"],
}  # fmt: skip

__all__ = [
    "Action", "Adapter", "Channel", "Clip", "Comparison", "Converted", "Error", "Finding", "Fixed", "FrameObject",
    "Frames", "Hit", "Image", "Joint", "Material", "Mesh", "Mixer", "Model", "Node", "Option", "Outcome", "Picked",
    "Pose", "Primitive", "Rendered", "Renderer", "Retargeting", "Skin", "SpriteSheet", "Summary", "SurfaceSamples",
    "Texture", "check", "check_folder", "compare", "convert", "convert_folder", "describe_folder", "fix",
    "from_arrays", "from_trimesh", "load", "option_names", "render_file", "render_folder", "render_sprites",
]  # fmt: skip

if TYPE_CHECKING:
    from maquette._building import from_arrays, from_trimesh
    from maquette._error import Error, Finding
    from maquette._folders import Outcome, Summary, check_folder, convert_folder, describe_folder, render_folder
    from maquette._frames import FrameObject, Frames, Joint, Rendered
    from maquette._jobs import (
        Comparison,
        Converted,
        Fixed,
        SpriteSheet,
        check,
        compare,
        convert,
        fix,
        render_file,
        render_sprites,
    )
    from maquette._mixer import Action, Mixer
    from maquette._model import Model, load
    from maquette._options import Option, option_names
    from maquette._pose import Hit, Pose, SurfaceSamples
    from maquette._renderer import Adapter, Picked, Renderer
    from maquette._retargeting import Retargeting
    from maquette._tables import Channel, Clip, Image, Material, Mesh, Node, Primitive, Skin, Texture
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"maquette.{home}"), name))
        raise AttributeError(f"module 'maquette' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
