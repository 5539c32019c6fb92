"""`duiyi glossary`, `corrections`, `aliases` and `cache`."""

from argparse import Namespace
from pathlib import Path

from inference.core.settings import Settings
from inference.jobs.erasing import clear_cache
from inference.service.workspace import Workspace
from webui.cli.terminal import tell


def stored_list(arguments: Namespace, settings: Settings) -> int:
    path = Path(arguments.file)
    with Workspace(settings) as workspace:
        entries = workspace.lists[arguments.command]
        if arguments.action == "export":
            entries.export_to(path)
            tell(f"Wrote {path}")
        elif arguments.command == "aliases":
            tell(f"Saved {entries.save(entries.read(path, settings.header_row))} aliases.")
        else:
            found = entries.read(path, settings.header_row)
            tell(f"Saved {entries.save(found, arguments.source, arguments.to)} entries.")
    return 0


def cache(_: Namespace, settings: Settings) -> int:
    clear_cache(settings)
    tell("The cache is empty.")
    return 0
