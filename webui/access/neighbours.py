"""Telling the machine's other users from the one who started a server that has no key. Only Linux says who is who."""

import ipaddress
import os
import sys
from functools import cached_property
from pathlib import Path

Address = tuple[str, int]


def _as_listed(address: Address) -> str:
    """An address as in /proc/net/tcp, where each four bytes are a number in the machine's own order."""
    packed = ipaddress.ip_address(address[0]).packed
    words = (int.from_bytes(packed[at : at + 4], sys.byteorder) for at in range(0, len(packed), 4))
    return "".join(f"{word:08X}" for word in words) + f":{address[1]:04X}"


def _owner_of(client: Address, server: Address) -> int | None:
    """The user of the connection's other end. A client may use IPv6 to reach an IPv4 address."""
    spellings = [(client, server)]
    if ":" not in client[0]:
        spellings.append(((f"::ffff:{client[0]}", client[1]), (f"::ffff:{server[0]}", server[1])))
    for ours, theirs in spellings:
        table, wanted = Path("/proc/net/tcp6" if ":" in ours[0] else "/proc/net/tcp"), f" {_as_listed(ours)} "
        for line in table.read_text().splitlines() if table.exists() else ():
            # One that is being closed has no inode, and is listed as root's.
            if wanted in line and (fields := line.split())[1:3] == [wanted.strip(), _as_listed(theirs)]:
                return int(fields[7]) if fields[9] != "0" else -1
    return None


class Connection:
    """A connection's true ends, which no header can change."""

    def __init__(self, client: Address | None, server: Address | None) -> None:
        self._client, self._server = client, server

    @cached_property
    def is_another_users(self) -> bool:
        """Root could read the files anyway."""
        if sys.platform != "linux" or not (self._client and self._server):
            return False
        return _owner_of(self._client, self._server) not in (None, 0, os.getuid())
