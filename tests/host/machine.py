# SPDX-License-Identifier: GPL-2.0
"""What the Python tests share: a made-up machine's sysfs, and TAP output for unittest."""
import os
import sys
import unittest
from pathlib import Path

PROGRAMS = Path(os.environ["HOST_TESTS"])

PMUS = {
    "cpu/type": "4",
    "cpu/format/event": "config:0-7,32-35",
    "cpu/format/umask": "config:8-15",
    "cpu/format/edge": "config:18",
    "cpu/format/any": "config:21",
    "cpu/format/inv": "config:23",
    "cpu/format/cmask": "config:24-31",
    "cpu/format/ldlat": "config1:0-15",
    "cpu/format/frontend": "config1:0-23",
    "cpu/format/offcore_rsp": "config1:0-63",
    "cpu/format/wide": "config2:0-63",
    "cpu/events/cpu-cycles": "event=0x3c",
    "cpu/events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
    "cpu/events/slots": "event=0x00,umask=0x4",
    "cpu/events/slots.scale": "2",
    "power/type": "12",
    "power/format/event": "config:0-7",
    "power/events/energy": "event=0x02",
    "power/events/energy.scale": "2.3283064365386962890625e-10",
    "power/events/energy.unit": "Joules",
    "big/type": "8",
    "big/cpus": "0",
    "big/format/event": "config:0-15",
    "big/format/core": "config1:0-7",
    "big/format/flag": "config1:8",
    "big/events/flag": "event=0x25",
    "big/events/stalls": "event=0x23",
    "little/type": "9",
    "little/cpus": "1",
    "little/format/event": "config:0-15",
    "little/format/core": "config1:0-7",
    "little/events/stalls": "event=0x24",
    "little/events/stalls.unit": "slots",
    "little/events/snoops": "event=0x30,core=?",
}
TRACEFS = {
    "enable": "0",
    "ftrace/bprint/format": "",
    "sched/enable": "0",
    "sched/sched_switch/id": "300",
    "sched/sched_wakeup/id": "301",
    "sched/sched_wakeup_new/id": "302",
    "syscalls/sys_enter_read/id": "600",
    "9p/9p_client_req/id": "700",
}
# libpfm4 takes the CPU for a Skylake, and perf reads the same sysfs as the library.
ENVIRONMENT = {**os.environ, "LIBPFM_FORCE_PMU": "skl", "SYSFS_PATH": "sys"}


def build(root):
    for base, files in (("bus/event_source/devices", PMUS), ("kernel/tracing/events", TRACEFS),
                        ("devices/system/cpu", {"online": "0", "possible": "0", "present": "0"})):
        for name, text in files.items():
            path = Path(root, "sys", base, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")


def run_tests():
    """Runs the main module's tests, and exits."""
    suites = unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])
    tests = [test for suite in suites for test in suite]
    failed = False
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        result = test.run()
        problems = result.errors + result.failures
        failed |= bool(problems)
        for where, trace in problems:
            print("\n".join("# " + line for line in f"{where}\n{trace}".splitlines()))
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(f"{'not ' if problems else ''}ok {number} - {test.id().split('.test_')[-1]}{skip}",
              flush=True)
    sys.exit(failed)
