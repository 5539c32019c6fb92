"""Zips and folders."""

import io
import os
import zipfile
from pathlib import Path

import pytest

from inference.core.errors import InputError
from inference.formats import archive
from tests.support.samples import sample, texts, unzipped, zipped
from tests.support.scripted import dictionary, run_file

GERMAN = dictionary({"The house is small.": "Das Haus ist klein.", "red cup": "rote Tasse"})
TREE = {
    "docs/": b"",
    "docs/说明.docx": sample("docx"),
    "docs/broken.docx": b"not a document",
    "docs/photo.png": b"\x89PNG",
    "empty/": b"",
    "films/a/one.SRT": sample("srt"),
    "inner.zip": zipped({"a.txt": "red cup"}),
    "__MACOSX/._one.srt": b"\0\5\26\7",
    "LICENSE": b"red cup",
}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_tree(root, tree):
    for name, data in tree.items():
        path = Path(root, name)
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(data)


def read_tree(root):
    return {
        f"{path.relative_to(root)}{'/' * path.is_dir()}": b"" if path.is_dir() else path.read_bytes()
        for path in root.rglob("*")
    }


@pytest.mark.parametrize("name", ["shop.zip", "shop"])
def test_the_same_tree_comes_back_and_a_bad_file_stops_nothing(scripted, name):
    Path("shop.zip").write_bytes(zipped(TREE))
    write_tree("shop", TREE)
    job = run_file(scripted(GERMAN), Path(name), "de,nl", source="en")
    assert [path.name for path in job.written] == [name.replace("shop", f"shop.{code}") for code in ("de", "nl")]
    before = TREE if name == "shop.zip" else read_tree(Path("shop"))
    after = unzipped(job.written[0].read_bytes()) if name == "shop.zip" else read_tree(job.written[0])
    changed = [member for member in sorted(before) if before[member] != after[member]]
    assert after.keys() == before.keys() and changed == ["docs/说明.docx", "films/a/one.SRT"]
    assert all(texts(member, after[member])[0] == "Das Haus ist klein." for member in changed)
    assert [failure.split(":")[0] for failure in job.report.failed] == ["docs/broken.docx"]
    assert {note.place for note in job.report.notes} == {"docs/photo.png", "inner.zip", "LICENSE"}
    assert "films/a/one.SRT: cue 3" in {row.place for row in job.report.flagged}


def test_tables_in_a_tree_get_the_columns_that_they_have(scripted):
    Path("a.zip").write_bytes(
        zipped({"a.csv": "id,Name\n1,red cup", "b.csv": "ＴＩＴＬＥ,x\nred cup,red cup", "c.txt": "red cup"})
    )
    output = unzipped(run_file(scripted(GERMAN), Path("a.zip"), "de", ["name", "title"]).written[0].read_bytes())
    assert [data.decode("utf-8-sig").splitlines()[-1] for data in output.values()] == [
        "1,red cup,rote Tasse",
        "red cup,rote Tasse,red cup",
        "rote Tasse",
    ]
    with pytest.raises(InputError, match="column 'nmae'"):
        run_file(scripted(GERMAN), Path("a.zip"), "de", ["name", "title", "nmae"])


def test_a_converted_file_does_not_replace_its_namesake(scripted):
    Path("a.zip").write_bytes(zipped({"a.xls": sample("xlsx"), "a.xlsx": sample("xlsx"), "b.xls": sample("xlsx")}))
    assert list(unzipped(run_file(scripted(GERMAN), Path("a.zip"), "de").written[0].read_bytes())) == [
        "a.xls.xlsx",
        "a.xlsx",
        "b.xlsx",
    ]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_names_from_a_zip_that_does_not_state_their_encoding(scripted, encoding):
    name = "商品说明/保温杯.txt"
    Path("a.zip").write_bytes(
        zipped({"x" * len(name.encode(encoding)): "red cup"}).replace(
            b"x" * len(name.encode(encoding)), name.encode(encoding)
        )
    )
    assert unzipped(run_file(scripted(GERMAN), Path("a.zip"), "de").written[0].read_bytes()) == {name: b"rote Tasse"}


def test_a_folder_may_hold_its_own_output_links_and_names_in_no_encoding(scripted):
    odd = os.fsdecode(b"\xb1\xad.txt")
    write_tree("shop", {"a.txt": b"red cup", odd: b"red cup"})
    Path("secret.txt").write_text("red cup")
    Path("shop/link.txt").symlink_to("../secret.txt")
    for _ in range(2):
        job = run_file(scripted(GERMAN), Path("shop"), "de", out="shop/de")
        assert read_tree(Path("shop/de")) == {"a.txt": b"rote Tasse", odd: b"rote Tasse"}
    assert [note.place for note in job.report.notes] == ["link.txt"]
    with pytest.raises(InputError, match="never overwritten"):
        run_file(scripted(GERMAN), Path("shop"), "de", out="shop")


def with_member(name, change=lambda entry: None, data=b"red cup"):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as packed:
        entry = zipfile.ZipInfo(name)
        entry.compress_type = zipfile.ZIP_DEFLATED
        change(entry)
        packed.writestr(entry, data)
    return output.getvalue()


def with_password():
    data = bytearray(with_member("a.txt"))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        *(
            (with_member(name), "leaves the archive's folder")
            for name in ("../a.txt", "/a.txt", "b\\..\\..\\a.txt", "C:a.txt")
        ),
        (with_member("a.txt", lambda entry: setattr(entry, "external_attr", 0o120777 << 16)), "is a link"),
        (with_member("a.txt", lambda entry: setattr(entry, "compress_type", zipfile.ZIP_BZIP2)), "other than Deflate"),
        (with_member("a.txt", data=bytes(2**21)), "limit of 1 MB"),
        (zipped({f"{number}.txt": "" for number in range(11)}), "10 members"),
        (with_member("a/" * 51 + "a.txt"), "nested deeper"),
        (with_password(), "password"),
        (with_member("a.txt")[:-9], "damaged"),
        (with_member("a.png"), "no file that Duiyi can translate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_and_the_next_input_is_not(scripted, monkeypatch, data, message):
    monkeypatch.setattr(archive, "MAX_MEMBERS", 10)
    Path("a.zip").write_bytes(data)
    Path("b.txt").write_text("red cup")
    job = run_file(scripted(GERMAN), [Path("a.zip"), Path("b.txt")], "de", max_unpacked_mb=1)
    assert message in job.report.failed[0] and sorted(os.listdir()) == ["a.zip", "b.de.txt", "b.txt"]  # noqa: PTH208


def test_a_member_that_cannot_be_unpacked_is_reported(scripted):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as packed:
        packed.writestr("a.txt", "red cup")
        packed.writestr("b.txt", "damage here")
    Path("a.zip").write_bytes(output.getvalue().replace(b"damage", b"DAMAGE"))
    job = run_file(scripted(GERMAN), Path("a.zip"), "de")
    assert (
        unzipped(job.written[0].read_bytes()) == {"a.txt": b"rote Tasse"}
        and "b.txt: The file is damaged" in job.report.failed[0]
    )
