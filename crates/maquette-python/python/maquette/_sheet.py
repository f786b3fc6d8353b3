"""Lays frames out as one picture, for a notebook to show."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_COLUMNS, _MOST_FRAMES, _MOST_WIDTH = 8, 24, 2048


def _visible(name: str, layer: NDArray[Any]) -> NDArray[np.uint8]:
    """The (frames, height, width, 4) RGBA that shows a layer of any type."""
    values = layer.reshape(*layer.shape[:3], -1)
    rgba = np.full((*values.shape[:3], 4), 255, np.uint8)
    if values.dtype == np.uint8:
        rgba[..., : max(values.shape[3], 3)] = values
    elif values.dtype.kind == "u":
        # Multiplying by large odd numbers gives neighbouring ids unlike colours, and leaves 0 black.
        rgba[..., :3] = (values * np.array([2654435761, 2246822519, 3266489917], np.uint32)) >> 24
    else:
        values = np.nan_to_num(values[..., :3], posinf=0, neginf=0)
        is_drawn = values.any(axis=3, keepdims=True)
        low, high = (values[is_drawn[..., 0]].min(), values.max()) if is_drawn.any() else (0, 1)
        if name == "depth":
            shares = 1 - 0.8 * (values - low) / max(high - low, 1e-30)
        elif low < 0:
            shares = 0.5 + 0.5 * values / max(-low, high)
        else:
            shares = values / max(high, 1)
        rgba[..., :3] = 0
        rgba[..., : 2 if values.shape[3] == 2 else 3] = np.where(is_drawn, shares.clip(0, 1) * 255 + 0.5, 0)
    return rgba


def sheet(layers: Mapping[str, NDArray[Any]]) -> NDArray[np.uint8]:
    """Rows of the first frames of each layer, with every nth pixel of them if they would be too wide."""
    count, _, width = next(iter(layers.values())).shape[:3]
    columns = min(count, _COLUMNS)
    step, rows = -(-columns * width // _MOST_WIDTH), []
    for name, layer in layers.items():
        tiles = _visible(name, layer[:_MOST_FRAMES, ::step, ::step])
        tiles = np.concatenate([tiles, np.zeros((-len(tiles) % columns, *tiles.shape[1:]), np.uint8)])
        rows += [
            np.concatenate(list(tiles[first : first + columns]), axis=1) for first in range(0, len(tiles), columns)
        ]
    return np.concatenate(rows)


def png(rgba: NDArray[np.uint8]) -> bytes:
    height, width = rgba.shape[:2]
    # Each row starts with the number of its filter, and 0 is none.
    rows = np.pad(rgba.reshape(height, -1), ((0, 0), (1, 0)))
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0), b"IDAT" + zlib.compress(rows.tobytes())]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in [*chunks, b"IEND"])
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
