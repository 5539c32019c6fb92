"""Duiyi's public Python API. Only the names in `__all__` are promised to keep working."""

from inference.core.errors import DuiyiError, InputError, ModelError
from inference.jobs.addresses.api import dedupe, match
from inference.jobs.api import FlaggedError, FlaggedWarning, batch_translate, translate_file
from inference.jobs.report import Report
from inference.matching.scores import Match
from inference.pipelines.node import Attachment, Node, Row, option

__all__ = [
    "Attachment",
    "DuiyiError",
    "FlaggedError",
    "FlaggedWarning",
    "InputError",
    "Match",
    "ModelError",
    "Node",
    "Report",
    "Row",
    "batch_translate",
    "dedupe",
    "match",
    "option",
    "translate_file",
]
