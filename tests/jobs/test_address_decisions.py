"""What a person decides about addresses holds, in this job and in later ones."""

import openpyxl
import pytest

from inference.core.errors import InputError
from inference.core.settings import load_settings
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.reviewable import Correction
from inference.jobs.uploads import Upload
from inference.service.workspace import Workspace
from inference.store.aliases import AliasList, Decisions
from tests.support.addresses import duiyi, read, write

ESTATE = "杭州市西湖区青禾苑"
VAGUE, ONE, TWO = (f"{ESTATE}3栋{unit}601室" for unit in ("", "1单元", "2单元"))
SHOP = "杭州市西湖区青禾路18号101室"


class Run:
    """A finished job. Rows are known by their positions, from 0."""

    def __init__(self, workspace, folder, kind, texts, reference=(), keep=()):
        self._folder = folder
        tables = [[("address",), *zip(texts)], *[reference] * bool(reference)]
        uploads = [Upload(write(folder / f"{number}.csv", rows)) for number, rows in enumerate(tables)]
        plan = AddressPlan.new(kind, workspace.settings, ["address"], keep=keep)
        self.job = workspace.open(workspace.submit(plan, uploads))
        self.job.run()

    def correction(self, a, b, is_same, **more):
        ends = [str(a + 2), str(b + 2)]
        orders = [ends] if self.job.plan.kind == "link" else [ends, ends[::-1]]
        (pair,) = [pair for pair in self.job.pairs("all", 0, 99)[1] if [pair.a_place, pair.b_place] in orders]
        return Correction(str(pair.id), is_same=is_same, **more)

    def decide(self, *asked, **more):
        correction = self.correction(*asked, **more)
        if correction.is_same is None:
            self.job.undo([correction.row])
        else:
            self.job.correct([correction])

    def column(self, name):
        with (self._folder / "out.csv").open("wb") as file:
            self.job.download(file)
        return [row[name] for row in read(self._folder / "out.csv")]

    def groups(self):
        groups = self.column("group")
        return [groups.index(group) for group in groups]

    def open_pairs(self):
        return self.job.flagged(0, 99)[1]


@pytest.fixture
def workspace(own_home):
    with Workspace(load_settings()) as opened:
        yield opened


@pytest.fixture
def run(workspace, tmp_path):
    runs = []
    yield lambda *arguments, **more: runs.append(Run(workspace, tmp_path, *arguments, **more)) or runs[-1]
    for one in runs:
        one.job.__exit__()


def test_two_spellings_that_agree_in_every_part_are_a_pair_that_can_be_rejected(run):
    texts = [ONE, "浙江省" + ONE, f"王先生 13800000000 {ONE}", ONE]
    first = run("dedupe", texts)
    assert first.groups() == [0, 0, 0, 0] and first.job.pairs("exact", 0, 9)[0] == 2
    first.decide(0, 1, False)
    assert first.groups() == run("dedupe", texts).groups() == [0, 1, 1, 0]
    first.decide(0, 1, None)
    assert first.groups() == run("dedupe", texts).groups() == [0, 0, 0, 0]


def test_pairs_that_exclude_each_other_are_one_choice(run):
    first = run("dedupe", [VAGUE, ONE, TWO])
    choices = [pair["choice"] for pair in first.open_pairs()]
    assert len(choices) == 2 and choices[0] == choices[1] is not None
    with pytest.raises(InputError, match=r"would join '.*单元601室' and '.*单元601室', which differ"):
        first.job.correct([first.correction(0, 1, True), first.correction(0, 2, True)])
    assert first.groups() == [0, 1, 2]
    first.decide(0, 1, True)
    assert not first.open_pairs()
    with pytest.raises(InputError, match="Choose one"):
        first.decide(0, 2, True)
    assert first.groups() == [0, 0, 2]


def test_a_sheet_takes_all_but_the_contradiction(run, tmp_path):
    first = run("dedupe", [VAGUE, ONE, TWO])
    (sheet := tmp_path / "sheet.xlsx").write_bytes(first.job.review_sheet())
    book = openpyxl.load_workbook(sheet)
    assert book.active["G2"].value.startswith("Choice ")
    book.active["E2"] = book.active["E3"] = "yes"
    book.save(sheet)
    corrected, refused = first.job.import_review_sheet(sheet)
    assert corrected == 1 and refused[0].startswith("Row 3: With what is accepted")
    assert len(set(first.groups())) == 2


def test_accepts_from_two_jobs_that_contradict_are_asked_again(run):
    run("dedupe", [VAGUE, ONE]).decide(0, 1, True)
    run("dedupe", [VAGUE, TWO]).decide(0, 1, True)
    both = run("dedupe", [VAGUE, ONE, TWO])
    assert both.groups() == [0, 1, 2] and len(both.open_pairs()) == 2
    both.decide(0, 2, True)
    assert both.groups() == run("dedupe", [VAGUE, ONE, TWO]).groups() == [0, 1, 0]


@pytest.mark.parametrize("rejects_first", [True, False])
def test_reject_wins_over_two_accepts_through_a_third_row(run, rejects_first):
    texts = [ONE, ONE.replace("苑", "大厦"), ONE.replace("苑", "公寓")]
    first = run("dedupe", texts)
    if rejects_first:
        first.decide(0, 2, False)
    first.decide(0, 1, True)
    if rejects_first:
        with pytest.raises(InputError, match="rejected as different"):
            first.decide(1, 2, True)
    else:
        first.decide(1, 2, True)
        assert first.groups() == [0, 0, 0]
        first.decide(0, 2, False)
        assert len(first.open_pairs()) == 2
    assert first.groups()[2] == run("dedupe", texts).groups()[2] == 2


def test_reject_holds_for_a_fuller_spelling_and_against_an_alias(run, workspace):
    a, b = "西湖区青禾苑3-1-601", "西湖区清禾苑3-1-601"
    run("dedupe", [a, b]).decide(0, 1, False)
    texts = [f"浙江省{ONE}", ONE.replace("青", "清"), a, TWO, TWO.replace("青", "清")]
    assert run("dedupe", texts).groups() == [0, 1, 0, 3, 3]
    AliasList(workspace.repository.home).save([("青禾苑", "清禾苑")])
    assert run("dedupe", texts).groups() == [0, 1, 0, 3, 3]


def test_an_alias_is_offered_and_not_added(run, workspace):
    aliases, tower = AliasList(workspace.repository.home), ONE.replace("苑", "大厦")
    first = run("dedupe", [ONE, tower, "杭州西湖区清禾苑3-1-601"])
    assert "青禾大厦" in "".join(first.open_pairs()[0]["alias"].values())
    first.decide(0, 1, True)
    assert first.groups() == [0, 0, 0] and not aliases.all() and len(first.job.offers()) == 2
    first.decide(0, 1, True, keeps_alias=True)
    assert len(aliases.all()) == 1 and not first.job.offers()
    first.decide(0, 1, None)
    assert not aliases.all()


def test_decisions_apply_in_any_order_of_columns_and_in_pipelines(workspace, tmp_path):
    # As a job stored them whose columns were picked from the inside out.
    decided = [
        (("青禾苑3栋601 西湖区", "清禾苑3栋601 西湖区"), False),
        (("紫云苑2栋101 西湖区", "紫云大厦2栋101 西湖区"), True),
    ]
    Decisions(workspace.repository.home, "door").save(decided)
    rows = [("区", "地址"), *(text.split()[::-1] for pair, _ in decided for text in pair)]
    source = write(tmp_path / "a.csv", rows)
    (tmp_path / "p.yaml").write_text(
        "version: 1\nnodes:\n  - {id: same, type: dedupe, column: [地址, 区]}\n", encoding="utf-8"
    )
    for number, command in enumerate(
        (
            ("dedupe", source, "--column=区", "--column=地址"),
            ("dedupe", source, "--column=地址", "--column=区"),
            ("run", tmp_path / "p.yaml", source),
        )
    ):
        assert duiyi(*command, "-o", tmp_path / f"{number}.csv") == 0
        groups = [row["group"] for row in read(tmp_path / f"{number}.csv")]
        assert [groups.index(group) for group in groups] == [0, 1, 2, 2]


def test_two_shops_at_one_address_are_a_tie_unless_the_order_names_one(run):
    shops = [
        ("address", "code"),
        (SHOP + "青禾便利店", "001"),
        (SHOP + "紫云水果店", "=2"),
        (SHOP + "青禾便利店二店", "003"),
    ]
    first = run("link", [SHOP, shops[2][0], shops[1][0], "杭州市西湖区青禾路"], shops, keep=["code"])
    assert first.column("reference_row") == ["", "3", "2", ""]
    assert first.column("code") == ["", "'=2", "001", ""]
    assert sorted(pair["kept"]["code"] for pair in first.open_pairs()) == ["001", "003", "=2"]
    first.decide(0, 2, True)
    with pytest.raises(InputError, match="Row 2 is accepted for row 4 of the reference"):
        first.decide(0, 0, True)
    assert first.column("code")[0] == run("link", [SHOP], shops, keep=["code"]).column("code")[0] == "003"


def test_a_name_in_a_kept_column_settles_a_tie_between_equal_addresses(run):
    shops = [("name", "address"), ("青禾便利店", SHOP), ("紫云水果店", SHOP)]
    first = run("link", [SHOP, f"{SHOP} 紫云水果店"], shops, keep=["name"])
    assert first.column("name") == ["", "紫云水果店"]
    first.decide(0, 0, False)
    assert first.column("name") == ["紫云水果店"] * 2
    # The two texts cannot say which row was meant.
    assert len(run("link", [SHOP], shops).open_pairs()) == 2
