"""LibreOffice, as the judge of whether a file opens and of what it shows."""

import subprocess
import tempfile
from pathlib import Path

from tests.conftest import program

_PROFILE = tempfile.TemporaryDirectory(prefix="duiyi-office-")


def converted(path, kind):
    folder = Path(tempfile.mkdtemp(dir=path.parent))
    command = [program("soffice"), f"-env:UserInstallation={Path(_PROFILE.name).as_uri()}", "--headless"]
    subprocess.run(
        [*command, "--convert-to", kind, "--outdir", folder, path], check=True, capture_output=True, timeout=120
    )
    return next(folder.iterdir())


def shown_text(path):
    """What its pages show when it is printed."""
    import pdfplumber

    with pdfplumber.open(converted(path, "pdf")) as pdf:
        return " ".join(" ".join(page.extract_text() for page in pdf.pages).split())
