"""The errors that reach users. Each names its cause and, where there is one, the way out."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from inference.core.message import Message


class DuiyiError(Exception):
    """Work could not be done."""

    exit_status = 1

    def __init__(self, message: str, zh: str = "") -> None:
        self.message = Message(message, zh) if zh else message
        super().__init__(self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        """Errors cross from workers, and subclasses have constructors of their own."""
        return type(self).__new__, (type(self), *self.args), self.__dict__


class InputError(DuiyiError, ValueError):
    """A file, language, column or setting is wrong."""

    exit_status = 2


class NotFound(InputError):
    """There is no job or glossary of that name."""


class TooLarge(InputError):
    """Input is past a stated limit of size."""


class WrongState(InputError):
    """The job cannot do that as it is now."""


class Busy(DuiyiError):
    """Another process holds the job."""

    def __init__(self, job_id: str) -> None:
        super().__init__(f"Job {job_id} is running elsewhere.", f"任务 {job_id} 正在别处运行。")


class Overloaded(DuiyiError):
    """Nothing is wrong with the request, and it may succeed after `retry_after` seconds."""

    def __init__(self, message: str, retry_after: int, zh: str = "") -> None:
        super().__init__(message, zh)
        self.retry_after = retry_after


class ModelError(DuiyiError):
    """The model cannot be loaded, or does not work."""


class Untranslated(ModelError):
    """The model works, but has given nothing that can be used for these texts."""


class StillLoading(DuiyiError):
    def __init__(self) -> None:
        super().__init__("The model is still loading. Try again in a moment.", "模型仍在加载，请稍后再试。")


class DownloadError(ModelError):
    """The model's files cannot be fetched."""


class StorageError(DuiyiError):
    """The disk is full, or a file cannot be written. Stored work is safe."""

    @classmethod
    def at(cls, path: Path, error: Exception) -> "StorageError":
        # For most writes to a full disk, SQLite says only "disk I/O error".
        with suppress(OSError):
            if shutil.disk_usage(path.parent).free < 2**20:
                return cls(f"Cannot write {path}: the disk is full.", f"无法写入 {path}：磁盘已满。")
        cause = getattr(error, "strerror", None) or error
        return cls(f"Cannot write or read {path}: {cause}.", f"无法读写 {path}：{cause}。")


class Cancelled(DuiyiError):
    """The caller stopped the work."""

    def __init__(self) -> None:
        super().__init__("Stopped.", "已停止。")


def first_line(error: BaseException) -> str:
    """The first line of another library's error, whose message may be empty or run to pages."""
    return (str(error).strip().splitlines() or [repr(error)])[0]
