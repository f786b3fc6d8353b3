"""Writes a dataset of views as WebDataset shards."""

from __future__ import annotations

import hashlib
import io
import json
import os
import posixpath
import tarfile
from typing import Any

import pyarrow as pa
from ray.data import Dataset, SaveMode
from ray.data.block import BlockAccessor
from ray.data.datasource import BlockBasedFileDatasink

from maquette._sources import StrPath
from maquette.ray._rows import carried_columns, column_of


class Shards(BlockBasedFileDatasink):
    """Ray's own writer would encode the pictures again, and make a sample without any of a model that failed."""

    def write_block_to_file(self, block: BlockAccessor, file: pa.NativeFile) -> None:
        failures = []
        with tarfile.open(fileobj=file, mode="w|") as shard:
            for batch in block.to_arrow().to_batches(max_chunksize=64):
                for row in batch.to_pylist():
                    if row["error"] is None:
                        _add_sample(shard, row)
                    else:
                        failures.append({name: row[name] for name in ("model", "error", "error_code")})
        if failures:
            lines = "".join(json.dumps(failure) + "\n" for failure in failures).encode()
            # A task that runs again writes the same name again.
            name = f"errors-{hashlib.sha256(lines).hexdigest()[:16]}.jsonl"
            with self.open_output_stream(posixpath.join(self.path, name)) as errors:
                errors.write(lines)


def _add_sample(shard: tarfile.TarFile, row: dict[str, Any]) -> None:
    description = {**carried_columns(row), **json.loads(row["json"])}
    files = {ending: row.get(column_of(ending)) for ending in row["files"]}
    files["json"] = json.dumps(description, default=str).encode()
    for ending, content in files.items():
        if content is not None:
            entry = tarfile.TarInfo(f"{row['key']}.{ending}")
            entry.size = len(content)
            shard.addfile(entry, io.BytesIO(content))


def write_webdataset(views: Dataset, folder: StrPath, *, mode: str = "error", **sink_options: Any) -> None:
    """Runs the rendering, and writes each view as a sample of a .tar in `folder`, which may be a URI.

    The models that failed are listed in errors-*.jsonl. It fails if the folder exists, unless `mode` is "append" or
    "overwrite". `sink_options`, such as `filesystem` and `min_rows_per_file`, are those of Ray's own writers.
    """
    views.write_datasink(Shards(os.fspath(folder), file_format="tar", mode=SaveMode(mode), **sink_options))
