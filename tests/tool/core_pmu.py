# SPDX-License-Identifier: GPL-2.0
"""The test PMU with x86's traits. tests/modules/x86_core/events.c has its events and their rates."""
import os
from pathlib import Path

from harness import HAS_PMU, ToolTest


class CorePmuTest(ToolTest):
    def setUp(self):
        if HAS_PMU:
            self.skipTest("needs a machine without a PMU")
        super().setUp()

    def load_pmu(self, *parameters):
        """Until the test ends. A family lets go of its counters some time after it is closed."""
        module = Path(os.environ["KINPERF_TEST_MODULES"], "x86_core_pmu.ko")
        result = self.command("insmod", module, *parameters, status=None)
        if "hybrid=1" in parameters and "not supported" in result.stderr:
            self.skipTest("this kernel's perf knows only one kind of CPU")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.addCleanup(self.wait_until, self.try_unloading, "the test PMU to be free")

    def try_unloading(self):
        return not self.command("rmmod", "x86_core_pmu", status=None).returncode
