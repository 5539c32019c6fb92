"""The built-in nodes. Each wraps what the product already does."""

from inference.pipelines.node import Node
from inference.pipelines.nodes.addresses import Dedupe, Link, ParseAddress
from inference.pipelines.nodes.conditions import Filter, Route
from inference.pipelines.nodes.embedding import Embed
from inference.pipelines.nodes.text import Clean, Detect
from inference.pipelines.nodes.translation import Check, Refine, Translate

BUILT_IN: tuple[type[Node], ...] = (
    *(Clean, Detect, Filter, Route, Translate, Check, Refine),
    *(ParseAddress, Dedupe, Link, Embed),
)
