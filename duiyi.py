"""Duiyi's public Python API. Only the names in `__all__` are promised to keep working."""

from inference.core.errors import DuiyiError, InputError, ModelError
from inference.jobs.addresses.api import dedupe, match
from inference.jobs.api import FlaggedError, FlaggedWarning, batch_translate, translate_file
from inference.jobs.report import Report
from inference.matching.scores import Match

__all__ = [
    "DuiyiError",
    "FlaggedError",
    "FlaggedWarning",
    "InputError",
    "Match",
    "ModelError",
    "Report",
    "batch_translate",
    "dedupe",
    "match",
    "translate_file",
]
