"""Threads, signals, memory, and the workers of a data loader. Most run a script in an interpreter of their own."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import models
import pytest

import maquette

LOADER = """
    import multiprocessing, sys
    import maquette

    class Views:
        def __init__(self):
            self.renderer, self.model = maquette.Renderer(), maquette.load("flag.glb")

        def __getitem__(self, index):
            # This is large enough to be parsed on all cores.
            assert len(maquette.load("grid.obj").pose().triangles()[1]) == 100_000
            try:
                frames = self.renderer.render(self.model.pose("Walk", index / 4), size=16, layers=["position"])
            except maquette.Error as error:
                return error.code + (" spawn" if "spawn" in str(error) else "")
            return f"{frames['position'][..., 2].max():.2f}"

    def start(given):
        global views
        views = given

    def fetch(index):
        return views[index]

    if __name__ == "__main__":
        views = Views()
        maquette.load("grid.obj")
        if "draw" in sys.argv:
            views[0]
        with multiprocessing.get_context(sys.argv[1]).Pool(2, start, [views]) as workers:
            print(*workers.map(fetch, [1, 2], 1), views[3], sep=",")
"""


def run(script: str, folder: Path, *arguments: str) -> str:
    (folder / "script.py").write_text(textwrap.dedent(script))
    return subprocess.check_output(
        [sys.executable, "script.py", *arguments], cwd=folder, text=True, timeout=500
    ).strip()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["fork"], "0.50,1.00,1.50"),
        (["spawn", "draw"], "0.50,1.00,1.50"),
        (["fork", "draw"], "NO_ADAPTER spawn,NO_ADAPTER spawn,1.50"),
    ],
)
def test_a_loader_s_workers_draw_or_say_why_not(flag_file: Path, arguments: list[str], expected: str) -> None:
    triangles = (f"v {x} 0 0\nv {x} 1 0\nv {x} 0 1\nf -1 -2 -3\n" for x in range(100_000))
    flag_file.with_name("grid.obj").write_text("".join(triangles))
    assert run(LOADER, flag_file.parent, *arguments) == expected


def test_other_threads_run_while_a_model_loads(tmp_path: Path) -> None:
    # With so long a switch interval, this thread gets the GIL back only if the other lets go of it.
    content, interval, events = models.tetrahedron() * 200_000, sys.getswitchinterval(), []
    maquette.load(models.tetrahedron())
    sys.setswitchinterval(100)
    try:
        thread = threading.Thread(target=lambda: events.append(maquette.load(content) and "loaded"))
        thread.start()
        events.append("ran")
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["ran", "loaded"]


def test_ctrl_c_stops_a_render_and_leaves_the_renderer_usable(
    flag: maquette.Model, renderer: maquette.Renderer
) -> None:
    renderer.render(flag, size=8)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        # Left alone, this would outlast the time limit of the test.
        renderer.render(flag, size=32, supersample=8, views="sphere:100000")
    assert renderer.render(flag, size=8, layers="mask")["mask"].any()


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "maquette", "render", "slow", "-o", "out", "--size", "2048"],
        ["-c", "import maquette; maquette.render_folder('slow', 'out', size=2048)"],
    ],
)
def test_ctrl_c_ends_a_folder_run_with_its_worker(tmp_path: Path, arguments: list[str]) -> None:
    (tmp_path / "slow").mkdir()
    (tmp_path / "slow/a.obj").write_bytes(models.tetrahedron())
    (tmp_path / "slow/fog.glb").write_bytes(models.fog(50_000))
    with subprocess.Popen([sys.executable, *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (tmp_path / "out").exists():
            time.sleep(0.02)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        # The worker holds this pipe too, so it closes only when both have ended.
        process.communicate(timeout=60)
    assert process.returncode == -signal.SIGINT


MEMORY = """
    import gc, resource, sys
    import maquette

    def resident():
        return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()

    gc.disable()
    renderer, content, sizes = maquette.Renderer(), open("flag.glb", "rb").read(), []
    for index in range(10_000):
        model = maquette.load(bytearray(content))
        model.meshes[0].primitives[0].positions, model.images[0].pixels, model.clips[0].channels
        model.pose("Lean", 0.5).triangles()
        if index % 10 == 0:
            show = "skeleton" if index % 20 else None
            renderer.render(model, size=16, shadows=False, layers=["color", "depth"], show=show)
        if index in (1_999, 9_999):
            sizes.append(resident())
    print(sizes[1] - sizes[0])
"""


def test_memory_is_flat_over_ten_thousand_models(flag_file: Path) -> None:
    # Each model's own bytes would be more than 16 MB in all.
    assert int(run(MEMORY, flag_file.parent)) < 4 << 20
