"""Why a workbook does not have a translation as it was given."""

from inference.core.segment import Flag
from inference.formats.tables.xlsx.cells import Formula

CUT_OFF = Flag.of(
    "overflow",
    "The translation is too long for the highest row that Excel allows.",
    "译文超出了 Excel 允许的最大行高。",
)
ONE_FORMAT = Flag.of(
    "formula",
    "The cell mixed several formats. Formulas compare it with others, so it has their translation, in one format.",
    "单元格原有多种格式。因公式会将它与其他单元格比较，已改用相同的译文和单一格式。",
)


def _named(formula: Formula) -> str:
    return f"{formula.place} ({formula.text[:200]})"


def stays(formula: Formula) -> Flag:
    return Flag.of(
        "formula",
        f"The file keeps the source, because translating it could change the result of {_named(formula)}.",
        f"文件中保留了原文，因为翻译它可能改变 {_named(formula)} 的结果。",
    )


def too_long(limit: int) -> Flag:
    return Flag.of(
        "formula",
        f"The file keeps the source, because Excel allows only {limit:,} characters where it is used. Shorten it.",
        f"文件中保留了原文，因为 Excel 在用到它的位置最多允许 {limit:,} 个字符。请缩短译文。",
    )


def kept_apart(text: str, other: str, written: str) -> Flag:
    return Flag.of(
        "formula",
        f"'{text[:60]}' and '{other[:60]}' have the same translation, and the workbook has to tell them apart. "
        f"The file has '{written[:80]}'.",
        f"“{text[:60]}”和“{other[:60]}”的译文相同，而工作簿需要区分它们。文件中写的是“{written[:80]}”。",
    )


def shortened(written: str) -> Flag:
    return Flag.of(
        "overflow",
        f"A sheet's name has at most 31 characters, so the file has '{written}'.",
        f"工作表名称最多 31 个字符，因此文件中写的是“{written}”。",
    )
