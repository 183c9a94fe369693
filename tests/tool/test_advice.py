# SPDX-License-Identifier: GPL-2.0
"""What a refusal suggests is near what was typed, and would work."""
import re
from pathlib import Path

from harness import ToolTest

PARAMETERS = Path("/sys/module/kinperf/parameters")


class Advice(ToolTest):
    def refusal(self, *arguments):
        return self.kinperf(*arguments, status=125).stderr

    def test_only_a_near_word_is_suggested(self):
        for typed, meant in ("stta", "'stat'"), ("rec", "'record'"), ("stat --tre-e", "--tree"):
            self.assertIn(meant, self.refusal(*typed.split()))
        for typed in "record --no-such-thing", "stat --shuffle", "stat -e heap true":
            self.assertNotRegex(self.refusal(*typed.split()), "nearest|mean")
        self.assertIn("'kinperf stat make ...'", self.refusal("make", "-j8"))

    def test_a_mistyped_tracepoint_is_not_taken_for_a_vendors_event(self):
        self.assertIn("did you mean 'sched:sched_switch'?",
                      self.refusal("stat", "-e", "sched:sched_swich", "true"))
        self.assertIn("unknown event", self.refusal("stat", "-e", "sched:none*", "true"))

    def test_a_limit_is_to_be_raised_only_as_far_as_the_module_lets_it(self):
        requests = {
            "max_family_events": lambda count: ["stat", "-e", ",".join(["cs"] * count)],
            "max_sampled_events": lambda count: ["record", "-e", ",".join(["faults"] * count)],
            "max_sample_rate": lambda rate: ["record", "-e", f"cpu-clock/freq={rate}/"],
        }
        for (name, request), too_many in zip(requests.items(), (720, 65, 20_000_000)):
            message = self.refusal(*request(too_many), "true")
            self.assertNotIn("raise", message)
            bound = int(re.search(rf"{name} cannot be set past (\d+)", message)[1])
            self.assertIn(f"raise {PARAMETERS / name}", self.refusal(*request(bound), "true"))
            self.set_limit(name, bound)
            self.assertRaises(OSError, (PARAMETERS / name).write_text, str(bound + 1))
