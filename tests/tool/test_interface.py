# SPDX-License-Identifier: GPL-2.0
"""The flags and keys that users' scripts rely on: add to them, and change none."""
import json
import re

from counting import SPEND, rows_of
from harness import ToolTest

TARGET = """-p,--pid= -t,--tid= --scope= -G,--cgroup= -i,--no-inherit -D,--delay= --control=
    --wait-all --timeout="""
# "=" marks one that takes a value.
FLAGS = {
    "stat": f"""-e,--event= -d,--detailed -I,--interval-print= --interval-count= -r,--repeat= --pre=
        --post= -A,--no-aggr --per-cpu --per-comm --per-process --per-thread --tree --limit=
        --limit-signal= -x,--field-separator= -j,--json-output --no-big-num -o,--output= --append
        --log-fd= -m,--mmap-pages= --kill-after= -n,--null -q,--quiet --all-user --all-kernel
        --resources --warmup= --summary --per-command --sort= --top= --no-argv --scale --no-scale
        {TARGET}""",
    "record": f"""-e,--event= -F,--freq= -c,--count= -g --call-graph= -m,--mmap-pages= -o,--output=
        -z,--compression-level= -N,--no-buildid-cache -B,--no-buildid --buildid-dir= --all-user
        --all-kernel -q,--quiet --off-cpu --no-argv {TARGET}""",
    "trace": f"""-e,--event= -j,--json-output -o,--output= --log-fd= -m,--mmap-pages= --resources
        --no-argv {TARGET}""",
    "top": f"-e,--event= -I,--interval= -m,--mmap-pages= {TARGET}",
    "export": "--watch= --listen= -e,--event= --resources",
    "run": "-v,--verbose --strict",
    "list": "-j,--json --raw-dump",
    "doctor": "--verify",
}
MEMBER_KEYS = ["type", "time_ns", "name", "id", "pid", "tid", "ppid"]


class Interface(ToolTest):
    def test_subcommands_and_flags(self):
        self.assertEqual(re.findall(r"(?m)^  (\w+) ", self.kinperf("--help").stdout), list(FLAGS))
        for subcommand, flags in FLAGS.items():
            found = re.findall(r"(?m)^ {2,6}(-\w, --\S+|-\S+)( \S)?",
                               self.kinperf(subcommand, "--help").stdout)
            self.assertCountEqual([flag.replace(" ", "") + "=" * bool(value) for flag, value in found],
                                  [*flags.split(), "-h,--help"], subcommand)

    def test_what_stat_adds_to_perfs_fields(self):
        arguments = "--tree", "-I", "1h", "-e", "faults", SPEND, "spread", 2
        _, children = map(json.loads, self.kinperf("stat", "-j", *arguments).stderr.splitlines())
        self.assertEqual(list(children), [
            "interval", "thread", "counter-value", "unit", "event", "depth", "processes",
            "inclusive-value", "event-runtime", "pcnt-running", "metric-value", "metric-unit",
            "wall-time", "time-with-children", "argv"])
        root, children = rows_of(self.kinperf("stat", "-x,", *arguments).stderr)
        self.assertRegex(",".join(children), r"^ +[\d.]+,spend,(\d+),,faults,\d+,100.00,,,1,2,\1$")
        self.assertEqual(root[-3:], ["0", "1", str(int(root[2]) + int(children[2]))])

    def test_the_keys_of_trace(self):
        lines = map(json.loads, self.kinperf("trace", "-j", SPEND, "spread", 1).stderr.splitlines())
        self.assertEqual({line["type"]: list(line) for line in lines}, {
            "birth": [*MEMBER_KEYS, "creator_id"],
            "exec": [*MEMBER_KEYS, "argv"],
            "exit": [*MEMBER_KEYS, "lifetime_ns", "status", "counts", "argv"]})

    def test_the_keys_of_list(self):
        lines = map(json.loads, self.kinperf("list", "-j", "sw").stdout.splitlines())
        self.assertIn({"EventName": "page-faults", "EventAlias": "faults",
                       "EventType": "Software event"}, lines)
