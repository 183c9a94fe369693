# SPDX-License-Identifier: GPL-2.0
"""kinperf export does not start if what it would serve is wrong."""
from harness import ToolTest

# An exporter that starts after all is ended, and so fails the test with status 124.
EXPORT = "timeout", 60, "kinperf", "export", "--listen", 0


class Refusals(ToolTest):
    def refusal(self, *argv):
        return self.command(*argv, status=125).stderr

    def test_a_name_that_a_supported_and_an_unsupported_event_share(self):
        events = "faults/name=twice/,software/config=999,name=twice/"
        self.assertIn("'twice' is given twice",
                      self.refusal(*EXPORT, "-e", events, "--watch", "a=comm:none"))

    def test_a_search_in_the_proc_of_another_pid_namespace(self):
        for target in "comm:none", "user:4242":
            self.assertIn("mount a /proc", self.refusal("unshare", "--pid", "--fork", *EXPORT,
                                                        "--watch", f"a={target}"))
