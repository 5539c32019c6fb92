"""Scoring a parser against labelled parts, and Duiyi's divisions against a published list."""

import json
import re
import sys
from collections import Counter, defaultdict
from importlib.resources import files
from types import SimpleNamespace

from inference.matching.parsing.numerals import in_digits
from inference.matching.parsing.parse import parse_once

_TAGS = {"province": "prov", "city": "city", "district": "district", "road": "road", "number": "roadno"}
_DIVISIONS = ("province", "city", "district")


def by_duiyi(texts):
    return [parse_once(text).parts() for text in texts]


def load_cpca():
    """It reads its table through pkg_resources, which setuptools no longer has."""

    def resource_stream(package, name):
        return files(package).joinpath(name).open("rb")

    sys.modules.setdefault("pkg_resources", SimpleNamespace(resource_stream=resource_stream))
    import cpca

    return cpca


def by_cpca(texts):
    rows = load_cpca().transform(texts)[["省", "市", "区"]].fillna("").values.tolist()
    return [
        dict(zip(_DIVISIONS, (province, province if city in ("市辖区", "县") else city, rest), strict=True))
        for province, city, rest in rows
    ]


def heirs(history):
    """By a retired name, the current names of its land."""
    by_code = defaultdict(list)
    for row in history:
        by_code[row["code"]].append(row)

    def current(row):
        if not row["to_year"]:
            return {row["name"]}
        codes = [code for code in row["new_codes"].split(";") if code and "[" not in code] or [row["code"]]
        later = (
            division
            for code in codes
            for division in by_code[code]
            if division["from_year"] <= row["to_year"] < (division["to_year"] or "9")
        )
        return set().union(*map(current, later))

    return [(row, current(row)) for row in history if row["to_year"]]


def f1_of(parser, elements, history):
    """Of a part's first label. A division that is filled in, where none is written, is neither right nor wrong."""
    renamed = defaultdict(set)
    for row, names in heirs(history):
        renamed[row["name"][:2]] |= names
    counts = Counter()
    for row, found in zip(elements, parser([row["address"] for row in elements]), strict=True):
        labelled = dict(reversed(json.loads(row["elements"])))
        for part, tag in _TAGS.items():
            truth, answer = labelled.get(tag, ""), found.get(part) or ""
            if part in _DIVISIONS:
                answer = truth and answer
                is_right = answer[:2] == truth[:2] or answer in renamed[truth[:2]]
            else:
                is_right = in_digits(answer) == re.sub("[号#]$", "", in_digits(truth.upper()))
            counts[part, "either"] += bool(truth) + bool(answer)
            counts[part, "right"] += bool(answer) and is_right
    return {part: 2 * counts[part, "right"] / counts[part, "either"] for part in _TAGS}


def coverage(divisions, history):
    """How many of the listed divisions are read rightly when an address is written in them."""
    by_code = {row["code"]: row for row in divisions}
    results = defaultdict(list)

    def read(row):
        line = [row]
        while line[0]["parent_code"] in by_code:
            line.insert(0, by_code[line[0]["parent_code"]])
        names = (division["name"] for division in line if division["name"] not in ("市辖区", "县"))
        return parse_once("".join(dict.fromkeys(names)) + "青禾路1号").parts()

    for row in divisions:
        # The list also has development zones and farms, which Duiyi reads as places.
        if (
            row["level"] == "county"
            and row["code"][4] != "7"
            and not row["name"].endswith(("开发区", "园区", "群岛", "海域"))
        ):
            results["counties and districts"].append(row["name"] in read(row).values())
        elif row["level"] == "town" and row["name"].endswith(("镇", "乡", "街道")):
            results["towns"].append(row["name"][:2] in (read(row)["town"] or ""))
    for row, names in heirs(history):
        if row["level"] == "县级" and row["to_year"] > "2000" and names and row["name"] not in names:
            address = parse_once(row["province"] + row["prefecture"].replace("直辖", "") + row["name"] + "青禾路1号")
            results["names retired since 2001"].append(
                any(candidate.name in names for candidate in address.area.candidates)
            )
    return {name: (sum(outcomes), len(outcomes)) for name, outcomes in results.items()}
