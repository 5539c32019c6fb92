"""Duiyi's public Python API. Only the names in `__all__` are promised to keep working."""

from inference.core.errors import DuiyiError, InputError, ModelError
from inference.jobs.api import FlaggedError, FlaggedWarning, batch_translate, translate_file
from inference.jobs.report import Report

__all__ = [
    "DuiyiError",
    "FlaggedError",
    "FlaggedWarning",
    "InputError",
    "ModelError",
    "Report",
    "batch_translate",
    "translate_file",
]
