"""cuBLAS 12, which CTranslate2 opens by name on a GPU. PyPI's torch brings only cuBLAS 13."""

import ctypes
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, files

_LIBRARIES = ("libcublasLt.so.12", "libcublas.so.12")
MISSING = "CTranslate2 needs cuBLAS 12 on a GPU. Install it with: ./launch.sh setup cublas"


def load_cublas() -> bool:
    """Whether it is there. pip puts it where the system does not look, but one that is loaded is found by name."""
    if sys.platform != "linux":
        return True
    installed = {}
    with suppress(PackageNotFoundError):
        installed = {file.name: str(file.locate()) for file in files("nvidia-cublas-cu12") or ()}
    try:
        for name in _LIBRARIES:
            ctypes.CDLL(installed.get(name, name))
    except OSError:
        return False
    return True
