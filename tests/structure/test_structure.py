"""Rules of the code's shape that import-linter cannot hold."""

import ast
import re
from collections import Counter

from tests.conftest import ROOT

WAYS_IN = sorted((ROOT / "webui").rglob("*.py"))


def test_no_folder_has_over_20_python_files():
    files = (path for top in ("inference", "webui", "tests", "benchmarks") for path in (ROOT / top).rglob("*.py"))
    ((folder, count),) = Counter(path.parent for path in files).most_common(1)
    assert count <= 20, folder


def test_the_ways_in_do_not_reach_through_a_job_or_a_workspace():
    def is_reaching(node):
        holder = ast.unparse(node.value) if isinstance(node, ast.Attribute) else ""
        return re.search(r"(job|workspace|owner|workspace_of\(request\))$", holder) and node.attr in (
            "data",
            "home",
            "repository",
        )

    found = [
        f"{path}:{node.lineno}"
        for path in WAYS_IN
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if is_reaching(node)
    ]
    assert WAYS_IN and not found


def test_html_is_made_by_templates():
    closing_tag = re.compile(r"</[a-z]+\d?>")
    with_html = [path.name for path in WAYS_IN if closing_tag.search(path.read_text("utf-8"))]
    # The examples are texts to translate, of which one has a tag.
    assert with_html == ["examples.py", "templating.py"]
