"""What Excel's functions do with the text in their arguments.

A function that is not named here or in `dependence.py` may do anything with it, so that text is not changed.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle

from inference.formats.tables.xlsx.formulas.syntax import Node

# The argument may be the result.
PASSED = "p"
# It is part of the result.
JOINED = "j"
# Which text it is makes no difference.
IGNORED = "i"
# It is taken as a number or a truth value, which some texts can be.
NUMBER = "n"
# Its letters count.
READ = "r"
# A range, and then a criterion for it.
RANGE, CRITERION = "a", "c"

# The roles of the first arguments, and after the bar those that repeat.
_ROLES = {
    "|p": ", IFERROR IFNA T TRANSPOSE SINGLE VSTACK HSTACK",
    "n|p": "IF CHOOSE",
    "|np": "IFS",
    "p|n": "INDEX TAKE DROP TOCOL TOROW CHOOSECOLS CHOOSEROWS",
    "pn|p": "FILTER",
    "|j": "& CONCATENATE CONCAT TEXTJOIN TRIM CLEAN UPPER LOWER PROPER",
    "j|n": "REPT",
    "j|r": "TEXT",
    "r|p": "HYPERLINK",
    "|i": """SUM SUMPRODUCT AVERAGE AVERAGEA MIN MINA MAX MAXA MEDIAN MODE MODE.SNGL COUNT COUNTA COUNTBLANK PRODUCT
        SUBTOTAL AGGREGATE LARGE SMALL RANK RANK.EQ RANK.AVG STDEV STDEV.S STDEV.P STDEVP VAR VAR.S VAR.P PERCENTILE
        PERCENTILE.INC QUARTILE QUARTILE.INC FREQUENCY CORREL SLOPE INTERCEPT IRR NPV ROW ROWS COLUMN COLUMNS AREAS N
        TYPE ISBLANK ISTEXT ISNONTEXT ISNUMBER ISLOGICAL ISERROR ISERR ISNA ISREF ISFORMULA ERROR.TYPE""",
    "|n": """+ AND OR NOT XOR TRUE FALSE NA ABS SIGN INT TRUNC ROUND ROUNDUP ROUNDDOWN MROUND CEILING FLOOR CEILING.MATH
        FLOOR.MATH MOD QUOTIENT POWER SQRT EXP LN LOG LOG10 PI SIN COS TAN ISEVEN ISODD RAND RANDBETWEEN SEQUENCE MMULT
        PMT PV FV RATE NPER DATE TIME TODAY NOW YEAR MONTH DAY HOUR MINUTE SECOND WEEKDAY WEEKNUM EDATE EOMONTH DAYS
        WORKDAY NETWORKDAYS YEARFRAC""",
    "|ac": "COUNTIF COUNTIFS",
    "ac|i": "SUMIF AVERAGEIF",
    "i|ac": "SUMIFS AVERAGEIFS MAXIFS MINIFS",
}
_BY_NAME = {name: roles.split("|") for roles, names in _ROLES.items() for name in names.split()}
# Of those that read letters, these give no text.
GIVE_NUMBERS = frozenset(
    {
        "=",
        "<",
        "LEN",
        "LENB",
        "FIND",
        "FINDB",
        "SEARCH",
        "SEARCHB",
        "EXACT",
        "VALUE",
        "CODE",
        "UNICODE",
        "MATCH",
        "XMATCH",
    }
    | {"DATEDIF", "DATEVALUE", "TIMEVALUE", "DSUM", "DCOUNT", "DCOUNTA", "DAVERAGE", "DMAX", "DMIN", "GETPIVOTDATA"}
)


def roles_of(name: str, parts: Sequence[Node]) -> Iterator[tuple[str, Node]]:
    first, repeated = _BY_NAME.get(name, ("", READ))
    return zip(chain(first, cycle(repeated)), parts, strict=False)


def results_of(node: Node) -> Sequence[Node] | None:
    """The arguments of a call that may be its result. None if it may give a text that it has made."""
    name, parts = node.text, node.parts
    if name in ("VLOOKUP", "HLOOKUP"):
        return parts[1:2]
    if name in ("XLOOKUP", "LOOKUP", "UNIQUE"):
        return parts[2:4] if name == "XLOOKUP" else parts[-1:] if name == "LOOKUP" else parts[:1]
    if name == "SWITCH":
        return [*parts[2::2], *parts[-1:]]
    if name in GIVE_NUMBERS:
        return ()
    if name not in _BY_NAME or JOINED in "".join(_BY_NAME[name]):
        return None
    return [part for role, part in roles_of(name, parts) if role == PASSED]
