"""Regular expressions from a graph, which may have been uploaded. None can hold a thread or fill the memory."""

import math
import re

import regex

from inference.core.errors import InputError
from inference.core.message import Message

SECONDS = 0.25
TOO_SLOW = Message("The pattern takes too long on this text. Simplify it.", "正则表达式处理这段文字耗时过长，请简化。")
_MAX_LENGTH, _MAX_REPEATS = 1000, 20_000
# The library writes out counted repeats, so those of groups multiply.
_COUNT = re.compile(r"(.?)\{(\d+)", re.DOTALL)
_VERBOSE = re.compile(r"\(\?[\w-]*x[\w-]*[:)]")


def checked_pattern(text: str) -> str:
    counts = [(before.isalnum() or before in ("]", "."), float(count) or 1) for before, count in _COUNT.findall(text)]
    size = math.prod(count for is_single, count in counts if not is_single)
    size *= sum(count for is_single, count in counts if is_single) or 1
    if len(text) > _MAX_LENGTH or size > _MAX_REPEATS or _VERBOSE.search(text):
        raise InputError(
            f"A pattern may have {_MAX_LENGTH:,} characters and {_MAX_REPEATS:,} counted repeats, and no flag x.",
            f"正则表达式不能超过 {_MAX_LENGTH:,} 个字符或 {_MAX_REPEATS:,} 次计数重复，也不能使用 x 标志。",
        )
    try:
        regex.compile(text)
    except (regex.error, RecursionError) as error:
        raise InputError(
            f"This is not a regular expression: {error}. Put a \\ before signs that are meant as they are.",
            f"这不是有效的正则表达式：{error}。要匹配符号本身，请在它前面加 \\。",
        ) from error
    return text
