"""Finds the adapter for the GPU that Ray has given to this process.

Ray hands out NVIDIA GPUs through CUDA_VISIBLE_DEVICES, which graphics APIs ignore, and Vulkan may list the GPUs in
another order. CUDA's driver tells which PCI address the variable stands for.
"""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Sequence

from maquette._error import Error


def cuda_pci_address() -> str | None:
    """The address of the first GPU that CUDA shows this process, or None if there is no such driver."""
    try:
        cuda = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    device, address = ctypes.c_int(), ctypes.create_string_buffer(64)
    status = (
        cuda.cuInit(0)
        or cuda.cuDeviceGet(ctypes.byref(device), 0)
        or cuda.cuDeviceGetPCIBusId(address, len(address), device)
    )
    if status:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        raise Error(f"CUDA cannot find the GPU {visible} that Ray assigned (error {status})", "ADAPTER_NOT_FOUND")
    return address.value.decode()


def adapter_for(gpu_ids: Sequence[int | str]) -> str | None:
    """The `adapter` option for the GPUs that `ray.get_gpu_ids` lists, or None to take the best adapter."""
    if not gpu_ids:
        return None
    if address := cuda_pci_address():
        return f"pci:{address}"
    if not str(gpu_ids[0]).isdecimal():
        raise Error(f"the GPU {gpu_ids[0]} that Ray assigned cannot be found without libcuda", "ADAPTER_NOT_FOUND")
    # Other makers' GPUs are taken to be in the same order as the adapters, among which GPUs come first.
    return str(gpu_ids[0])
