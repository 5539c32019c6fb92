"""What a release stored, unpacked for a test.

Each archive of `stored/` was made by that release's code, on the word-for-word model, and never changes. It holds:

    home/        the databases
    shop/        the user's folder, which lay at /srv/shop
    downloads/   what each finished job gave, by its id
    jobs.json    each job's id and command, and the id and key of a DeepL document
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

STORED = Path(__file__).parent.parent / "stored"
_SHOP = "/srv/shop"


def unpack(release, folder):
    with tarfile.open(STORED / f"{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    home, shop = folder / "home", folder / "shop"
    _move(home / "duiyi.sqlite", "UPDATE jobs SET plan = replace(plan, ?, ?)", shop)
    for job in (home / "jobs").iterdir():
        for table in ("inputs", "outputs"):
            _move(job, f"UPDATE {table} SET path = CAST(replace(CAST(path AS TEXT), ?, ?) AS BLOB)", shop)
    listed = json.loads((folder / "jobs.json").read_text())
    return SimpleNamespace(
        home=home,
        shop=shop,
        downloads=folder / "downloads",
        ids={name: job["id"] for name, job in listed["jobs"].items()},
        commands={name: job["command"] for name, job in listed["jobs"].items()},
        document=listed["document"],
    )


def _move(database, change, shop):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(change, (_SHOP, str(shop)))
