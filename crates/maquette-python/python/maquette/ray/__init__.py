"""Renders a Ray Data dataset of models on one machine or many. It needs `pip install "maquette[ray]"`.

models = ray.data.from_items([{"path": path} for path in paths])
views = maquette.ray.render(models, views="sphere:24", layers=["color", "depth"])
maquette.ray.write_webdataset(views, "shards")
"""

from importlib.util import find_spec

if not (find_spec("ray") and find_spec("pyarrow")):
    raise ModuleNotFoundError('maquette.ray needs Ray Data: pip install "maquette[ray]"', name="ray")

from maquette.ray._render import render
from maquette.ray._webdataset import write_webdataset

__all__ = ["render", "write_webdataset"]
