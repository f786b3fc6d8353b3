"""The rows of a dataset of models, and those of a dataset of views."""

from __future__ import annotations

import hashlib
import io
import json
import os
import tarfile
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from maquette._error import Error, invalid
from maquette._isolation import Drawn, Job

# `from_items` and `read_text` give the last two to plain strings.
_PATH_COLUMNS = ("path", "item", "text")
_MATRIX = pa.list_(pa.list_(pa.float64()))
_COLUMNS = {
    "key": pa.string(),
    "model": pa.string(),
    "view": pa.int32(),
    "step": pa.int32(),
    "error": pa.string(),
    "error_code": pa.string(),
    "intrinsics": _MATRIX,
    "world_from_camera": _MATRIX,
    "json": pa.string(),
    "files": pa.list_(pa.string()),
}


def column_of(ending: str) -> str:
    """The column for a file of a sample, such as "base-color.png". The colour's has only an extension."""
    return ending.partition(".")[0].replace("-", "_") if "." in ending else "color"


def schema_for(layers: list[str]) -> pa.Schema:
    return pa.schema({**_COLUMNS, **{layer.replace("-", "_"): pa.large_binary() for layer in layers}})


def _job(path: object, content: object, name: object, folder: str | None) -> Job:
    if isinstance(path, str):
        whole = PurePath(os.path.join(folder or "", path))
        name = name or (whole.relative_to(folder) if folder and whole.is_relative_to(folder) else whole).as_posix()
        return Job(str(name), content if isinstance(content, bytes) else str(whole))
    if isinstance(content, bytes):
        return Job(str(name or hashlib.sha256(content).hexdigest()), content)
    return Job(str(name or ""), None)


def jobs_of(models: pa.Table, folder: str | None) -> list[Job]:
    names = models.column_names
    path = next((name for name in _PATH_COLUMNS if name in names), "path")
    if path not in names and "bytes" not in names:
        raise invalid(f"the dataset needs a column called path or bytes, and has {', '.join(names)}")
    rows = models.select([name for name in (path, "bytes", "name") if name in names]).to_pylist()
    return [_job(row.get(path), row.get("bytes"), row.get("name"), folder) for row in rows]


def _views(name: str, drawn: Drawn) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    findings = [asdict(finding) for finding in drawn.findings]
    with tarfile.open(fileobj=io.BytesIO(drawn.tar), mode="r:") as tar:
        for entry in tar:
            # A key ends at the first dot after its last slash.
            dot = entry.name.index(".", entry.name.rfind("/") + 1)
            key, ending = entry.name[:dot], entry.name[dot + 1 :]
            row = rows.setdefault(key, {"key": key, "model": name, "files": []})
            content = drawn.tar[entry.offset_data : entry.offset_data + entry.size]
            if ending == "json":
                told = {**json.loads(content), "findings": findings}
                row.update({field: told[field] for field in ("view", "step", "intrinsics", "world_from_camera")})
                row["json"] = json.dumps(told)
            else:
                row[column_of(ending)] = content
                row["files"].append(ending)
    return list(rows.values())


def views_of(name: str, outcome: Drawn | Error, model: pa.Table, schema: pa.Schema) -> pa.Table:
    """A row for each view, or one with the error. Each also gets the columns of `model`, except its bytes."""
    if isinstance(outcome, Error):
        rows = [{"key": name, "model": name, "error": str(outcome), "error_code": outcome.code}]
    else:
        rows = _views(name, outcome)
    table = pa.Table.from_pylist(rows, schema)
    for column in model.schema:
        if column.name not in (*schema.names, "bytes"):
            table = table.append_column(column, model[column.name].take([0] * len(rows)))
    return table


def carried_columns(row: dict[str, Any]) -> dict[str, Any]:
    """The values of a view's row that came from the dataset of models, and that are not bytes."""
    skipped = (*_COLUMNS, "points")
    return {name: value for name, value in row.items() if name not in skipped and not isinstance(value, bytes)}
