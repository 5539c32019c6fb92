"""`duiyi`, on a model that takes its time and logs what it is asked. For tests that kill the process."""

import os
import sys
import time
from pathlib import Path

from inference.jobs.translate import job_model
from tests.support.scripted import ScriptedEngine, translator_on


def answer(text, _):
    with Path(os.environ["ASKED"]).open("a", encoding="utf-8") as log:
        log.write(text + "\n")
    time.sleep(float(os.environ.get("PAUSE", "0")))
    return text.replace("cup", "Tasse").replace("red", "rote")


if __name__ == "__main__":
    if limit := int(os.environ.get("MAX_FILE_BYTES", "0")):
        import resource

        # Writes past this size fail, as they do on a full disk.
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    job_model.translator_for = lambda *_, **__: translator_on(ScriptedEngine(answer))

    from webui.cli import main

    sys.exit(main())
