"""The `duiyi` command: arguments, logging and exit status. Heavy imports wait until a command needs them."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from importlib.metadata import version
from typing import Any

from inference.core.errors import DuiyiError
from inference.core.memory import collect_less_often
from inference.core.settings import Settings, load_settings


def _add_settings(parser: argparse.ArgumentParser, *scopes: str) -> None:
    for scope in scopes:
        group = parser.add_argument_group(f"{scope} settings")
        for spec in (spec for spec in fields(Settings) if spec.metadata["scope"] == scope):
            flag, explanation = "--" + spec.name.replace("_", "-"), spec.metadata["help"]
            if spec.type is bool:
                group.add_argument(flag, action=argparse.BooleanOptionalAction, help=explanation)
            else:
                shown = "|".join(spec.metadata["choices"]) or ("N" if spec.type is int else spec.name.upper())
                default = f" (default: {spec.default})" if spec.default else ""
                group.add_argument(flag, metavar=shown, help=explanation + default)


def build_parser() -> argparse.ArgumentParser:
    # No abbreviated flags: a script that used one would break when a similar flag is added.
    parser = argparse.ArgumentParser(
        "duiyi",
        description="Bulk translation on your own hardware.",
        epilog="Each setting can also be a DUIYI_* variable or a line of duiyi.toml.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"duiyi {version('duiyi')}")
    commands = parser.add_subparsers(dest="command", required=True)
    _add_settings(commands.add_parser("serve", help="serve the web page", allow_abbrev=False), "server", "model", "job")

    translate = commands.add_parser("translate", help="translate files or standard input", allow_abbrev=False)
    translate.add_argument("files", nargs="+", metavar="FILE", help="a file, zip or folder; - for standard input")
    translate.add_argument("--to", required=True, action="append", metavar="LANG", help="such as de, or de,fr,ja")
    translate.add_argument("--from", dest="source", metavar="LANG", help="default: detected for each segment")
    translate.add_argument("-o", "--output", metavar="OUT", help="file or folder (default: NAME.LANG.EXT by the input)")
    translate.add_argument("--column", action="append", default=[], metavar="NAME", help="a column to translate")
    translate.add_argument("--report", metavar="FILE", help="write counts and flagged rows as JSON")
    translate.add_argument("--strict", action="store_true", help="exit with status 3 if any row is flagged")
    _add_settings(translate, "job", "model")
    _add_jobs(commands.add_parser("jobs", help="list, resume, correct and download jobs", allow_abbrev=False))
    for name, kinds in (("glossary", "csv, xlsx or tbx"), ("corrections", "tmx, csv or xlsx")):
        _add_pair_list(commands.add_parser(name, help=f"import or export the stored {name}", allow_abbrev=False), kinds)
    return parser


def _add_action(actions: Any, name: str, explanation: str, *scopes: str) -> argparse.ArgumentParser:
    action: argparse.ArgumentParser = actions.add_parser(
        name, help=explanation, description=explanation, allow_abbrev=False
    )
    if scopes:
        _add_settings(action, *scopes)
    else:
        action.add_argument("--home", help="folder for stored data")
    return action


def _add_jobs(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    _add_action(actions, "list", "list the jobs, newest first")
    explanations = {
        "resume": "go on with a job, and write its outputs",
        "retry": "translate only the flagged rows again, with beams or another --model",
        "cancel": "stop a job, keeping what it has finished",
        "delete": "delete a job and its stored copies of the files",
        "download": "write a job's files, with any corrections; several make a zip",
        "review": "write the flagged rows as a workbook",
        "correct": "bring that workbook back in",
    }
    for name, explanation in explanations.items():
        action = _add_action(actions, name, explanation, *["model"] * (name in ("resume", "retry")))
        action.add_argument("id", metavar="ID")
        if name in ("download", "review"):
            action.add_argument("-o", "--output", metavar="OUT", help="file or folder (default: the current folder)")
        elif name == "correct":
            action.add_argument("file", metavar="FILE")


def _add_pair_list(parser: argparse.ArgumentParser, kinds: str) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    importing = _add_action(actions, "import", f"add the entries of a {kinds} file")
    importing.add_argument(
        "--from", dest="source", default="", metavar="LANG", help="for entries that name no language"
    )
    importing.add_argument("--to", default="", metavar="LANG", help="for entries that name no language")
    for action in (importing, _add_action(actions, "export", "write every entry to a csv or tmx file")):
        action.add_argument("file", metavar="FILE")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    collect_less_often()
    logger = logging.getLogger("inference")
    handler = logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        settings = load_settings({spec.name: getattr(arguments, spec.name, None) for spec in fields(Settings)})
        if arguments.command == "serve":
            from webui.server import serve

            return serve(settings)

        if arguments.command == "translate":
            from webui.translate_command import translate

            return translate(arguments, settings)

        from webui.jobs_command import jobs, pair_list

        return (jobs if arguments.command == "jobs" else pair_list)(arguments, settings)
    except DuiyiError as error:
        for line in (*getattr(error, "__notes__", ()), error):
            print(f"duiyi: {line}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        print("duiyi: stopped", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    finally:
        logger.removeHandler(handler)


if __name__ == "__main__":
    sys.exit(main())
