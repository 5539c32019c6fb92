"""The tables of other packages, read as files. Importing those would load pandas, or unpack into site-packages."""

from importlib.util import find_spec
from pathlib import Path

from inference.core.errors import DuiyiError


def data_file(package: str, pattern: str) -> Path:
    """The last by name, where a table is dated."""
    spec = find_spec(package)
    found = sorted(Path(spec.origin).parent.glob(pattern)) if spec and spec.origin else []
    if not found:
        raise DuiyiError(f"The package {package} is missing, or has no {pattern}. Run: ./launch.sh setup")
    return found[-1]
