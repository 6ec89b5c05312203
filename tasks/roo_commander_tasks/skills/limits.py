"""How large a source and a skill may be."""

from typing import NamedTuple

from roo_commander.support.errors import Failure


class OverLimit(Failure):
    pass


class Limit(NamedTuple):
    files: int
    megabytes: int

    def check(self, what: str, files: int, size: int) -> None:
        if files > self.files:
            raise OverLimit(f"{what} is over the limit of {self.files:,} files. {_ADVICE}")
        if size > self.megabytes * 1_000_000:
            raise OverLimit(f"{what} is over the limit of {self.megabytes:,} MB. {_ADVICE}")


_ADVICE = "Put the skills that you need in a smaller repository or folder."

SOURCE = Limit(files=100_000, megabytes=1_000)
SKILL = Limit(files=10_000, megabytes=200)
