"""The `duiyi` command: which code runs, its log and its exit status."""

import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from pkgutil import resolve_name

from inference.core.errors import DuiyiError
from inference.core.memory import collect_less_often
from inference.core.privacy import close_home
from inference.core.settings import Settings, load_settings
from webui.cli.arguments import build_parser

# The function of each command. They are given by name, so that heavy imports wait until a command needs them.
_COMMANDS = {
    "serve": "webui.server.serve:serve",
    "doctor": "webui.cli.doctor:doctor",
    "translate": "webui.cli.translate:translate",
    "check": "webui.cli.check:check",
    **{name: f"webui.cli.addresses:{name}" for name in ("parse", "match", "dedupe", "link", "train")},
    **{name: f"webui.cli.pipelines:{name}" for name in ("run", "pipelines")},
    "jobs": "webui.cli.jobs:jobs",
    "cache": "webui.cli.lists:cache",
    **dict.fromkeys(("glossary", "corrections", "aliases"), "webui.cli.lists:stored_list"),
}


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
        close_home(settings.data_folder)
        return int(resolve_name(_COMMANDS[arguments.command])(arguments, settings))
    except DuiyiError as error:
        for line in (*getattr(error, "__notes__", ()), *str(error).split("\n")):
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
