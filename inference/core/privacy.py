"""Who may read what Duiyi writes: nobody else under `home`, and elsewhere nobody who may not read the original."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_GROUP, _OTHERS = stat.S_IRWXG, stat.S_IRWXO
# What Duiyi keeps under `home`. A user may have named a folder that holds other things too.
_OWN_ENTRIES = (
    *("duiyi.toml", "duiyi.sqlite*", "cache.sqlite*", "jobs", "user-data", "uploads"),
    *("kv", "checks", "converted", "offload", ".run"),
)


@dataclass(frozen=True)
class Access:
    """The most that a new file or folder may allow. The umask still applies."""

    mode: int = 0o777
    # Whom the mode's group bits are for, if that matters.
    group: int | None = None

    @classmethod
    def of(cls, originals: Iterable[Path]) -> Self:
        """What all of them allow. One that is gone may have been private."""
        mode, groups = 0o777, set()
        for original in originals:
            try:
                status = original.stat()
            except OSError:
                return cls(0o700)
            if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
                mode &= status.st_mode | 0o111 * stat.S_ISREG(status.st_mode)
                groups.add(status.st_gid)
        if len(groups) > 1:
            return cls(_without_group(mode))
        return cls(mode, next(iter(groups), None))

    def __and__(self, other: Self) -> Self:
        mode, groups = self.mode & other.mode, {self.group, other.group} - {None}
        return type(self)(_without_group(mode)) if len(groups) > 1 else type(self)(mode, next(iter(groups), None))

    def apply(self, path: Path) -> None:
        """Takes away what is too much, and nothing from the owner."""
        status, mode = path.stat(), self.mode
        if self.group not in (None, status.st_gid) and mode != _without_group(mode):
            try:
                os.chown(path, -1, self.group)
            except OSError:
                mode = _without_group(mode)
        if excess := status.st_mode & (_GROUP | _OTHERS) & ~mode:
            with suppress(PermissionError):  # a memory stick or a Windows share has no modes to set
                path.chmod(stat.S_IMODE(status.st_mode) & ~excess)


PRIVATE = Access(0o700)


def _without_group(mode: int) -> int:
    """The mode under another group, whose members get no more than everyone."""
    return mode & ~_GROUP | mode & (mode & _OTHERS) << 3


def make_private_folder(folder: Path) -> None:
    """Create a folder that only its owner can enter, with any parents that are missing."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
        missing.mkdir(0o700, exist_ok=True)


def close_tree(root: Path) -> None:
    """Links are not followed, since they may lead to what others share."""
    for path in (root, *root.rglob("*")) if not root.is_symlink() else ():
        if not path.is_symlink():
            with suppress(OSError):
                PRIVATE.apply(path)


def close_home(home: Path) -> None:
    """Make an existing home private. A folder for everyone, such as /tmp, stays open around Duiyi's entries."""
    try:
        mode = home.stat().st_mode
    except OSError:
        return
    if os.name == "posix" and mode & (_GROUP | _OTHERS):
        for entry in (entry for pattern in _OWN_ENTRIES for entry in home.glob(pattern)):
            close_tree(entry)
        if not mode & stat.S_ISVTX:
            with suppress(OSError):
                PRIVATE.apply(home)
