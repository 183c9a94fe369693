# SPDX-License-Identifier: GPL-2.0
"""kinperf list: its JSON, and why a word has found nothing, wherever that word stands."""
import json

from harness import ToolTest


class Json(ToolTest):
    def test_an_event_has_its_name_alias_and_type(self):
        lines = map(json.loads, self.kinperf("list", "-j", "sw").stdout.splitlines())
        self.assertIn({"EventName": "page-faults", "EventAlias": "faults",
                       "EventType": "Software event"}, lines)


class Notes(ToolTest):
    def test_a_kind_that_is_closed_to_the_caller(self):
        notes = self.kinperf("list", "tool", "tracepoint", **self.ordinary_user()).stderr
        self.assertIn("tracepoints are not listed", notes)

    def test_each_text_that_matches_no_event(self):
        result = self.kinperf("list", "tool", "duration", "nosuchevent")
        self.assertIn("duration_time", result.stdout)
        self.assertRegex(result.stderr, r"\Akinperf: note: no event here matches 'nosuchevent'.*\n\Z")
