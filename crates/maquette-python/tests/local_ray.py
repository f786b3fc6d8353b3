"""Starts a Ray that reaches nothing but loopback."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest import mock

_VARIABLES = {
    # Despite its name, this applies on Linux too. Otherwise Ray finds its address by connecting a socket towards a
    # public DNS server, even if it is given 127.0.0.1. It is read when Ray is imported.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # On a machine with TPUs, Ray would ask the cloud's metadata server about them.
    "TPU_VISIBLE_CHIPS": "",
    # pyarrow's S3 client would look for its region there.
    "AWS_EC2_METADATA_DISABLED": "true",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_ADDRESS": "local",
}

assert "ray" not in sys.modules, "import this module before Ray"
os.environ.update(_VARIABLES)


@contextlib.contextmanager
def local_ray(**resources: Any) -> Iterator[None]:
    import ray
    from ray._private.node import Node

    # Even with no dashboard and no usage statistics, the API server asks three clouds' metadata servers where it runs.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        with mock.patch.object(Node, "start_api_server"):
            ray.init(
                address="local",
                include_dashboard=False,
                object_store_memory=300 << 20,
                _node_ip_address="127.0.0.1",
                _temp_dir=folder,
                **resources,
            )
        try:
            yield
        finally:
            ray.shutdown()
