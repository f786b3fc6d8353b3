"""The jobs on files and folders, and the command that the package carries."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import models
import pytest
from conftest import Command

import maquette


def test_check_finds_a_flaw_that_fix_repairs(tmp_path: Path) -> None:
    flawed = models.flag()
    flawed.json["accessors"][0]["max"] = [9, 9, 9]
    (tmp_path / "flawed.glb").write_bytes(flawed.glb())
    errors = [finding for finding in maquette.check(tmp_path / "flawed.glb") if finding.severity == "error"]
    assert {finding.code for finding in errors} == {"ACCESSOR_MAX_MISMATCH"}
    assert errors[0] in maquette.check(flawed.glb())
    fixed = maquette.fix(tmp_path / "flawed.glb", tmp_path / "sound.glb")
    assert "ACCESSOR_MAX_MISMATCH" in [finding.code for finding in fixed.fixed]
    assert all(finding.severity != "error" for finding in maquette.check(tmp_path / "sound.glb"))
    assert [finding.severity for finding in maquette.check(tmp_path / "none.glb")] == ["error"]


def test_compare_tells_a_conversion_from_a_change(flag_file: Path, renderer: maquette.Renderer) -> None:
    copy = flag_file.with_name("copy.glb")
    converted = maquette.convert(flag_file, copy, optimize=True)
    assert (converted.outputs, converted.output_bytes) == ([copy], copy.stat().st_size)
    comparison = maquette.compare(flag_file, copy, renderer=renderer)
    assert (comparison.alike, len(comparison.poses)) == (True, 3)
    assert comparison.pictures is not None
    maquette.convert(flag_file, copy, scale=1.5)
    assert not maquette.compare(flag_file, copy).alike
    with pytest.raises(maquette.Error, match="must end in"):
        maquette.convert(flag_file, flag_file.with_name("copy.xyz"))


def test_a_folder_run_reports_each_model_and_resumes(folder: Path, tmp_path: Path) -> None:
    outcomes: list[maquette.Outcome] = []
    summary = maquette.render_folder(folder, tmp_path / "out", size=16, jobs=2, on_model=outcomes.append)
    assert (summary.done, summary.failed, summary.report) == (2, 1, tmp_path / "out/report.jsonl")
    by_name = {outcome.model.name: outcome for outcome in outcomes}
    assert by_name["corner.obj"].outputs == [tmp_path / "out/static/corner.obj.png"]
    assert isinstance(by_name["torn.glb"].error, maquette.Error)
    assert maquette.render_folder(folder, tmp_path / "out", size=16, resume=True).skipped == 2


def test_the_other_folder_runs(folder: Path, tmp_path: Path) -> None:
    assert maquette.convert_folder(folder, tmp_path / "stl", to="stl").done == 2
    assert (tmp_path / "stl/static/corner.stl").is_file()
    assert maquette.check_folder([folder / "flag.glb", folder / "torn.glb"]).failed == 1
    assert sum(maquette.check_folder(folder, shard=(index, 2)).done for index in (1, 2)) == 2
    joints = {}
    maquette.describe_folder(
        folder, on_model=lambda one: joints.update({one.model.name: one.facts and one.facts["joints"]})
    )
    assert joints == {"flag.glb": 2, "corner.obj": 0, "torn.glb": None}
    maquette.render_folder(folder, tmp_path / "shards", size=8, views="ring:2", layout="webdataset", models_per_shard=1)
    with tarfile.open(tmp_path / "shards/shard-000001.tar") as shard:
        assert "static/corner.obj/001.png" in shard.getnames()
    with pytest.raises(maquette.Error, match="is a file"):
        maquette.check_folder(folder / "flag.glb")
    with pytest.raises(maquette.Error, match="a shard is"):
        maquette.check_folder(folder, shard=(-1, 2))


def test_an_exception_in_a_callback_ends_the_run(folder: Path) -> None:
    with pytest.raises(ZeroDivisionError):
        maquette.check_folder(folder, on_model=lambda _: 1 / 0)


def test_the_command_has_the_exit_codes_of_the_program(folder: Path, command: Command) -> None:
    assert command("--version").stdout.split() == ["maquette", maquette.__version__]
    assert json.loads(command("info", folder / "flag.glb", "--json").stdout)["clips"][0]["name"] == "Lean"
    assert [command(*words).returncode for words in (["info", "none.glb"], ["paint"], ["diff", "a", "b"])] == [1, 2, 3]
    rendered = command("render", folder, "-o", "out", "--size", 16, "--json")
    assert (rendered.returncode, json.loads(rendered.stdout)["drawn"]) == (1, 2)


def test_the_worker_ignores_modules_in_the_working_directory(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("maquette.py", "signal.py"):
        (folder / name).write_text("raise SystemExit(9)")
    monkeypatch.chdir(folder)
    assert maquette.check_folder(".").done == 2


def test_the_command_starts_without_numpy_and_every_name_is_there() -> None:
    script = "import sys, maquette._command; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
    assert sorted(name for names in maquette._HOMES.values() for name in names) == sorted(maquette.__all__)
    assert all(hasattr(maquette, name) for name in maquette.__all__)


def test_a_preset_gives_the_command_s_bytes_and_passes_a_threshold(flag_file: Path, command: Command) -> None:
    shipped = maquette.convert(flag_file, flag_file.with_name("web.glb"), preset="web", clip_error="1mm")
    assert command("convert", flag_file, "same.glb", "--preset", "web", "--clip-error", "1mm").returncode == 0
    assert shipped.outputs[0].read_bytes() == flag_file.with_name("same.glb").read_bytes()
    assert shipped.losses is not None and shipped.output_bytes <= shipped.input_bytes
    assert maquette.compare(flag_file, shipped.outputs[0], threshold=0.1).alike
    maquette.convert(flag_file, flag_file.with_name("large.glb"), scale=1.5)
    assert not maquette.compare(flag_file, flag_file.with_name("large.glb"), threshold=0.1).alike
    with pytest.raises(maquette.Error) as refusal:
        maquette.convert(flag_file, flag_file.with_name("none.glb"), max_bytes=100)
    assert refusal.value.code == "BUDGET_NOT_REACHED"


def test_rules_hold_a_file_its_bytes_and_a_folder(folder: Path) -> None:
    (rules := folder / "rules.toml").write_text("[budgets]\njoints = 1\n")
    for source in (folder / "flag.glb", (folder / "flag.glb").read_bytes()):
        assert "OVER_BUDGET" in [finding.code for finding in maquette.check(source, rules=rules)]
    assert maquette.check_folder(folder, rules=rules, only="obj").failed == 0
    assert maquette.check_folder(folder, rules=rules, only=["glb"]).failed == 2


def test_a_sprite_sheet_is_written_with_its_description(flag_file: Path, tmp_path: Path) -> None:
    sheet = maquette.render_sprites(flag_file, tmp_path / "flag.png", clips=["Lean"], directions=2, frames=3)
    assert (sheet.count, [path.suffix for path in sheet.outputs if path.is_file()]) == (6, [".png", ".json"])
