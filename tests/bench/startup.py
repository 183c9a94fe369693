# SPDX-License-Identifier: GPL-2.0
"""startup.py VERB SCALE: a tool around `true`, from its start to its end, back to back."""

import re
import sys
import time

import driver
from driver import KINPERF, MEASURE, emit

VERB, RUNS = sys.argv[1], max(1, round(20 * float(sys.argv[2])))

root = driver.root_in_memory()
# The first round fills the kernel's caches.
for is_reported in False, True, True, True:
    for tool in ("perf", "kinperf"):
        program = KINPERF if tool == "kinperf" else tool
        script = "; ".join([f"{program} {VERB} true"] * RUNS)
        command = [MEASURE, "elapsed", str(root), "sh", "-ec", script]
        # Both leave hooks in the kernel for a second, whose removal must not land in a run.
        time.sleep(2)
        [elapsed] = driver.timings(command)
        times = re.findall(r"([\d.]+) msec +task-clock", driver.LOG.read_text())
        if sum(float(text) > 0 for text in times) != RUNS:
            driver.fail(command, "not every run counted task-clock, so the cost means nothing")
        if is_reported:
            emit(f"{VERB}-true", tool, elapsed / RUNS)
