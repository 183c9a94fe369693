# SPDX-License-Identifier: GPL-2.0
"""stat as a regression gate: --warmup, -r by name, and --summary."""
import statistics

from breakdowns import parse
from consuming import BASE_SIZE, CONSUME, MIB, ConsumeTest

# Each run takes the next step of a plan as its script.
NEXT = "--pre", "read n <n; echo $((n + 1)) >n"
SCRIPT = "sh", "-c", "read n <n; . ./step$n; exit"


class Gate(ConsumeTest):
    def run_plan(self, plan, *options, status=0):
        """The lines of -j, and its summary."""
        (self.dir / "n").write_text("0\n")
        for number, step in enumerate(plan, 1):
            (self.dir / f"step{number}").write_text(step)
        *lines, summary = parse(self.kinperf("stat", "-j", "--summary", *NEXT, *options, *SCRIPT,
                                             status=status).stderr)
        self.assertEqual(summary["status"], status)
        return lines, summary

    def test_the_summary_has_each_run_but_those_for_warming_up(self):
        sizes = 1, 700, 100, 900, 200
        plan = [f"./consume write {size}" + "; ./consume" * (size == 900) for size in sizes]
        (mean, _), summary = self.run_plan(plan, "--warmup", 1, "-r", 4, "-e",
                                           "write-bytes,duration_time")
        runs = summary["runs"]
        self.assertEqual(float(mean["counter-value"]), 475)
        self.assertEqual([(run["values"]["write-bytes"], run["births"]) for run in runs],
                         [(700, 1), (100, 1), (900, 2), (200, 1)])
        self.assertEqual([(summary[key]["values"]["write-bytes"], summary[key]["births"])
                          for key in ("median", "minimum")], [(450, 1), (100, 1)])
        elapsed = [run["values"]["duration_time"] / 1e6 for run in runs]
        self.assertAlmostEqual(summary["median"]["elapsed"], statistics.median(elapsed), 5)
        self.assertAlmostEqual(summary["minimum"]["elapsed"], min(elapsed), 5)
        self.assertEqual(summary["units"], {"write-bytes": "bytes", "duration_time": "ns"})
        self.assertEqual([summary[key] for key in ("exit-status", "signal", "limit")], [0, None, None])

    def test_rows_are_averaged_by_name_and_by_command(self):
        (self.dir / "rare").symlink_to(CONSUME)
        plan = ["./consume write 100", "./rare grab 16 write 600; ./consume write 400",
                "./consume write 100"]
        options = "-r", 3, "-e", "write-bytes,peak-rss"
        lines, summary = self.run_plan(plan, *options, "--per-comm")
        rows = {(line["thread"], line["event"]): line for line in lines}
        for name, values in ("consume", (100, 400, 100)), ("rare", (0, 600, 0)):
            row = rows[name, "write-bytes"]
            self.assertEqual(float(row["counter-value"]), statistics.mean(values))
            self.assertAlmostEqual(row["variance"], 100 * statistics.stdev(values) / 3**0.5 / 200, 1)
            self.assertEqual(summary["median"]["rows"][name]["write-bytes"], statistics.median(values))
        self.assertEqual(rows["rare", "peak-rss"]["in-runs"], 1)
        for peak in (float(rows["rare", "peak-rss"]["counter-value"]),
                     summary["minimum"]["rows"]["rare"]["peak-rss"]):
            self.assert_between(peak, 16 * MIB, 16 * MIB + BASE_SIZE)

        lines, _ = self.run_plan(plan, "-r", 3, "-e", "write-bytes", "--per-command", "--top", 2)
        self.assertEqual([(line["thread"], round(float(line["counter-value"]))) for line in lines],
                         [("(all)", 400), ("./rare grab 16 write 600", 200),
                          ("./consume write 400", 133)])

    def test_a_run_that_passes_a_limit_is_listed_but_spoils_no_median(self):
        plan = ["./consume write 10", "./consume write 5000 nap 999999", "true"]
        _, summary = self.run_plan(plan, "-r", 3, "-n", "--limit", "write-bytes=1K", status=124)
        self.assertEqual([(run["values"]["write-bytes"], run["complete"], run["limit"])
                          for run in summary["runs"]],
                         [(10, True, None), (5000, False, "write-bytes=1K")])
        self.assertEqual(summary["median"]["values"], {"write-bytes": 10})
        self.assertEqual([summary[key] for key in ("exit-status", "signal", "limit")],
                         [None, "SIGKILL", "write-bytes=1K"])

    def test_a_failed_warm_up_measures_nothing(self):
        lines, summary = self.run_plan(["exit 3", "true"], "--warmup", 1, status=3)
        self.assertEqual((lines, summary["runs"], summary["median"], summary["exit-status"]),
                         ([], [], None, 3))

    def test_the_count_of_intervals_ends_a_warm_up_too(self):
        lines, summary = self.run_plan(["exec sleep 999"] * 2, "--warmup", 1, "-I", 20,
                                       "--interval-count", 2, "-e", "cs")
        self.assertEqual((len(lines), len(summary["runs"])), (2, 1))

    def test_a_first_pre_that_fails_leaves_its_summary_and_no_older_result(self):
        options = "stat", "-j", "--summary", "-o", "out", "-e", "cs"
        self.kinperf(*options, "true")
        self.assert_refused([*options, "--pre", "false", "true"], "--pre")
        summary, = parse((self.dir / "out").read_text())
        self.assertEqual((summary["status"], summary["runs"], summary["median"]), (125, [], None))

    def test_a_count_that_lacks_tasks_is_null(self):
        self.set_limit("max_members", 1)
        _, summary = self.run_plan(["./consume"], "-e", "faults")
        self.assertEqual(summary["median"]["values"], {"faults": None})

    def test_refusals(self):
        for arguments, phrase in (("--summary", "add -j"), ("-r 2 --tree", "--per-command"),
                                  ("--top 3", "add one"), ("--per-command --no-argv", "--per-comm"),
                                  ("--tree --sort user_time", "each row"),
                                  ("--tree --sort sleep-tim", "sleep-time")):
            self.assert_refused(["stat", *arguments.split(), "touch", "ran"], phrase)
        self.assertFalse((self.dir / "ran").exists())
