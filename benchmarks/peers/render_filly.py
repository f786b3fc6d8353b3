"""Draws models with filly, Google's Filament: render_filly.py OUTFOLDER WIDTH HEIGHT FRAMES CLIP MODEL...

With more than one frame it looks through the model's first camera, reads each frame back, and prints the median
milliseconds of a frame. A CLIP of -1 is none.
"""

import statistics
import sys
import time
from pathlib import Path

import filly
from PIL import Image

width, height, frames, clip = map(int, sys.argv[2:6])
renderer = filly.Renderer()
target, scene = renderer.create_render_target(width=width, height=height), renderer.create_scene()
scene.add_directional_light(direction=(-1, -1, -2), intensity=100_000)
for path in map(Path, sys.argv[6:]):
    model, seconds = scene.load(str(path)), []
    if frames > 1:
        scene.camera = model.cameras[0]
    else:
        scene.camera = renderer.create_camera()
        scene.camera.frame(model, aspect=width / height, fit="box")
    for frame in range(frames):
        start = time.perf_counter()
        if clip >= 0:
            model.apply_animation(clip, frame / 60)
        renderer.render(scene, target)
        pixels = target.read()
        seconds.append(time.perf_counter() - start)
    if not pixels[..., :3].any():
        sys.exit(f"filly drew nothing of {path}")
    Image.fromarray(pixels).save(Path(sys.argv[1], f"{path.name}.png"), compress_level=1)
    model.close()
print(1000 * statistics.median(seconds))
