# SPDX-License-Identifier: GPL-2.0
"""stat's output, against perf's own, and where it goes."""
import json
import os
import re
import unittest

from counting import SPEND, START_UP, StatTest, counts_of, needs_perf, objects_from, rows_of
from harness import HAS_PMU, needs_two_cpus

EVENTS = "task-clock,faults,cs,cycles,duration_time"
NASTY = 'a,"b\x1b[31m\udcff'


def shape(text):
    """Its lines, with what differs between any two runs taken out but the decimals kept."""
    text = re.sub(r"\b[KMG]/sec", "/sec", text)
    text = re.sub(r"\d+(\.\d+)?", lambda number: "N" + re.sub(r"\d", "d", number[1] or ""), text)
    return [line.lstrip() for line in text.splitlines() if line and not line.startswith("kinperf:")]


def without_rate(line):
    """perf gives the elapsed time a rate, as it would a count."""
    line = re.sub(r" +# +[\d.]+ [KMG]?/sec *$", "", line)
    line = re.sub(r"[\d.]+([,;])[KMG]?/sec$", r"\1", line)
    return re.sub(r'"[KMG]?/sec"', '""', line)


@needs_perf
class LikePerf(StatTest):
    def both(self, *options, perf_only=(), steps=("touch", 100)):
        arguments = [*options, "-e", EVENTS, "--", SPEND, *steps]
        theirs = self.command("perf", "stat", *perf_only, *arguments).stderr
        lines = [without_rate(line) if "duration_time" in line else line
                 for line in theirs.split("\n")]
        return self.kinperf("stat", *arguments).stderr, "\n".join(lines)

    def test_csv_by_cpu_in_intervals(self):
        ours, theirs = self.both("-x;", "-A", "-I", 100000, perf_only=["-a"])
        self.assertEqual(ours.splitlines()[-1].index(";"), theirs.splitlines()[-1].index(";"))
        # A CPU that ran no member has no rate, so only CPUs that did are compared whole.
        self.assertLessEqual({line for line in shape(ours) if not line.endswith(";;")},
                             set(shape(theirs)))
        self.assertEqual([row[1:2] + row[3:5] for row in rows_of(ours, ";")],
                         [row[1:2] + row[3:5] for row in rows_of(theirs, ";")])

    def test_csv_of_repeats(self):
        ours, theirs = self.both("-x,", "-r", 2)
        self.assertEqual(shape(ours), shape(theirs))

    def test_json(self):
        ours, theirs = self.both("-j", "-r", 2)
        self.assertEqual(shape(ours), shape(theirs))

    def test_table(self):
        ours, theirs = ([line for line in text.splitlines() if not line.startswith("kinperf:")]
                        for text in self.both())
        common = len("\n".join(theirs).rstrip().splitlines())
        for our_line, their_line in zip(ours[:common], theirs[:common], strict=True):
            self.assertEqual([line.split() for line in shape(our_line.strip())],
                             [line.split() for line in shape(their_line.strip())])
            self.assertEqual(our_line.find("#"), their_line.find("#"))


class Figures(StatTest):
    def test_derived_figures_follow_from_the_counts(self):
        clock, faults, duration = rows_of(self.stat("-e", "task-clock", "-e", "faults,duration_time",
                                                    SPEND, "touch", 1000))
        self.assert_between(int(faults[0]), 1000, 1000 + START_UP)
        self.assertAlmostEqual(float(clock[5]), int(clock[3]) / int(duration[0]), delta=0.002)
        self.assertEqual(duration[5:], ["", ""])
        rate = float(faults[5]) * {"/sec": 1, "K/sec": 1e3, "M/sec": 1e6}[faults[6]]
        self.assert_near(rate, int(faults[0]) / float(clock[0]) * 1e3, 0.01)

    def test_user_and_system_time_add_up_to_the_work(self):
        counts = counts_of(self.stat("-e", "user_time,system_time,duration_time", SPEND, "burn", 100))
        self.assert_between(counts["user_time"] + counts["system_time"], 99e6,
                            counts["duration_time"] * 1.03)

    def test_births_and_peak(self):
        table = self.kinperf("stat", SPEND, "spread", 5).stderr
        self.assertRegex(table, r" 10 tasks born\n +2 most alive at once")
        self.assertRegex(self.kinperf("stat", "sh", "-c", "/bin/true; exit").stderr, " 1 task born\n")

    def test_a_missing_pmu_is_mentioned_only_to_those_who_ask_for_it(self):
        self.assertNotIn("kinperf:", self.stat(SPEND))
        self.assertEqual(self.stat("-d", SPEND).count("needs hardware counters"), 0 if HAS_PMU else 1)

    def test_repeats_give_the_mean_and_its_standard_error(self):
        (self.dir / "n").write_text("0\n")
        row, = rows_of(self.stat("-r", 3, "-e", "faults", "--pre", "read n <n; echo $((n+1000)) >n",
                                 "sh", "-c", f"read n <n; exec {SPEND} touch $n"))
        self.assert_between(int(row[0]), 2000, 2000 + 2 * START_UP)
        self.assertAlmostEqual(float(row[3][:-1]), 100 * 1000 / 3**0.5 / int(row[0]), delta=1)

    def test_repeats_stop_at_a_failed_run(self):
        text = self.stat("-r", 5, "--post", "echo >>runs", "sh", "-c", "! test -e runs", status=1)
        self.assertIn("stopped at run 2", text)
        self.assertEqual((self.dir / "runs").read_text(), "\n\n")

    def test_intervals_add_up_and_an_idle_one_is_zero(self):
        tool = self.start_ready("kinperf", "stat", "-j", "-I", 20, "-e", "faults",
                                SPEND, "touch", 500, "say", "ready", "hear", "-", "touch", 500)
        rows, coming = [], objects_from(tool.stderr)
        while not rows or rows[-1]["event-runtime"] or len(rows) < 2:
            rows.append(next(coming))
        self.assertEqual((rows[-1]["counter-value"], rows[-1]["pcnt-running"]), ("0.000000", 100))
        tool.stdin.close()
        rows += coming
        self.assert_between(sum(float(row["counter-value"]) for row in rows), 1000, 1000 + START_UP)
        times = [row["interval"] for row in rows]
        self.assertEqual(times, sorted(set(times)))

    @needs_two_cpus
    def test_each_cpu_has_its_own_faults(self):
        rows = rows_of(self.stat("--per-cpu", "-e", "faults", SPEND,
                                 "cpu", 0, "touch", 300, "cpu", 1, "touch", 900))
        self.assertEqual([row[0] for row in rows[:2]], ["CPU0", "CPU1"])
        self.assert_between(int(rows[0][1]), 300, 300 + START_UP)
        self.assert_between(int(rows[1][1]), 900, 900 + START_UP)

    def test_tracepoints_count_the_known_calls(self):
        counts = counts_of(self.stat("-e", "syscalls:sys_*_getppid", SPEND, "spread", 4))
        self.assertEqual(counts, {"syscalls:sys_enter_getppid": 800, "syscalls:sys_exit_getppid": 800})

    @unittest.skipIf(HAS_PMU, "this machine has the event")
    def test_a_missing_event_alone_still_runs_the_command(self):
        text = self.stat("-e", "cycles", SPEND, "exit", 3, status=3)
        self.assertIn("warning: 'cycles' is not supported", text)
        self.assertIn("\n<not supported>,,cycles,0,100.00,,\n", text)

    def test_lost_tasks_are_never_a_plain_number(self):
        self.set_limit("max_members", 1)
        text = self.stat("-e", "faults", SPEND, "spread", 1)
        self.assertEqual(counts_of(text), {"faults": "<not counted>"})
        self.assertRegex(text, "lost 2 tasks.*max_members")
        self.assertIn("(at least: ", self.kinperf("stat", SPEND, "spread", 1).stderr)


class Destinations(StatTest):
    def test_files_and_fds(self):
        for options in [], ["--append"]:
            self.assertEqual(self.stat("-o", "out", *options, "-e", "cs", SPEND), "")
        self.assertRegex((self.dir / "out").read_text(), r"\A(# started on .*\n\n\d+,,cs,.*\n){2}\Z")
        self.kinperf("stat", "-j", "-o", "out", "-e", "cs", SPEND)
        self.assertEqual(json.loads((self.dir / "out").read_text())["event"], "cs")
        result = self.kinperf("stat", "-x", r"\t", "--log-fd", 1, "-e", "cs:u", SPEND)
        self.assertEqual(result.stdout.split("\t")[2], "cs:u")
        self.assertIn("filter in 'cs:u' is ignored", result.stderr)

    def test_a_full_disk_is_an_error_that_loses_nothing(self):
        result = self.kinperf("stat", "-o", "/dev/full", SPEND, "say", "ran", status=125)
        self.assertIn("No space left on device", result.stderr)
        self.assertEqual(result.stdout, "")
        self.assert_refused(["stat", "-j", "-o", "/dev/full", "-e", "cs", SPEND],
                            "No space left on device", '"event" : "cs"')
        self.assert_refused(["stat", "-o", "none/out", SPEND], "'none/out'", "No such file")

    def test_names_stay_text(self):
        os.symlink(SPEND, self.dir / NASTY)
        os.symlink(SPEND, self.dir / "=1+1")
        table = self.kinperf("stat", "--tree", "--no-argv", "-e", "cs", f"./{NASTY}").stderr
        self.assertEqual(table.count(r'a,"b\x1b[31m\xff'), 2)
        row, = rows_of(self.stat("--per-comm", "-e", "cs", f"./{NASTY}"))
        self.assertEqual((row[0], len(row)), (r'a,"b\x1b[31m\xff', 8))
        line = self.kinperf("stat", "-j", "--per-comm", "-e", "cs", f"./{NASTY}").stderr
        self.assertEqual(json.loads(line)["thread"], 'a,"b\x1b[31m\\xff')
        self.assertEqual(rows_of(self.stat("--per-comm", "-e", "cs", "./=1+1"))[0][0], "'=1+1")
