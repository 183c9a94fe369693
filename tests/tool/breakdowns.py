# SPDX-License-Identifier: GPL-2.0
"""What the tests of stat's breakdowns share."""
import json
import re
from collections import Counter

from actors import ACTOR, CALLS, ActorTest


def parse(text):
    return [json.loads(line) for line in text.split("\n") if line.startswith("{")]


def count(row, key="counter-value"):
    return int(float(row[key]))


def name(row):
    return re.sub(r"-\d+$", "", row["thread"])


def named_counts(rows):
    return [(name(row), count(row)) for row in rows]


def outline(rows):
    return [(row["depth"], name(row), row["processes"], count(row), count(row, "inclusive-value"))
            for row in rows]


def sums(rows, event=CALLS):
    totals = Counter()
    for row in rows:
        if row["event"] == event:
            totals[name(row)] += float(row["counter-value"])
    return +totals


class BreakdownTest(ActorTest):
    def setUp(self):
        super().setUp()
        self.start_outsider()

    def add_programs(self, *names):
        """Names for the actor in self.dir, for its step "become"."""
        for program in names:
            (self.dir / program).symlink_to(ACTOR)

    def rows(self, view, script, *options):
        return parse(self.kinperf("stat", "-j", view, "-e", CALLS, *options, "--", ACTOR,
                                  *script.split()).stderr)

    def start_stat(self, actor, *options, events=CALLS, prefix=()):
        """It counts the actor's tree, or with None the target in the options, from its return until
        finish_stat()."""
        report = self.dir / f"report{len(list(self.dir.glob('report*')))}"
        stat = self.start(*prefix, "kinperf", "stat", "-j", "-o", report, "-e", events, *options,
                          *(["-p", actor.pid] if actor else []), "--", ACTOR)
        stat.report = report
        self.tell(stat)
        return stat

    def finish_stat(self, stat):
        self.finish(stat)
        return parse(stat.report.read_text())
