"""Duiyi's public Python API. Only the names in `__all__` are promised to keep working."""

from inference.core.errors import DuiyiError, InputError, ModelError
from inference.jobs.translate.report import Report
from inference.matching.comparing.scores import Match
from inference.pipelines.node import Attachment, Node, Row, option
from inference.service.matching import dedupe, match
from inference.service.translating import FlaggedError, FlaggedWarning, batch_translate, check_file, translate_file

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
    "check_file",
    "dedupe",
    "match",
    "option",
    "translate_file",
]
