"""The Python examples of the manual run."""

import re
from pathlib import Path
from typing import Any

import models
import pytest

ROOT = Path(__file__).parents[3]


def examples(page: str) -> list[str]:
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.usefixtures("folder")
def test_the_examples_run_one_after_another(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    fox = models.flag()
    fox.json["animations"][0]["name"] = "Run"
    (tmp_path / "fox.glb").write_bytes(fox.glb())
    monkeypatch.chdir(tmp_path)
    names: dict[str, Any] = {}
    for example in examples("README.md") + examples("docs/python.md"):
        exec(example, names)  # noqa: S102
    assert (names["color"].shape, names["joint_names"], names["summary"].done) == ((8, 256, 256, 4), ["base", "top"], 2)
    assert names["Views"](["fox.glb"])[0]["depth"].shape == (2, 128, 128)
    assert (tmp_path / "run.gif").is_file()
