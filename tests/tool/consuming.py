# SPDX-License-Identifier: GPL-2.0
"""What the tests of stat's resources share."""
import os
from pathlib import Path

from counting import StatTest
from harness import workload

CONSUME = workload("consume")
MIB = 1 << 20
# The kernel updates a resident size in batches, for each CPU or thread.
BATCHING = MIB
# What a program has resident, and reads, before it does anything.
BASE_SIZE, BASE_READ = 4 * MIB, 16384
RESOURCES = """task-clock user-clock system-clock runqueue-time iowait-time sleep-time read-bytes
    write-bytes disk-read-bytes disk-write-bytes rss peak-rss""".split()
FACTORS = {"us": 1e-3, "ms": 1, "s": 1e3, "B": 1, "KiB": 1 << 10, "MiB": MIB, "GiB": 1 << 30}


def unscaled(text):
    """From a table's "1.50 s" or "2.00 KiB" to msec or bytes."""
    number, unit = text.split()
    return float(number) * FACTORS[unit]


def resident(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def transfers(pid):
    lines = Path(f"/proc/{pid}/io").read_text().splitlines()
    return {key: int(value) for key, value in (line.split(": ") for line in lines)}


class ConsumeTest(StatTest):
    def setUp(self):
        """Beside an outsider that holds memory, reads, writes and sleeps."""
        super().setUp()
        self.start(CONSUME, "grab", 16, *("read", 5000, "write", 7000, "nap", 50) * 2000)
        (self.dir / "consume").symlink_to(CONSUME)
