"""Everything but the model: reading, storing, checking, caching and rebuilding, with an engine that costs nothing."""

import argparse
import csv
import statistics
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.support import catalogue, harness
from inference.core.catalogue import FAMILIES
from inference.core.languages import all_languages
from inference.core.memory import collect_less_often
from inference.core.settings import load_settings
from inference.jobs.runtime import Runtime
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.uploads import Upload
from inference.service.workspace import Workspace
from inference.store.phrases import DiskPhrases
from inference.translation.models.failover import Failover
from inference.translation.profile import Profile
from inference.translation.translator import ModelTranslator

ROWS, MANUALS, TERMS, CELLS = 1_000_000, 5_000, 50_000, 400_000


def job(path, count, home, target="de", columns=(), **options):
    """As `duiyi translate` runs it with its default settings: detection, a stored job and the cache on disk."""
    settings, codes, engine = (
        load_settings({"home": home, **options}),
        tuple(all_languages()),
        catalogue.InstantEngine(),
    )
    disk = DiskPhrases(settings.data_folder / "cache.sqlite", settings.disk_cache_mb)
    translator = ModelTranslator(engine, Profile("instant", "0", FAMILIES["hy-mt3"], codes, codes), cache_tier=disk)
    plan = TranslationPlan.new(settings, "auto", target, columns).delivered_to(f"{home}/out/")

    collect_less_often()

    def work():
        runtime = Runtime(translator=Failover(translator, settings))
        with Workspace(settings, runtime) as workspace, workspace.submitted(plan, [Upload(path)]) as job:
            job.run()
            return job.report()

    measured = harness.measure(work, count)
    translator.close()
    report, measured.outputs = measured.outputs, []
    assert report.translated + report.cached >= count and not report.failed, report.failed
    measured.extra = {"calls": engine.calls, "flagged": len(report.flagged), "segments": report.segments}
    return measured


def plain_table(path, count, folder):
    """The least that any script does: the csv module and the same translator. No checks, and nothing stored."""

    def work():
        with (
            path.open(encoding="utf-8", newline="") as source,
            (folder / "plain.csv").open("w", encoding="utf-8") as out,
        ):
            csv.writer(out).writerows([*row, catalogue.translate(row[1])] for row in csv.reader(source))

    return harness.measure(work, count)


def plain_manuals(folder, count):
    """python-docx, run by run, which breaks up every sentence."""
    import docx

    def work():
        for path in sorted(folder.iterdir())[:count]:
            document = docx.Document(path)
            for run in (run for paragraph in document.paragraphs for run in paragraph.runs):
                run.text = catalogue.translate(run.text)
            document.save(folder.parent / "plain.docx")

    return harness.measure(work, count)


def _job(*arguments):
    *positional, options = arguments
    return job(*positional, **options)


def run(name, path, count, baseline=None, *, home=None, **options):
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        measured = harness.in_own_process(_job, path, count, home or scratch, options)
    remark = f"{count / measured.rate:.1f} s, {measured.extra['flagged']} of {measured.extra['segments']} flagged"
    harness.show(name, measured, baseline, remark)
    return measured


def tables(folder, targets, *, full):
    small, title = ROWS // 10, {"columns": ["title"]}
    paths = {name: folder / f"{name}.csv" for name in ("small", "large", "chinese", "changed", "glossary")}
    catalogue.write_table(paths["small"], small)
    catalogue.write_table(paths["large"], ROWS)
    catalogue.write_table(paths["chinese"], chinese_rows := ROWS if full else small // 2, "zh")
    catalogue.write_table(paths["changed"], small, changed_every=100)
    catalogue.write_glossary(paths["glossary"], TERMS)

    baseline = harness.in_own_process(plain_table, paths["small"], small, folder)
    harness.show("csv module, nothing else", baseline)
    # A shared machine's speed drifts by more than the differences sought, so small runs lie on both sides of the large.
    plain, with_terms = [], []

    def pair(home=None):
        plain.append(run(f"{small:,} rows", paths["small"], small, baseline, home=home, **title))
        name = f"{TERMS:,} terms, one in every row"
        with_terms.append(run(name, paths["small"], small, baseline, glossary=paths["glossary"], **title))

    pair(folder / "home")
    again = run("the same with 1% changed", paths["changed"], small, baseline, home=folder / "home", **title)
    large = run(f"{ROWS:,} rows", paths["large"], ROWS, baseline, **title)
    for _ in range(6 if full else 1):
        pair()
    chinese = run(f"{chinese_rows:,} Chinese rows", paths["chinese"], chinese_rows, baseline, target="en", **title)
    usual, slowed = (statistics.median(measured.rate for measured in runs) for runs in (plain, with_terms))
    targets.at_least("1,000,000 CSV rows: rows a second", 5000, large.rate)
    targets.at_least("Chinese CSV rows: rows a second", 5000, chinese.rate)
    targets.at_most("1,000,000 CSV rows: peak GB", 1, large.peak_bytes / harness.GB)
    targets.at_most("ten times the rows: times as long", 12, 10 * usual / large.rate)
    targets.at_most("1% of rows changed: % of model calls", 1.1, 100 * again.extra["calls"] / plain[0].extra["calls"])
    targets.at_most("50,000 terms: % slower", 10, 100 * (usual / slowed - 1))


def manuals(folder, targets):
    few, many = folder / "few", folder / "many"
    catalogue.write_manuals(few, MANUALS // 10)
    catalogue.write_manuals(many, MANUALS)
    baseline = harness.in_own_process(plain_manuals, few, 100)
    harness.show("python-docx, nothing else", baseline)
    small = run(f"{MANUALS // 10:,} manuals", few, MANUALS // 10, baseline)
    large = run(f"{MANUALS:,} manuals", many, MANUALS, baseline)
    targets.at_most("5,000 docx manuals: seconds", 300, MANUALS / large.rate)
    targets.at_most("ten times the manuals: times as long", 12, 10 * small.rate / large.rate)


def plain_workbook(path, count):
    """openpyxl, cell by cell. It keeps neither formulas' results nor drawings."""
    import openpyxl

    def work():
        book = openpyxl.load_workbook(path)
        for cell in (cell for row in book.active.iter_rows() for cell in row):
            cell.value = catalogue.translate(cell.value)
        book.save(path.with_name("plain.xlsx"))

    return harness.measure(work, count)


def workbooks(folder, targets):
    empty, full = folder / "empty.xlsx", folder / "full.xlsx"
    harness.in_own_process(catalogue.write_formatted_rows, empty)
    harness.in_own_process(catalogue.write_text_cells, full, CELLS)
    formatted = run("1,048,576 empty, formatted rows", empty, 1)
    targets.at_most("empty, formatted rows: seconds", 30, 1 / formatted.rate)
    targets.at_most("empty, formatted rows: peak GB", 0.5, formatted.peak_bytes / harness.GB)
    baseline = harness.in_own_process(plain_workbook, full, CELLS)
    harness.show("openpyxl, nothing else", baseline)
    cells = run(f"{CELLS:,} cells of text", full, CELLS, baseline)
    targets.at_most("400,000 cells: peak GB", 0.4, cells.peak_bytes / harness.GB)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", choices=("tables", "manuals", "workbooks"), help="one part of it")
    arguments, targets = harness.options(__doc__, needs=None, parser=parser), harness.Targets()
    parts = {"tables": partial(tables, full=arguments.full), "manuals": manuals, "workbooks": workbooks}
    with tempfile.TemporaryDirectory() as folder:
        for name in [arguments.only] if arguments.only else parts:
            parts[name](Path(folder), targets)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
