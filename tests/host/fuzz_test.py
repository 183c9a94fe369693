#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Runs the libFuzzer targets: for seconds, or at scale soak for two minutes each."""
import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import machine

SCALE = os.environ.get("KINPERF_SCALE", "short")
SOAK_SECONDS = 120
# The search for a nearest name goes through all of a CPU's events, and this one has few.
ENVIRONMENT = {**machine.ENVIRONMENT, "LIBPFM_FORCE_PMU": "ix86arch"}

EVENT_LISTS = [b"g{faults:u,cs}:k,r1a8", b"cpu/event=0x3c,umask=1,edge,name='a,b'/u", b"4:0x10:D",
               b"sched:sched_*:k,stalls", b"L1-dcache-load-misses, cpu-clock/freq=99/\r\n",
               b"ix86arch::INSTRUCTION_RETIRED:c=1", b"little/snoops,core=1/,big/cycles/,user_time"]
# Two totals, a chain of one, four registers and a stack; then a FORK.
SAMPLE = struct.pack("<IHH20Q", 9, 0, 168, *[1] * 7, 2, 5, 6, 1, 7, 2, 1, 2, 3, 4, 8, 9, 8)
FORK = struct.pack("<IHH7Q", 7, 0, 64, *[2] * 7)
RINGS = [struct.pack("<BB6hH", 15, 0, 0, 4000, -64, 232, 232, 168, 0) + SAMPLE + FORK]


class Fuzz(unittest.TestCase):
    def fuzz(self, target, seeds, runs):
        runs *= 10 if SCALE == "full" else 1
        length = f"-max_total_time={SOAK_SECONDS}" if SCALE == "soak" else f"-runs={runs}"
        with tempfile.TemporaryDirectory() as root:
            machine.build(root)
            os.mkdir(f"{root}/corpus")
            for number, seed in enumerate(seeds):
                Path(root, "corpus", str(number)).write_bytes(seed)
            done = subprocess.run(
                [machine.PROGRAMS / target, length, "-max_len=1024", "-timeout=120",
                 f"-seed={os.environ.get('KINPERF_SEED', 0)}", f"-artifact_prefix={machine.PROGRAMS}/",
                 "corpus"], cwd=root, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True,
                errors="replace")
        lines = done.stderr.splitlines()
        print(*(f"# {line}" for line in lines if "Seed:" in line or "DONE" in line), sep="\n")
        self.assertEqual(done.returncode, 0, "\n".join(lines[-60:]))
        # A search for a leak repeats an input, and counts as a run.
        self.assertGreaterEqual(int(re.search(r"Done (\d+) runs", done.stderr)[1]), runs)

    def test_parser(self):
        self.fuzz("fuzz_parser", EVENT_LISTS, 3000)

    def test_record_iterator(self):
        self.fuzz("fuzz_records", RINGS, 10000)


machine.run_tests()
