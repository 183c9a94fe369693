# SPDX-License-Identifier: GPL-2.0
"""What kinperf trace leaves out of a line or a title."""
import json

from harness import ToolTest


class Omissions(ToolTest):
    def test_a_resource_at_zero_shows_only_if_it_was_named(self):
        absent = [f"software/config={900 + i}/" for i in range(12)]
        lines = self.kinperf("trace", "-e", ",".join([*absent, "write-bytes"]), "--resources",
                             "true").stderr.splitlines()
        self.assertIn(", 0 B write-bytes", lines[-1])
        self.assertNotIn("disk-write-bytes", lines[-1])

    def test_a_long_title_is_cut_between_characters(self):
        self.kinperf("trace", "-o", "t.json", "true", "x" + "語" * 20)
        entries = json.loads((self.dir / "t.json").read_bytes())["traceEvents"]
        titles = [entry["args"]["name"] for entry in entries if entry["name"] == "process_name"]
        self.assertEqual(titles, ["'true x" + "語" * 13])
