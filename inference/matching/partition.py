"""Sets of numbers that can be joined."""

from collections.abc import Iterable, Sequence


class Partition:
    """A number that has not been joined to another is a set of its own, and takes no memory."""

    def __init__(self) -> None:
        self._sets: dict[int, list[int]] = {}

    def members(self, number: int) -> Sequence[int]:
        return self._sets.get(number) or (number,)

    def together(self, a: int, b: int) -> bool:
        return self.members(a)[0] == self.members(b)[0]

    def join(self, a: int, b: int) -> None:
        large, small = sorted((self._sets.setdefault(number, [number]) for number in (a, b)), key=len, reverse=True)
        if large is not small:
            large += small
            self._sets.update(dict.fromkeys(small, large))

    def groups(self) -> Iterable[list[int]]:
        return [sorted(members) for number, members in self._sets.items() if members[0] == number]
