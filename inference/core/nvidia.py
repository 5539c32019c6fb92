"""This machine's NVIDIA cards as their driver sees them, and the builds of torch that run them. It loads no torch."""

import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA_VENDOR, _DISPLAY_CLASS = "0x10de", "0x03"
_ANSWER_SECONDS = 20


class Card(NamedTuple):
    name: str
    # The major version.
    driver: int
    # The compute capability: 75 is 7.5. A driver that is too old for any build does not give it, and then it is 0.
    capability: int


class TorchBuild(NamedTuple):
    name: str
    driver: int
    capabilities: range

    def runs(self, card: Card) -> bool:
        return card.driver >= self.driver and card.capability in self.capabilities


_OLDEST_CARD = 80 if platform.machine() == "aarch64" else 50
# In order of preference; the first is PyPI's. launch.sh has the same table, since it chooses before Python is set up.
TORCH_BUILDS = (
    TorchBuild("cu130", 580, range(max(75, _OLDEST_CARD), 130)),
    TorchBuild("cu126", 525, range(_OLDEST_CARD, 100)),
    TorchBuild("cu129", 570, range(max(75, _OLDEST_CARD), 130)),
)


def cards() -> list[Card]:
    """This machine's NVIDIA cards, or none where no driver answers."""
    for fields in ("name,driver_version,compute_cap", "name,driver_version"):
        command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
        try:
            listing = subprocess.run(
                command, capture_output=True, text=True, check=True, timeout=_ANSWER_SECONDS
            ).stdout
        except subprocess.CalledProcessError:
            continue
        except (OSError, subprocess.TimeoutExpired):
            break
        rows = re.findall(r"^(.+?), (\d+)\.[\d.]+(?:, (\d+)\.(\d))?", listing, re.MULTILINE)
        return [Card(name, int(driver), int(major + minor or 0)) for name, driver, major, minor in rows]
    return []


def has_card_on_the_bus() -> bool:
    """Linux shows a card there whether or not it has a driver."""
    return any(
        vendor.read_text().strip() == _NVIDIA_VENDOR
        and vendor.with_name("class").read_text().startswith(_DISPLAY_CLASS)
        for vendor in _PCI_DEVICES.glob("*/vendor")
    )


def best_build(found: Sequence[Card]) -> TorchBuild | None:
    """The first of those that run the most cards. None if no build runs any."""
    best = max(TORCH_BUILDS, key=lambda build: sum(map(build.runs, found)))
    return best if any(map(best.runs, found)) else None
