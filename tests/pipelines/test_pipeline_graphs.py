"""Graph files: what is wrong with one and where, what an upload may name, the schema, and the editor's changes."""

import json
import random
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.pipelines import examples
from inference.pipelines.graph.catalogue import Catalogue
from inference.pipelines.graph.checks import NamedColumns
from inference.pipelines.graph.draft import Draft
from inference.pipelines.graph.permits import Permits
from inference.pipelines.graph.problems import GraphError
from inference.pipelines.graph.reading import read_graph
from inference.pipelines.graph.schema import graph_schema
from inference.pipelines.graph.source import graph_text, read_tree, write_tree
from inference.pipelines.nodes import BUILT_IN
from tests.conftest import ROOT
from tests.support.pipelines import PLUGINS, graph
from webui.page.panels.pipeline_drawing import Card, drawing

SETTINGS = Settings(plugins=str(PLUGINS), pipeline_models="big=org/Big, org/Small, gpu=http://127.0.0.1:9/v1")
CATALOGUE = Catalogue(SETTINGS)
SOUND = """\
version: 1
nodes:
  - id: tidy
    type: clean
    column: title
  - id: german
    type: translate
    column: title_clean
    to: de
  - id: doubt
    type: route
    flag: any
  - {id: again, type: translate, column: title, to: de, output: title_clean_de}
edges:
  - {from: tidy, to: german}
  - {from: german, to: doubt}
  - {from: doubt, to: again, when: yes}
"""
TEXTS = [graph_text(examples.contents(example.graph)) for example in examples.EXAMPLES.values()]


def read(text, columns=("Title", "price"), folder=None):
    return read_graph(text, CATALOGUE, Permits(SETTINGS, folder), columns and NamedColumns(columns))


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("version: 1", "version: 2", 1, "Upgrade Duiyi"),
        ("version: 1\n", "", 1, "'version: 1'"),
        ("edges:", "egdes:", 14, "Did you mean 'edges'?"),
        ("type: clean", "type: claen", 4, "Did you mean 'clean'?"),
        ("column: title\n", "colum: title\n", 5, "Did you mean 'column'?"),
        ("column: title\n", "column: titel\n", 5, "Did you mean 'Title'?"),
        ("column: title_clean\n", "column: title_claen\n", 8, "Did you mean 'title_clean'?"),
        ("column: title\n", "column: title_clean_de\n", 5, "does not come before 'tidy'"),
        ("    to: de\n", "", 6, "needs the option 'to'"),
        ("    to: de\n", "    to: [de, Frensh]\n", 9, "Did you mean fr"),
        ("    to: de\n", "    to: de\n    to: fr\n", 10, "given twice"),
        ("    to: de\n", "    to: de\n    quality: bset\n", 10, "Did you mean 'best'?"),
        ("    to: de\n", "    to: de\n    batch: dynamic(8-2)\n", 10, "dynamic(2-8)"),
        ("    to: de\n", "    to: de\n    isolate: maybe\n", 10, "true or false"),
        ("    to: de\n", "    to: de\n    device: cpu,cpu\n", 10, "one device"),
        ("    to: de\n", "    to: de\n    fallback: agian\n", 10, "Did you mean 'again'?"),
        ("    to: de\n", "    to: de\n    fallback: again\n", 10, "Remove its own"),
        ("    to: de\n", "    to: de\n    fallback: german\n", 10, "circle"),
        ("    to: de\n", "\tto: de\n", 9, "not tabs"),
        ("flag: any", "flag: *any", 12, "Aliases"),
        ("flag: any", "flag: !!python/object/apply:os.getpid []", 12, "tags are not read"),
        ("flag: any", "below: 0.5", 11, "Name the 'column'"),
        ("flag: any", "pattern: '(a'", 12, "not a regular expression"),
        ("flag: any", "pattern: '((a{999}){999}){999}'", 12, "counted repeats"),
        ("id: german", "id: tidy", 6, "Two nodes"),
        ("to: doubt}", "to: duobt}", 16, "Did you mean 'doubt'?"),
        (", when: yes", "", 17, "Choose from: yes, no"),
        ("to: german}", "to: german, when: no}", 15, "no branches"),
        ("to: german}", "to: german, times: 2}", 15, "leads back"),
        ("when: yes}", "when: yes}\n  - {from: again, to: doubt}", 18, "again → doubt"),
        ("when: yes}", "when: yes}\n  - {from: again, to: doubt, times: 99}", 18, "from 1 to 20"),
        ("{from: doubt, to: again, when: yes}", "{from: tidy, to: again}", 13, "Put one after the other"),
        ("version: 1", "version: 1\nresult: title_clean_d", 2, "Did you mean 'title_clean_de'?"),
    ],
)
def test_a_problem_comes_with_its_line_and_a_way_out(old, new, line, said):
    with pytest.raises(GraphError) as refused:
        read(SOUND.replace(old, new, 1))
    assert any(problem.line == line and said in problem.message for problem in refused.value.problems), refused.value


def test_every_problem_of_the_nodes_is_told_at_once():
    with pytest.raises(GraphError) as refused:
        read(SOUND.replace("clean\n", "wash\n", 1).replace("to: de", "to: xx").replace("to: doubt", "to: nobody"))
    assert [problem.line for problem in refused.value.problems] == [4, 9, 13, 16]


@pytest.mark.parametrize(
    ("edges", "said"),
    [
        ([("a", "b"), ("b", "c"), ("b", "a", "", 1), ("c", "b", "", 1)], "two loops"),
        ([("a", "c"), ("b", "c"), ("c", "b", "", 1)], "enters this loop"),
        ([("a", "all"), ("all", "a", "", 1)], "needs all rows"),
    ],
)
def test_loops_that_have_no_clear_meaning_are_refused(edges, said):
    nodes = [(name, "append", {"output": name}) for name in "abc"]
    with pytest.raises(GraphError, match=said):
        read(graph(*nodes, ("all", "share", {"column": "text"}), edges=edges), None)


def test_a_file_as_people_save_it_gives_the_same_graph():
    def outline(data):
        read_in = read(graph_text(data), ["品名"])
        return [(step.id, step.options) for step in read_in.steps.values()], [edge[:4] for edge in read_in.edges]

    text = SOUND.replace("title", "品名").replace("flag: any", "flag: any  # 任何标记都算，包括数字有变")
    as_json = json.dumps(yaml.safe_load(text), indent="\t")
    forms = [
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("gbk"),
        text.encode("utf-16"),
        as_json.encode(),
    ]
    assert all(outline(data) == outline(text.encode()) for data in [*forms, f"---\n{text}...\n".encode()])


def test_scalars_are_what_their_option_needs():
    text = "version: 1\nnodes:\n- {id: 1, type: filter, column: price, equals: [007, 1.10, no, '\\'], below: 1e3}"
    assert read(text).steps["1"].options == {"column": "price", "equals": ["007", "1.10", "no", "\\"], "below": 1000}


@pytest.mark.parametrize(
    "options",
    [
        {"model": "/etc"},
        {"model": "org/Other"},
        {"model": "gpu"},
        {"endpoint": "http://127.0.0.1:9/other"},
        {"endpoint": "big"},
        {"marker": "made"},
    ],
)
def test_only_the_operators_own_graph_names_paths_and_other_models(options):
    text = graph(("a", "append", options))
    assert read(text, None, Path())
    with pytest.raises(GraphError, match=r"does not allow|cannot name a path"):
        read(text, None)


def test_an_upload_may_name_what_is_listed():
    step = read(graph(("a", "append", {"model": "big", "endpoint": "gpu"})), None).steps["a"]
    permits = Permits(SETTINGS)
    assert (permits.model(step.model), permits.endpoint(step.endpoint)) == ("org/Big", "http://127.0.0.1:9/v1")
    with pytest.raises(GraphError, match="may isolate 4"):
        read(graph(*((str(at), "append", {"isolate": True}) for at in range(5))), None)


@pytest.mark.parametrize("text", ["[" * 100_000, "a: " * 50_000, "#" * 300_000, '"\\UFFFFFFFF"', "\0", ""])
def test_what_is_too_deep_or_long_or_no_graph_is_refused(text):
    with pytest.raises(InputError):
        read(text)


def test_the_published_schema_is_current_and_agrees_with_the_reader():
    assert json.loads((ROOT / "docs/pipeline.schema.json").read_text("utf-8")) == graph_schema(BUILT_IN)
    validator = jsonschema.Draft202012Validator(graph_schema(kind.node_class for kind in CATALOGUE.kinds().values()))
    validator.check_schema(validator.schema)
    for text in (SOUND, *TEXTS):
        validator.validate(yaml.safe_load(text))
        validator.validate(yaml.safe_load(Draft(text).text))
    for old, new in (("column:", "colum:"), ("clean", "claen"), ("to: de", "to: de\n    batch: many")):
        assert not validator.is_valid(yaml.safe_load(SOUND.replace(old, new, 1)))


def test_a_damaged_file_gives_a_graph_or_problems_and_can_be_drawn():
    chance, pieces = (
        random.Random(0),
        [*"[]{}:,-#&*!|>'\"\n\t ", "null", "tidy", "times: 2", "fallback: tidy", "\ud800"],
    )
    outcomes = set()
    for _ in range(1200):
        text = chance.choice([SOUND, *TEXTS])
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(["", *pieces]) + text[at + chance.choice((0, 1, 5, 30)) :]
        try:
            outcomes.add(bool(read(text, None)))
        except GraphError as error:
            outcomes.add(False)
            assert all(
                0 < problem.line <= text.count("\n") + 2 and "Error:" not in problem.message
                for problem in error.problems
            )
        try:
            draft = Draft(text)
        except GraphError:
            continue
        assert drawing(draft, dict.fromkeys(draft.nodes, Card("")), 50, {}).count("<button") == len(draft.nodes)
    assert outcomes == {True, False}


@given(st.dictionaries(st.text(min_size=1), st.text() | st.lists(st.text(), max_size=3), max_size=3))
def test_what_the_editor_writes_is_read_back_as_it_was(options):
    assert read_tree(write_tree({"nodes": [options]})).data == {"nodes": [options]}


def test_edits_keep_a_graph_whole():
    draft = Draft(SOUND)
    draft.rename("german", "de")
    draft.connect("again", "doubt")
    spare = draft.add("translate", {"column": "title_clean", "to": "de"})
    draft.connect("tidy", spare)
    draft.set_option("de", "fallback", spare)
    edited = read(draft.text)
    assert [edge[:4] for edge in edited.edges][-2:] == [("doubt", "again", "yes", 0), ("again", "doubt", "", 2)]
    draft.remove(spare)
    draft.remove("de")
    assert [edge[:2] for edge in draft.edges] == [("doubt", "again"), ("again", "doubt"), ("tidy", "doubt")]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=16))
def test_no_two_nodes_of_a_drawing_overlap(pairs):
    draft = Draft(graph(*((str(at), "clean", {}) for at in range(8)), edges=[tuple(map(str, two)) for two in pairs]))
    styles = html.fromstring(drawing(draft, dict.fromkeys(draft.nodes, Card("")), 50, {})).xpath("//button/@style")
    boxes = [[int(part.partition(":")[2][:-2]) for part in style.split(";")] for style in styles]
    assert all(left >= 0 for _, _, left, _ in boxes)
    assert all(a[3] != b[3] or abs(a[2] - b[2]) >= a[0] for at, a in enumerate(boxes) for b in boxes[:at])
