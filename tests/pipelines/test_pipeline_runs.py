"""Rows through a graph: their order and branches, back-pressure, failures, isolation, plug-ins and resuming."""

import csv
import io
import os
import random
import subprocess
import sys
import threading
import time
import zipfile

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.core.errors import ModelError
from inference.core.settings import load_settings
from inference.engines import memory
from inference.engines.parallel.shared import SharedPool
from inference.formats.encoding import decode, encoding_in_parts
from inference.formats.tables import delimited
from inference.pipelines.graph import catalogue
from inference.pipelines.running import scheduler
from inference.service.workspace import Workspace
from tests.support.addresses import duiyi
from tests.support.pipelines import PLUGINS, graph, run, table, watch
from tests.support.servers import eventually

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture(autouse=True)
def unwatched():
    watch.batches, watch.before_batch = [], None


def append(name, *columns, **options):
    return name, "append", {"column": columns or ["text"], "output": name, "word": name, **options}


def sizes(word):
    return [size for node, size in watch.batches if node == word]


@pytest.mark.parametrize("seed", range(25))
def test_any_graph_gives_what_taking_one_row_at_a_time_would(seed):
    chance, texts = random.Random(seed), [str(number) for number in range(1, 200)]
    nodes, edges, before = [], [], {}
    for name in "abcdefgh":
        sources = chance.sample(nodes, min(len(nodes), chance.choice((0, 1, 1, 2, 2, 3))))
        edges += [(source[0], name, chance.choice(("yes", "no")) * (source[1] == "route")) for source in sources]
        before[name] = {other for source in sources for other in (source[0], *before[source[0]])}
        columns = ["text", *(node[0] for node in nodes if node[0] in before[name] and node[1] == "append")][-2:]
        batch = {"batch": chance.choice(("1", "7", "300", "dynamic(2-8)", "dynamic(40-90)"))}
        route = name, "route", {"column": "text", "pattern": f"[{chance.randrange(5)}-6]$", **batch}
        whole = name, "share", {"column": "text", "output": name}
        nodes.append(chance.choice([route, whole, *[append(name, *columns, **batch)] * 3]))
    rows, taken = [{"text": text} for text in texts], [set() for _ in texts]
    for name, kind, options in nodes:
        into = {(source, when) for source, target, when in edges if target == name}
        reached = [(row, branches) for row, branches in zip(rows, taken, strict=True) if not into or into & branches]
        for row, branches_taken in reached:
            branches_taken.add(
                (name, "" if kind != "route" else "yes" if options["pattern"][1] <= row["text"][-1] <= "6" else "no")
            )
            if kind == "append":
                row[name] = "_".join(row.get(column, "") for column in options["column"]) + name
            elif kind == "share":
                row[name] = np.format_float_positional(
                    int(row["text"]) / sum(int(o["text"]) for o, _ in reached), trim="0"
                )
    result = run(graph(*nodes, edges=edges), table(texts))
    assert [{name: value for name, value in row.items() if value} for row in result.table] == rows
    assert all(result.nodes[name]["rows"] == sum(name in dict(branches) for branches in taken) for name, *_ in nodes)


@pytest.mark.parametrize("tests_first", [False, True])
def test_a_loop_ends_when_its_condition_does_or_at_its_bound(tests_first):
    grow = "grow", "append", {"output": "text", "word": "x", "batch": "5"}
    short = "short", "route", {"column": "text", "pattern": "^.{0,4}$", "batch": "3"}
    loop = (
        [("short", "grow", "yes"), ("grow", "short", "", 2)]
        if tests_first
        else [("grow", "short"), ("short", "grow", "yes", 2)]
    )
    result = run(
        graph(grow, short, append("z"), edges=[*loop, ("short", "z", "no")]), table(["a", "abc", "abcde"] * 300)
    )
    assert result.column("z") == ["axxxz", "abcxxz", "abcdez" if tests_first else "abcdexz"] * 300
    assert [flag[2] for flag in result.flags] == ["loop_limit"] * 300


def test_nodes_overlap_and_a_slow_one_holds_back_its_sources():
    ahead, both_run = [], threading.Barrier(2)

    def look(word, _):
        # The first batch of b is made of the first two of a.
        if (word, len(sizes(word))) in (("a", 3), ("b", 1)):
            both_run.wait(20)
        ahead.append(sum(sizes("a")) - sum(sizes("b")))

    watch.before_batch = look
    result = run(graph(append("a", batch=10), append("b", "a", batch=20, pause=0.002)), table(map(str, range(3005))))
    assert result.column("b") == [f"{number}ab" for number in range(3005)]
    assert 40 <= max(ahead) <= 64 + 10 + 20
    assert (sizes("a"), sizes("b")) == ([10] * 300 + [5], [20] * 150 + [5])
    assert result.bottleneck == "b"


def test_a_dynamic_batch_stays_within_its_range():
    run(
        graph(
            append("a", batch=1, pause=0.001),
            append("b", batch="dynamic(2-8)"),
            append("c", batch="dynamic(2-8)", pause=0.02),
        ),
        table(["x"] * 200),
    )
    assert (min(sizes("b")[:-1]), max(sizes("c"))) == (2, 8)


def test_a_row_that_fails_is_flagged_with_the_node_and_the_rest_go_on():
    texts = ["ok"] * 100
    texts[3], texts[40], texts[41], texts[99] = "raisea", "exita", "straya", "objecta"
    result = run(graph(append("a"), append("b", "a"), append("c"), edges=[("a", "b")]), table(texts))
    assert result.flags == [(place, "a", "failed") for place in ("5", "42", "43", "101")]
    assert result.table[3] == {"text": "raisea", "a": "", "c": "raiseac", "b": "", "flags": "a: ValueError: As asked"}
    assert result.column("b").count("okab") == 96


@pytest.mark.parametrize("loads", [True, False])
def test_a_fallback_takes_the_rows_that_fail(loads):
    nodes = append("a", fallback="spare", loads=loads), append("spare", output="a", batch=50), append("b", "a")
    result = run(graph(*nodes), table(["x", "raisea", "y"]))
    assert result.column("b") == (["xab", "raiseaspareb", "yab"] if loads else ["xspareb", "raiseaspareb", "yspareb"])
    assert (result.flags, len(result.notes)) == ([], 1 - loads)
    with pytest.raises(ModelError, match="a: No such model"):
        run(graph(append("b"), append("a", loads=False)), table(["x"]))


def test_want_of_memory_gives_smaller_batches_and_fails_only_a_row_that_never_fits():
    def look(_, rows):
        if len(rows) > 10 or any(row["text"] == "huge" for row in rows):
            raise MemoryError

    watch.before_batch = look
    result = run(graph(append("a", batch=64)), table([*"x" * 150, "huge", "y"]))
    assert (result.flags, result.column("a")) == ([("152", "a", "failed")], [*["xa"] * 150, "", "ya"])


@pytest.mark.parametrize(("used", "at_once"), [(0.5, 3), (0.99, 1)])
def test_near_the_watermark_one_batch_runs_at_a_time(monkeypatch, used, at_once):
    monkeypatch.setattr(memory, "used_share", lambda: used)
    monkeypatch.setattr(scheduler, "_MEMORY_SECONDS", 0)
    running, most = set(), []

    def look(word, _):
        running.add(word)
        time.sleep(0.02)
        most.append(len(running))
        running.remove(word)

    watch.before_batch = look
    run(graph(*(append(name, batch=2) for name in "abc"), edges=[]), table("x" * 20))
    assert max(most) == at_once


def test_an_isolated_node_is_restarted_and_only_a_row_that_keeps_crashing_it_is_flagged(tmp_path):
    before = set(psutil.Process().children())
    node = append("a", isolate=True, marker=str(tmp_path / "marker"), batch=4)
    result = run(graph(node), table(["x", "freeze oncea", "y", "raisea", "killa", "z"]), heartbeat_seconds=0.3)
    assert result.column("a") == ["xa", "freeze onceaa", "ya", "", "", "za"]
    assert [flag["reason"] for flag in result.flagged] == ["ValueError: As asked", "Its process ended (Killed)."]
    assert not watch.batches and set(psutil.Process().children()) <= before


def test_arrays_reach_an_isolated_node_and_last_between_passes():
    counts = [3, 5000, 300_000, 70_000, 70_000]
    nodes = ("a", "ramp", {}), ("b", "twice", {"isolate": True}), ("c", "share", {})
    result = run(graph(*nodes), table(counts), shared_memory_mb=1)
    sums = [count * (count - 1) for count in counts]
    assert list(map(float, result.column("share"))) == [part / sum(sums) for part in sums]
    assert str(os.getpid()) not in result.column("pid")


def test_the_pool_takes_large_arrays_up_to_its_bound_and_hands_out_copies():
    pool, arrays = SharedPool(2**21, 2), [np.full(100_000, at, np.float32) for at in range(3)]
    parcel = pool.pack(1, arrays[:2])
    assert len(parcel.pickled) < 1000
    received = pool.unpack(parcel)
    assert (overfull := pool.pack(1, arrays[::-1])).sizes == [400_000] * 2
    assert np.array_equal(pool.unpack(overfull), arrays[::-1]) and np.array_equal(received, arrays[:2])
    pool.close()


@pytest.mark.parametrize("isolate", [False, True])
def test_a_changed_plugin_is_swapped_in_and_a_broken_one_is_not(tmp_path, monkeypatch, isolate):
    monkeypatch.setattr(catalogue, "_FRESH_SECONDS", 0)
    (tmp_path / "trials.py").write_bytes((PLUGINS / "trials.py").read_bytes())
    code = (
        "from duiyi import Node\nclass Stamp(Node):\n output: str = 'v'\n def run(self, rows):\n  for row in rows: {}\n"
    )
    versions = [
        code.format("row['v'] = 1"),
        code.format("row['v'] = ("),
        code.format("row['v'] = 1 / 0"),
        code.format("row['w'] = 0").replace("'v'", "'w'"),
        "",
        code.format("row['v'] = 22"),
    ]

    def save(*_):
        if versions:
            (tmp_path / "draft").write_text(versions.pop(0))
            (tmp_path / "draft").replace(tmp_path / "stamp.py")

    save()
    # The node after it holds it back, so that it has batches between any two versions.
    watch.before_batch = lambda *_: time.sleep(0.01) or (len(sizes("a")) % 6 == 0 and save())
    text = graph(("s", "stamp", {"batch": 32, "isolate": isolate}), append("a", batch=32))
    result = run(text, table(map(str, range(1400))), plugins=tmp_path)
    stamps = result.column("v")
    assert (stamps, set(stamps), result.flags) == (sorted(stamps), {"1", "22"}, [])
    assert result.column("a") == [f"{number}a" for number in range(1400)]
    assert [note["reason"].rpartition(". ")[2] for note in result.notes] == [
        "ZeroDivisionError: division by zero",
        "It has other columns or branches.",
        "Its plug-in changed during the run.",
    ]


def test_a_killed_run_goes_on_where_it_was(tmp_path, capsys):
    nodes = append("a"), ("s", "share", {"column": "text"}), append("b", "a", batch=10, pause=0.02)
    (tmp_path / "p.json").write_text(graph(*nodes))
    (tmp_path / "in.csv").write_bytes(table(range(1, 1501)))
    command = ["run", tmp_path / "p.json", tmp_path / "in.csv", "--plugins", PLUGINS]
    with (
        Workspace(load_settings()) as workspace,
        subprocess.Popen([sys.executable, "-m", "webui.cli", *command]) as process,
    ):
        done = eventually(lambda: sum(record.progress.get("done", 0) for record in workspace.repository.newest()))
        process.kill()
    assert not (tmp_path / "in.out.csv").exists()
    assert duiyi(*command) == 0
    assert not sizes("a") and 0 < sum(sizes("b")) <= 1500 - done
    rows = list(csv.DictReader((tmp_path / "in.out.csv").open(encoding="utf-8-sig")))
    assert [(row["b"], float(row["share"])) for row in rows] == [(f"{n}ab", n / 1_125_750) for n in range(1, 1501)]
    assert capsys.readouterr().err.count(" 1500 rows") == 3


def test_files_from_a_node_stay_within_the_zip_and_none_replaces_another():
    result = run(graph(("a", "attach", {})), table(["../../x.txt", "a.wav", "A.wav", "..", "C:\\y"]))
    with zipfile.ZipFile(io.BytesIO(result.data)) as archive:
        names = [row["file"] for row in csv.DictReader(io.StringIO(archive.read("in.out.csv").decode("utf-8-sig")))]
        assert names == ["_.._x.txt", "a.wav", "A-3.wav", "file", "C__y"]
        assert [archive.read(f"files/{name}") for name in names] == [b"0", b"1", b"2", b"3", b"4"]


@given(
    st.lists(st.lists(st.text('ab,"\t\r\n 地址', max_size=4), min_size=2, max_size=2), max_size=30),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
    st.sampled_from(",\t"),
    st.integers(40, 90),
)
def test_a_long_table_read_in_parts_is_the_same_table(rows, encoding, delimiter, size):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([["名称", "收货地址"]] * 6 + rows)
    data, whole = text.getvalue().encode(encoding), delimited.DelimitedTable(text.getvalue(), ".csv")

    def parts():
        return (data[start : start + size] for start in range(0, len(data), size))

    name = encoding_in_parts(parts)
    assert data.decode(name) == decode(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_LONGEST_CELL", 30)
        streamed = delimited.StreamedTable(parts, name, ".csv")
        assert list(streamed.rows(0)) == list(whole.rows(0))
