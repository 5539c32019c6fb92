"""LibreOffice, as the judge of whether a file opens and of what it shows."""

import atexit
import functools
import re
import subprocess
import tempfile
from pathlib import Path

import openpyxl
import psutil

from tests.conftest import program
from tests.support.samples import unzipped, zipped
from tests.support.servers import eventually


@functools.cache
def _command():
    """LibreOffice takes seconds to start, so one stays open. Later commands with its profile hand it their work."""
    profile = tempfile.TemporaryDirectory(prefix="duiyi-office-")
    command = [program("soffice"), f"-env:UserInstallation={Path(profile.name).as_uri()}", "--headless"]
    subprocess.run([*command, "--terminate_after_init"], check=True, capture_output=True, timeout=120)
    office = psutil.Popen([*command, "--norestore", f"--accept=pipe,name={Path(profile.name).name};urp;"])

    def is_listening():
        sockets = (found for child in office.children(recursive=True) for found in child.net_connections("unix"))
        return any(Path(profile.name).name in str(found.laddr) for found in sockets)

    @atexit.register
    def close():
        for process in (*office.children(recursive=True), office):
            process.kill()
        profile.cleanup()

    eventually(is_listening, 60)
    return command


def converted(path, kind):
    folder = Path(tempfile.mkdtemp(dir=path.parent))
    subprocess.run(
        [*_command(), "--convert-to", kind, "--outdir", folder, path], check=True, capture_output=True, timeout=120
    )
    return next(folder.iterdir())


def shown_text(path):
    """What its pages show when it is printed."""
    import pdfplumber

    with pdfplumber.open(converted(path, "pdf")) as pdf:
        return " ".join(" ".join(page.extract_text() for page in pdf.pages).split())


def recalculated(data, folder):
    """Every cell's value, by the sheet's position, once LibreOffice has calculated all formulas afresh."""
    path, stored = Path(tempfile.mkdtemp(dir=folder), "book.xlsx"), re.compile(rb"(</f>|<f [^>]*/>)\s*<v>[^<]*</v>")
    path.write_bytes(zipped({name: stored.sub(rb"\1", part) for name, part in unzipped(data).items()}))
    book = openpyxl.load_workbook(converted(path, "xlsx"), data_only=True, read_only=True)
    cells = ((at, cell) for at, sheet in enumerate(book) for row in sheet.iter_rows() for cell in row)
    return {(at, cell.coordinate): cell.value for at, cell in cells if cell.value is not None}


def figures(values):
    """The numbers, truth values and errors among them."""
    return {
        place: value for place, value in values.items() if not isinstance(value, str) or re.match("#[A-Z/]{3}", value)
    }
