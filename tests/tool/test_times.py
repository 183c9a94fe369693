# SPDX-License-Identifier: GPL-2.0
"""CPU time, against other accounts of it.

Two accounts do not start and end at quite the same places, and a busy host or another emulated CPU
can run for any time in between. So these tests need `tests/vm/run --icount --cpus 1`.
"""
import http.client
import os
import shutil
import signal
import socket
import unittest
from collections import Counter
from pathlib import Path

from breakdowns import name, parse, sums
from cgroups import JOBS, let_perf_find_cgroups, usage_ms
from counting import SPEND, StatTest, counts_of, needs_perf
from exporters import ExportTest
from harness import DEADLINE, HAS_ICOUNT, SERVERS, needs_servers, workload
from recordings import ROOMY_RINGS, RecordingTest

# What a process does after the exit probe, such as closing its files, is only in its rusage.
EXIT_TAIL_MS = 0.25
NGINX = SERVERS / "nginx"
NGINX_CONFIG = """
daemon off; worker_processes 2; pid {0}/pid; error_log {0}/log;
events {{}}
http {{
    access_log off; client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0};
    uwsgi_temp_path {0}; scgi_temp_path {0};
    server {{ listen 127.0.0.1:{1}; return 200 "$pid"; }}
}}
"""


def setUpModule():
    if os.cpu_count() > 1 or not HAS_ICOUNT:
        raise unittest.SkipTest("needs --icount and one CPU")


class TimesTest(StatTest):
    def assert_between(self, value, low, high):
        print(f"# {value:g}, expected {low:g} to {high:g}")
        super().assert_between(value, low, high)


class Shares(RecordingTest):
    def test_three_to_one_on_the_clock(self):
        self.start_outsider()
        self.keep_clock_from_jumping()
        result = self.record(*ROOMY_RINGS, "-F", 25_000, workload("split"), 40_000_000)
        self.assert_saw_mappings(result.stderr)
        rows = self.report_rows()
        three, one = rows["three_parts"], rows["one_part"]
        print(f"# {three} and {one}")
        self.assertGreater(three.share + one.share, 98, rows)
        self.assertAlmostEqual(100 * three.samples / (three.samples + one.samples), 75, delta=1)
        self.assertAlmostEqual(100 * three.share / (three.share + one.share), 75, delta=1)


class Command(TimesTest):
    @needs_perf
    def test_counts_between_perf_and_getrusage(self):
        work = self.start_ready(SPEND, "say", "ready", "hear", "-", "spread", 15, "burn", 100)
        tools = [self.start_measuring("-e", "task-clock,faults", "-p", work.pid, tool=tool)
                 for tool in ("kinperf", "perf")]
        work.stdin.close()
        _, work.returncode, usage = os.wait4(work.pid, 0)
        ours, theirs = (counts_of(self.finish(tool).stderr) for tool in tools)
        used = (usage.ru_utime + usage.ru_stime) * 1000
        self.assertGreater(theirs["faults"], 3000)
        self.assert_near(ours["faults"], theirs["faults"], 0.01)
        self.assert_between(ours["task-clock"], theirs["task-clock"] * 0.99, used * 1.01)


class Cgroup(TimesTest, ExportTest):
    @needs_perf
    def test_a_thousand_jobs_of_a_millisecond_agree_with_perf_and_the_cgroup(self):
        count, faults = 1000, 20
        cgroup = self.new_cgroup()
        let_perf_find_cgroups()
        self.start_export(f"jobs=cgroup:{cgroup}", events="task-clock,faults")
        tools = [self.start_measuring("-a", "-e", "task-clock,faults", "-G",
                                      f"{cgroup.name},{cgroup.name}" if tool == "perf" else cgroup,
                                      tool=tool) for tool in ("kinperf", "perf")]
        self.command(JOBS, cgroup, count, faults, 1000)
        ours, theirs = (counts_of(self.finish(tool).stderr) for tool in tools)
        samples = self.scrape()
        self.assertGreaterEqual(theirs["faults"], count * faults)
        self.assertEqual(ours["faults"], theirs["faults"])
        self.assertEqual(samples["events_total", "jobs", "faults"], theirs["faults"])
        oracles = sorted([theirs["task-clock"], usage_ms(cgroup)])
        for time in ours["task-clock"], samples["clock_seconds_total", "jobs", "task-clock"] * 1000:
            self.assert_between(time, oracles[0] * 0.995, oracles[1] * 1.005)


@needs_servers
class Server(TimesTest):
    def setUp(self):
        super().setUp()
        self.cgroup = self.new_cgroup()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (self.dir / "conf").write_text(NGINX_CONFIG.format(self.dir, self.port))
        self.nginx = self.start_inside(self.cgroup, NGINX, "-e", "stderr", "-c", self.dir / "conf")
        self.wait_until(self.fetch, "nginx")
        self.wait_until(lambda: len(self.processes()) == 3, "both workers")

    def processes(self):
        return set(map(int, (self.cgroup / "cgroup.procs").read_text().split()))

    def fetch(self):
        """The pid of the worker that answered, or None."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE)
        try:
            connection.request("GET", "/")
            return int(connection.getresponse().read())
        except ConnectionError:
            return None
        finally:
            connection.close()

    def serve_through_a_reload(self):
        old_workers = self.processes() - {self.nginx.pid}
        self.assertNotIn(None, [self.fetch() for _ in range(40)])
        self.nginx.send_signal(signal.SIGHUP)
        self.wait_until(lambda: self.fetch() not in {None, *old_workers}, "new workers")
        self.assertNotIn(None, [self.fetch() for _ in range(40)])
        self.wait_until(lambda: not any(Path(f"/proc/{pid}").exists() for pid in old_workers),
                        "the old workers' end")

    @needs_perf
    def test_nginx_through_a_reload_counts_between_perf_and_its_cgroup(self):
        # nginx may run at any moment, so each account starts and ends within the one before.
        before = usage_ms(self.cgroup)
        tool = self.start_measuring("-e", "task-clock,faults", "-p", self.nginx.pid)
        perf = self.start_measuring("-e", "task-clock,faults",
                                    "-p", ",".join(map(str, self.processes())), tool="perf")
        self.serve_through_a_reload()
        theirs, counts = (counts_of(self.finish(each).stderr) for each in (perf, tool))
        time = usage_ms(self.cgroup) - before
        # The scheduler charges a task from when it is woken, if it then preempts its waker.
        self.assert_between(counts["task-clock"], theirs["task-clock"] * 0.99, time * 1.01)
        self.assert_near(counts["faults"], theirs["faults"], 0.01)


class Programs(TimesTest):
    @needs_perf
    def test_a_script_keeps_its_time_when_it_execs(self):
        script, program = "i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done", [SPEND, "loop", 10 ** 7]
        text = self.kinperf("stat", "-j", "--per-comm", "-e", "task-clock",
                            "sh", "-c", script + '; exec "$@"', "-", *program).stderr
        ours = sums(parse(text), "task-clock")
        for row, alone in ("sh", ["sh", "-c", script]), ("spend", program):
            theirs = counts_of(self.command("perf", "stat", "-x,", "-e", "task-clock", *alone).stderr)
            self.assert_near(ours[row], theirs["task-clock"], 0.03)


@unittest.skipUnless(shutil.which("gcc"), "needs package gcc")
class Build(TimesTest):
    def test_each_program_agrees_with_its_rusage(self):
        sources = [f"{index}.c" for index in range(4)]
        for source in sources:
            (self.dir / source).write_text(f"int f{source[:-2]}(int x) {{ return x * x; }}\n")
        build = self.kinperf("stat", "-j", "--per-process", "-e", "faults,task-clock", "--",
                             "gcc", "-wrapper", workload("account"), "-O2", "-c", *sources)
        faults, milliseconds = Counter(), Counter()
        for program, program_faults, microseconds in map(str.split, build.stdout.splitlines()):
            faults[program] += int(program_faults)
            milliseconds[program] += int(microseconds) / 1000
        counts = Counter()
        for row in parse(build.stderr):
            counts[name(row), row["event"]] += float(row["counter-value"])
        for program in "cc1", "as":
            # rusage also has the pages that exec fills without a fault.
            self.assertAlmostEqual(counts[program, "faults"], faults[program],
                                   delta=faults[program] * 0.01 + 3 * len(sources))
            self.assert_between(counts[program, "task-clock"],
                                milliseconds[program] * 0.99 - EXIT_TAIL_MS * len(sources),
                                milliseconds[program] * 1.01)
