"""Prose for users, in both of the page's languages."""

from typing import Self


class Message(str):
    """English text that carries its Chinese twin, so that only the page needs to know there are two."""

    zh: str

    def __new__(cls, en: str, zh: str = "") -> Self:
        message = super().__new__(cls, en)
        message.zh = zh or en
        return message


def chinese(text: str) -> str:
    return text.zh if isinstance(text, Message) else text


def sentences(*texts: str) -> Message:
    """The texts that are not empty, one after another."""
    return Message(" ".join(filter(None, texts)), "".join(map(chinese, texts)))


def prefixed(prefix: str, text: str) -> Message:
    return Message(f"{prefix}: {text}", f"{chinese(prefix)}：{chinese(text)}")


def printable(name: object) -> str:
    """A file's name need not be valid UTF-8."""
    return str(name).encode("utf-8", "replace").decode()
