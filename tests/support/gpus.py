"""An nvidia-smi that lists the cards it is told to."""

V100, RTX_3090, RTX_5090, K80 = ("Tesla V100", "7.0"), ("RTX 3090", "8.6"), ("RTX 5090", "12.0"), ("Tesla K80", "3.7")
# The driver, the cards, and the build of torch that suits them.
MACHINES = [
    ("580.65.06", [RTX_3090], "cu130"),
    ("595.1", [RTX_5090], "cu130"),
    ("550.54.15", [RTX_3090], "cu126"),
    ("580.65.06", [V100], "cu126"),
    ("580.65.06", [RTX_3090, V100], "cu126"),
    ("575.57", [RTX_5090], "cu129"),
    ("470.256.02", [RTX_3090], None),
    ("580.65.06", [K80], None),
]


def write_nvidia_smi(folder, driver, cards):
    """With no cards, it fails as one without a driver does."""

    def listing(line):
        return "; ".join(f"echo '{line.format(driver, *card)}'" for card in cards) or "exit 9"

    (folder / "nvidia-smi").write_text(
        f"""#!/bin/sh
case "$1" in
  --query-gpu=driver_version,compute_cap) {listing("{0}, {2}")} ;;
  --query-gpu=name,driver_version,compute_cap) {listing("{1}, {0}, {2}")} ;;
  *) {listing("GPU: {1}")} ;;
esac
"""
    )
    (folder / "nvidia-smi").chmod(0o755)
