# SPDX-License-Identifier: GPL-2.0
"""stat's events taking turns on the test PMU, whose events count at known rates.

Those rates and the turns go by the clock, so a host that stalled the guest would skew them.
"""
import os
import re
from collections import defaultdict

from breakdowns import parse
from core_pmu import CorePmuTest
from counting import SPEND, StatTest, counts_of, rows_of
from harness import needs_icount, needs_two_cpus, workload

DEFAULTS = {"cycles": 1000, "instructions": 2000, "branches": 400, "branch-misses": 8}
# In a microsecond. These are the events of -ddd.
RATES = DEFAULTS | {
    "L1-dcache-loads": 200, "L1-dcache-load-misses": 10, "LLC-loads": 216, "LLC-load-misses": 26,
    "L1-icache-loads": 208, "L1-icache-load-misses": 18, "dTLB-loads": 224, "dTLB-load-misses": 34,
    "iTLB-loads": 232, "iTLB-load-misses": 42, "L1-dcache-prefetches": 202,
    "L1-dcache-prefetch-misses": 12}
TOO_MANY = ",".join(list(RATES)[:8])
NOT_COUNTED = "<not counted>"


def table_of(text):
    """Each hardware event's count, and its share or None."""
    found = re.findall(r"(?m)^ +(\d+) +([\w-]+)(?::u)? .*?(?:\(([\d.]+)%\))?$", text)
    return {name: (int(count), float(share) if share else None)
            for count, name, share in found if name in RATES}


def clock_of(text):
    return float(re.search(r"([\d.]+) msec +task-clock", text)[1])


@needs_icount
class TurnsTest(StatTest, CorePmuTest):
    def assert_rate(self, name, count, msec, part=1):
        self.assertAlmostEqual(float(count) / (msec * 1000 * RATES[name] * part), 1, delta=0.05,
                               msg=f"{name}: {count} in {msec} ms")

    def creates(self, *arguments, **options):
        """What became of each CREATE."""
        logging = {**os.environ, "LD_PRELOAD": workload("log_creates")}
        return self.kinperf("stat", *arguments, SPEND, env=logging, **options).stdout.split()


class Totals(TurnsTest):
    def check_every_row(self, text, part=1):
        table = table_of(text)
        self.assertEqual(list(table), list(RATES), text)
        for name, (count, share) in table.items():
            self.assert_rate(name, count, clock_of(text), part)
            self.assert_between(share, 5, 99.99)
        self.assertAlmostEqual(float(re.search(r"([\d.]+) +insn per cycle", text)[1]), 2, delta=0.1)
        self.assertAlmostEqual(float(re.search(r"([\d.]+)% of all L1-dcache", text)[1]), 5, delta=0.25)
        self.assertIn("is an estimate", text)
        self.assertNotIn("warning", text)

    def test_defaults_fit_and_all_details_take_turns(self):
        self.load_pmu()
        text = self.kinperf("stat", SPEND, "burn", 200).stderr
        self.assertEqual({name: share for name, (_, share) in table_of(text).items()},
                         dict.fromkeys(DEFAULTS), text)
        self.assertNotIn("estimate", text)
        for name, (count, _) in table_of(text).items():
            self.assert_rate(name, count, clock_of(text))
        self.check_every_row(self.kinperf("stat", "-ddd", SPEND, "burn", 1000).stderr)

    @needs_two_cpus
    def test_an_ordinary_user_on_two_kinds_of_cpu(self):
        self.load_pmu("hybrid=1")
        self.check_every_row(self.kinperf("stat", "-ddd", self.install(SPEND),
                                          *"cpu 0 burn 500 cpu 1 burn 500".split(),
                                          **self.ordinary_user()).stderr, part=3 / 4)

    def test_without_scaling_a_count_is_that_of_its_time_running(self):
        self.load_pmu()
        for count, _, name, running, share, *metric in rows_of(
                self.stat("--no-scale", "-e", TOO_MANY, SPEND, "burn", 500)):
            self.assert_rate(name, count, int(running) / 1e6)
            self.assertLess(float(share), 100)
            self.assertEqual(metric, ["", ""])

    def test_scripts_get_exact_defaults_unless_they_ask(self):
        self.load_pmu()
        text = self.stat("-d", SPEND, "burn", 100)
        self.assertEqual([(row[2], row[4]) for row in rows_of(text)[4:]],
                         [(name, "100.00") for name in DEFAULTS])
        self.assertRegex(text, "no counter is free for L1-dcache-loads, .*LLC-load-misses;.* --scale")
        for options in ["--scale"], ["-e", f"task-clock,{TOO_MANY}"]:
            counts = counts_of(self.stat("-d", *options, SPEND, "burn", 500))
            for name in TOO_MANY.split(","):
                self.assert_rate(name, counts[name], counts["task-clock"])

    def test_pinned_and_budgeted_events_and_older_modules_take_no_turns(self):
        self.load_pmu()
        older = {**os.environ, "LD_PRELOAD": workload("other_module"), "OTHER_FEATURES": "63"}
        for options, env, reason in ((["-e", "node-loads:D"], None, "has :D"), ([], older, "too old"),
                                     (["--limit", "cycles=1T"], None, "exact count")):
            self.assert_refused(["stat", "-e", TOO_MANY, *options, SPEND], reason, "does not fit",
                                env=env)
        text = self.kinperf("stat", "-d", "--limit", "cycles=100M", SPEND, "burn", 99999,
                            status=124).stderr
        self.assertEqual({name: share for name, (_, share) in table_of(text).items()},
                         dict.fromkeys(DEFAULTS), text)
        self.assertGreater(table_of(text)["cycles"][0], 100e6)

    def test_a_group_outlives_a_leader_that_is_missing(self):
        self.load_pmu()
        events = f"{TOO_MANY},{{node-loads,bus-cycles,duration_time,ref-cycles,cache-misses}}"
        rows = {row[2]: row for row in rows_of(self.stat("-e", events, SPEND, "burn", 400))}
        self.assertEqual(rows["node-loads"][0], "<not supported>")
        self.assertEqual(len({rows[name][3] for name in ("bus-cycles", "ref-cycles", "cache-misses")}), 1)
        self.assertLess(float(rows["bus-cycles"][4]), 100)

    def test_no_family_is_created_only_to_see_what_fits(self):
        self.assertEqual(self.creates("-e", "cs"), ["exact"])
        self.assertEqual(self.creates("-ddd"), ["refused", "exact"])
        self.assertEqual(self.creates("-e", "cs", "-ddd"), ["refused", "refused", "exact"])
        self.load_pmu()
        self.assertEqual(self.creates("-ddd"), ["shared"])
        self.assertEqual(self.creates("-x,"), ["exact"])
        self.assertEqual(self.creates("-r", 2, "-e", "node-loads,cycles"),
                         ["refused", "shared", "shared"])

    @needs_two_cpus
    def test_time_on_an_excluded_cpu_is_told_and_not_estimated(self):
        self.load_pmu()
        self.set_limit("excluded_cpus", 1)
        text = self.stat("-A", "-e", f"task-clock,{TOO_MANY}", SPEND,
                         *"cpu 0 burn 400 cpu 1 burn 400".split())
        counts = {(row[0], row[3]): row[1] for row in rows_of(text)}
        self.assert_rate("cycles", counts["CPU0", "cycles"], float(counts["CPU0", "task-clock"]))
        self.assertEqual(counts["CPU1", "cycles"], NOT_COUNTED)
        self.assertRegex(text, "'cycles' was counted for .* gap on CPU 1: .*excluded_cpus")
        self.assertNotIn("took turns", text)

        rows = rows_of(self.stat("-e", "task-clock,cycles", SPEND, "cpu", 0, "burn", 300, "cpu", 1,
                                 "burn", 300))
        self.assert_rate("cycles", rows[1][0], int(rows[1][3]) / 1e6)
        self.assert_between(float(rows[1][4]), 25, 75)

    def test_the_table_has_the_scale_and_unit_of_sysfs_and_scripts_the_count(self):
        self.load_pmu()
        arguments = "-e", "task-clock,cpu/lines-moved/", SPEND, "burn", 200
        text = self.kinperf("stat", *arguments).stderr
        self.assert_near(float(re.search(r"(\d+\.\d\d) MiB +cpu/lines-moved/", text)[1]),
                         clock_of(text) * 128e3 * 64 / 2**20, 0.05)
        clock, lines = rows_of(self.stat(*arguments))
        self.assert_near(int(lines[0]), float(clock[0]) * 128e3, 0.05)


class Parts(TurnsTest):
    def setUp(self):
        super().setUp()
        self.load_pmu()

    def lines(self, *arguments):
        return parse(self.kinperf("stat", "-j", "-e", f"task-clock,{TOO_MANY}", *arguments).stderr)

    def check_parts(self, lines, key):
        """Gives how many figures were estimates, and how many had no turn."""
        parts = defaultdict(dict)
        for line in lines:
            parts[line[key]][line["event"]] = line
        estimates = missed = 0
        for part in parts.values():
            time = part.pop("task-clock")["event-runtime"]
            for name, line in part.items():
                running = line["event-runtime"]
                self.assertEqual(line["counter-value"] == NOT_COUNTED, time and not running, line)
                missed += line["counter-value"] == NOT_COUNTED
                if running > 30e6:
                    self.assertAlmostEqual(line["pcnt-running"], 100 * running / time, delta=0.011)
                    self.assert_rate(name, line["counter-value"], time / 1e6)
                    estimates += running < time
        return estimates, missed

    @needs_two_cpus
    def test_each_cpu_interval_and_row_is_scaled_by_its_own_times(self):
        steps = SPEND, *"cpu 0 burn 600 cpu 1 burn 300 spread 10".split()
        self.assertGreaterEqual(self.check_parts(self.lines("-A", *steps), "cpu")[0], 14)
        self.assertGreaterEqual(self.check_parts(self.lines("-I", 500, *steps), "interval")[0], 7)
        self.assertGreater(self.check_parts(self.lines("-I", 5, SPEND, "burn", 100), "interval")[1], 0)
        estimates, missed = self.check_parts(self.lines("--per-thread", *steps), "thread")
        self.assertTrue(estimates >= 7 and missed, (estimates, missed))

    def test_a_subtree_is_scaled_by_its_own_times(self):
        script = "sh", "-c", f"{SPEND} burn 400; {SPEND} burn 200; exit"
        lines = self.lines("--tree", "--top", 9, *script)
        self.check_parts(lines, "thread")
        for name in TOO_MANY.split(","):
            whole, shell, *_ = (line for line in lines if line["event"] == name)
            self.assertEqual((shell["inclusive-value"], shell["inclusive-pcnt-running"]),
                             (whole["counter-value"], whole["pcnt-running"]))
        text = self.kinperf("stat", "--tree", "-e", TOO_MANY, *script).stderr
        self.assertRegex(text, r"\n +spend-\d+ burn 400 +[\d.]+ m?s( +\d+ +\(\d+%\)){16}\n")

    def test_unscaled_rows_add_up_to_the_total(self):
        lines = self.lines("--no-scale", "--per-thread", "--top", 99, SPEND, "burn", 200, "spread", 3)
        for name in TOO_MANY.split(","):
            whole, *rows = (line for line in lines if line["event"] == name)
            counted = [row for row in rows if row["counter-value"] != NOT_COUNTED]
            for key in "counter-value", "event-runtime":
                self.assertEqual(sum(float(row[key]) for row in counted), float(whole[key]))

    def test_repeats_give_the_mean_of_the_estimates_and_mark_them_in_the_summary(self):
        clock, *means, summary = self.lines("-r", 3, "--summary", SPEND, "burn", 300)
        for mean in means:
            name = mean["event"]
            self.assert_rate(name, mean["counter-value"], float(clock["counter-value"]))
            self.assertAlmostEqual(float(mean["counter-value"]),
                                   sum(run["values"][name] for run in summary["runs"]) / 3, delta=1)
            self.assertEqual(summary["estimated"][name],
                             min(run["estimated"][name] for run in summary["runs"]))
        self.assertNotIn("task-clock", summary["estimated"])

    def test_a_run_without_a_turn_is_left_out_of_the_mean(self):
        events = ",".join([*RATES, *(f"r{n:x}" for n in range(1, 40))])
        first_is_short = "sh", "-c", f"[ -e ran ] && exec {SPEND} burn 500; : >ran"
        *means, summary = parse(self.kinperf("stat", "-j", "--summary", "-r", 3, "-e", events,
                                             *first_is_short).stderr)
        runs = {mean["event"]: [run["values"][mean["event"]] for run in summary["runs"]]
                for mean in means}
        patchy = [mean for mean in means if 0 < runs[mean["event"]].count(None) < 3]
        self.assertTrue(patchy, runs)
        for mean in patchy:
            known = [value for value in runs[mean["event"]] if value is not None]
            self.assertAlmostEqual(float(mean["counter-value"]), sum(known) / len(known), delta=1)
