"""The commands, their arguments and their help."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from importlib.metadata import version
from typing import Any

from inference.core.settings import Settings

_WORKERS = ("parallel", "cluster", "cluster_workers", "heartbeat_seconds")
_CACHES = ("cache_size", "disk_cache_mb", "redis")


def _add_settings(parser: argparse.ArgumentParser, *scopes: str, only: Sequence[str] = ()) -> None:
    for scope in scopes:
        group = parser.add_argument_group(f"{scope} settings")
        for spec in (spec for spec in fields(Settings) if spec.metadata["scope"] == scope):
            if only and spec.name not in only:
                continue
            flag, explanation = "--" + spec.name.replace("_", "-"), spec.metadata["help"]
            if spec.type is bool:
                group.add_argument(flag, action=argparse.BooleanOptionalAction, help=explanation)
            else:
                number = ["N"] if spec.type in (int, float, int | str) else []
                shown = "|".join((*number, *spec.metadata["choices"])) or spec.name.upper()
                default = f" (default: {spec.default})" if spec.default else ""
                group.add_argument(flag, metavar=shown, help=explanation + default)


def build_parser() -> argparse.ArgumentParser:
    # No abbreviated flags: a script that used one would break when a similar flag is added.
    parser = argparse.ArgumentParser(
        "duiyi",
        description="Bulk translation and address matching on your own hardware.",
        epilog="Each setting can also be a DUIYI_* variable or a line of duiyi.toml.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"duiyi {version('duiyi')}")
    commands = parser.add_subparsers(dest="command", required=True)
    _add_action(commands, "serve", "serve the web page and the API", "server", "model", "job", "address", "pipeline")

    translate = commands.add_parser("translate", help="translate files or standard input", allow_abbrev=False)
    translate.add_argument("files", nargs="+", metavar="FILE", help="a file, zip or folder; - for standard input")
    translate.add_argument("--to", required=True, action="append", metavar="LANG", help="such as de, or de,fr,ja")
    translate.add_argument("--from", dest="source", metavar="LANG", help="default: detected for each segment")
    translate.add_argument("-o", "--output", metavar="OUT", help="file or folder (default: NAME.LANG.EXT by the input)")
    translate.add_argument(
        "--column", action="append", default=[], metavar="NAME", help="a column to translate; may hold *"
    )
    translate.add_argument(
        "--skip-column", action="append", default=[], metavar="NAME", help="one to leave; may hold *"
    )
    translate.add_argument("--report", metavar="FILE", help="write counts and flagged rows as JSON")
    translate.add_argument("--strict", action="store_true", help="exit with status 3 if any row is flagged")
    _add_settings(translate, "job", "model")
    _add_check(commands)
    _add_addresses(commands)
    doctor = _add_action(commands, "doctor", "say what this machine has and lacks", "model", "address")
    _add_settings(doctor, "server", only=("translation", "embedding_model", "preload_embeddings"))
    _add_pipelines(commands)
    _add_jobs(commands.add_parser("jobs", help="list, resume, correct and download jobs", allow_abbrev=False))
    cache = commands.add_parser("cache", help="empty the cache", allow_abbrev=False)
    emptying = "forget every cached translation and score; corrections stay"
    clear = _add_action(cache.add_subparsers(dest="action", required=True), "clear", emptying)
    _add_settings(clear, "model", only=("redis",))
    for name, kinds in (("glossary", "csv, xlsx or tbx"), ("corrections", "tmx, csv or xlsx")):
        _add_pair_list(commands.add_parser(name, help=f"import or export the stored {name}", allow_abbrev=False), kinds)
    aliases = commands.add_parser("aliases", help="import or export the stored address aliases", allow_abbrev=False)
    actions = aliases.add_subparsers(dest="action", required=True)
    for name, explanation in (("import", "add the rows of a csv or xlsx file"), ("export", "write them to a csv file")):
        action = _add_action(actions, name, explanation)
        action.add_argument("file", metavar="FILE")
        if name == "import":
            _add_settings(action, "job", only=("header_row",))
    return parser


def _add_check(commands: Any) -> None:
    check = commands.add_parser("check", help="judge translations that were made anywhere", allow_abbrev=False)
    check.add_argument("file", metavar="FILE", help="a table")
    check.add_argument("--columns", nargs=2, required=True, metavar=("SOURCE", "TRANSLATION"))
    check.add_argument("--to", required=True, metavar="LANG", help="the language of the translations")
    check.add_argument("--from", dest="source", metavar="LANG", help="default: detected for each row")
    check.add_argument("-o", "--output", metavar="OUT", help="file, folder or - (default: beside the input)")
    check.add_argument("--report", metavar="FILE", help="write the flagged rows as JSON, the riskiest first")
    check.add_argument("--strict", action="store_true", help="exit with status 3 if any row is flagged")
    _add_settings(
        check, "job", only=("quality", "glossary", "encoding", "header_row", "max_file_mb", "keep_days", "user")
    )
    _add_settings(
        check, "model", only=("meaning_model", "threads", "hub", "hf_endpoint", "hub_token", "offline", "home")
    )


def _add_addresses(commands: Any) -> None:
    def add(name: str, explanation: str) -> argparse.ArgumentParser:
        command = _add_action(commands, name, explanation, "address")
        _add_settings(
            command,
            "model",
            only=(
                "precision",
                "devices",
                "threads",
                "hub",
                "hf_endpoint",
                "hub_token",
                "offline",
                "home",
                *_CACHES,
                *_WORKERS,
            ),
        )
        _add_settings(command, "job", only=("encoding", "header_row", "max_file_mb", "keep_days", "cache", "user"))
        return command

    parse = add("parse", "give the parts and the English label of an address, or of each in a table")
    parse.add_argument("address", metavar="ADDRESS|FILE")
    match = add("match", "compare two addresses, or the pairs of a table")
    match.add_argument("addresses", nargs="*", metavar="ADDRESS")
    match.add_argument("--pairs", metavar="FILE", help="a table with two addresses in each row")
    dedupe = add("dedupe", "group the rows of a table that have the same address")
    link = add("link", "find each row's address in a reference table")
    for command in (dedupe, link):
        command.add_argument("file", metavar="FILE", help="a table; - for one address a line on standard input")
    for command in (parse, dedupe, link):
        command.add_argument(
            "--column", action="append", default=[], metavar="NAME", help="the address; repeat it if that takes several"
        )
    link.add_argument("reference", metavar="REFERENCE")
    link.add_argument("--reference-column", action="append", default=[], metavar="NAME", help="default: as --column")
    link.add_argument(
        "--keep", action="append", default=[], metavar="NAME", help="a column of the reference to bring across"
    )
    for command in (parse, match, dedupe, link):
        command.add_argument("-o", "--output", metavar="OUT", help="file, folder or - (default: beside the input)")
    train = add("train", "fit the matcher to labelled pairs")
    train.add_argument("file", nargs="?", metavar="FILE")
    train.add_argument("--label", metavar="NAME", help="the column of exact, partial and different, or of yes and no")
    train.add_argument(
        "--decisions", action="store_true", help="use the pairs that were accepted or rejected in review"
    )
    train.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write, for --match-model")
    for command in (match, train):
        command.add_argument("--columns", nargs=2, metavar="NAME", help="the two columns of addresses")


def _add_pipelines(commands: Any) -> None:
    run = _add_action(commands, "run", "run a pipeline on a file", "pipeline", "job", "address", "model")
    _add_settings(run, "server", only=("embedding_model", "memory_watermark"))
    run.add_argument("pipeline", metavar="PIPELINE", help="a YAML or JSON file")
    run.add_argument("file", metavar="FILE", help="a table or a document; - for lines on standard input")
    run.add_argument("-o", "--output", metavar="OUT", help="file, folder or - (default: NAME.out.EXT by the input)")
    run.add_argument("--reference", metavar="FILE", help="the master list, for a link node")
    run.add_argument("--check", action="store_true", help="only check the pipeline against the file")
    run.add_argument("--report", metavar="FILE", help="write counts, times and flagged rows as JSON")
    run.add_argument("--strict", action="store_true", help="exit with status 3 if any row is flagged")
    pipelines = commands.add_parser("pipelines", help="examples, nodes and the schema of pipelines", allow_abbrev=False)
    actions = pipelines.add_subparsers(dest="action", required=True)
    example = _add_action(actions, "example", "write an example with a file to run it on")
    example.add_argument("name", choices=("orders", "catalogue", "subtitles"))
    example.add_argument("-o", "--output", default=".", metavar="FOLDER", help="default: the current folder")
    for name, explanation in (("nodes", "list the types of node and their options"), ("schema", "print the schema")):
        _add_settings(_add_action(actions, name, explanation), "pipeline", only=("plugins",))


def _add_action(actions: Any, name: str, explanation: str, *scopes: str) -> argparse.ArgumentParser:
    action: argparse.ArgumentParser = actions.add_parser(
        name, help=explanation, description=explanation, allow_abbrev=False
    )
    if scopes:
        _add_settings(action, *scopes)
    else:
        action.add_argument("--home", help="folder for stored data")
    if scopes in ((), ("model",)):
        action.add_argument("--user", help="a user of the server, whose data is meant")
    return action


def _add_jobs(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    _add_action(actions, "list", "list the jobs, newest first")
    explanations = {
        "resume": "go on with a job, and write its outputs",
        "retry": "translate only the flagged rows again, with beams or another --model",
        "cancel": "stop a job, keeping what it has finished",
        "delete": "delete a job, with its copies of the files and its cached text",
        "download": "write a job's files, with any corrections; several make a zip",
        "review": "write the flagged rows, or the doubtful pairs, as a workbook",
        "correct": "bring that workbook back in",
    }
    for name, explanation in explanations.items():
        scopes = ["model"] if name in ("resume", "retry") else []
        action = _add_action(actions, name, explanation, *scopes)
        action.add_argument("id", metavar="ID")
        if name in ("download", "review"):
            action.add_argument("-o", "--output", metavar="OUT", help="file or folder (default: the current folder)")
        if name == "review":
            action.add_argument("--all", action="store_true", help="every row, for a full proofreading")
        elif name == "delete":
            _add_settings(action, "model", only=("redis",))
        elif name == "correct":
            action.add_argument("file", metavar="FILE")


def _add_pair_list(parser: argparse.ArgumentParser, kinds: str) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    importing = _add_action(actions, "import", f"add the entries of a {kinds} file")
    importing.add_argument(
        "--from", dest="source", default="", metavar="LANG", help="for entries that name no language"
    )
    importing.add_argument("--to", default="", metavar="LANG", help="for entries that name no language")
    _add_settings(importing, "job", only=("header_row",))
    for action in (importing, _add_action(actions, "export", "write every entry to a csv or tmx file")):
        action.add_argument("file", metavar="FILE")
