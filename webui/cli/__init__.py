"""The `duiyi` command: which code runs, its log and its exit status. Heavy imports wait until a command needs them."""

import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import fields

from inference.core.errors import DuiyiError
from inference.core.memory import collect_less_often
from inference.core.privacy import close_home
from inference.core.settings import Settings, load_settings
from webui.cli.arguments import build_parser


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
        if arguments.command == "serve":
            from webui.server.serve import serve

            return serve(settings)

        if arguments.command == "doctor":
            from webui.cli.doctor import doctor

            return doctor(settings)

        if arguments.command == "translate":
            from webui.cli.translate import translate

            return translate(arguments, settings)

        if arguments.command in ("parse", "match", "dedupe", "link", "train", "aliases"):
            from webui.cli import addresses as address_commands

            return int(getattr(address_commands, arguments.command)(arguments, settings))

        if arguments.command in ("run", "pipelines"):
            from webui.cli import pipelines as pipeline_commands

            return int(getattr(pipeline_commands, arguments.command)(arguments, settings))

        from webui.cli.jobs import cache, jobs, pair_list

        return {"jobs": jobs, "cache": cache}.get(arguments.command, pair_list)(arguments, settings)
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
