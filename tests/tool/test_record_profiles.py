# SPDX-License-Identifier: GPL-2.0
"""What perf finds in a recording: symbols and stacks."""
import collections
import os
import pathlib
import re
import resource
import signal

from harness import workload
from recordings import (EVERY_FAULT, HOSTILE_NAME, PLACES, ROOMY_RINGS,
                        RecordingTest)


class Symbols(RecordingTest):
    def test_in_program_libraries_thread_and_brief_child(self):
        outsider = self.start_outsider()
        result = self.record(*EVERY_FAULT, workload("places"), 20)
        self.assert_saw_mappings(result.stderr)
        rows = self.samples("pid,ip,sym")
        self.assert_places(collections.Counter(row[2] for row in rows), 20)
        self.assertNotIn(str(outsider.pid), {row[0] for row in rows})
        self.assertEqual(self.closing_line(result.stderr), (len(rows), 0))

    def test_of_a_process_that_lives_on(self):
        """The one way that works without MMAP records too."""
        tool = self.start_ready("kinperf", "record", *EVERY_FAULT, workload("places"), 100, "wait")
        self.tell(tool)
        self.wait_until(lambda: (self.dir / "perf.data").stat().st_size > 500 * 64
                        and self.symbols()["in_opened_library"] >= 100, "the samples")
        self.finish(tool)
        self.assert_places(self.symbols(), 100, PLACES)

    def test_disarmed_kprobes_cost_no_names_in_silence(self):
        switch = pathlib.Path("/sys/kernel/debug/kprobes/enabled")
        if not switch.exists():
            self.skipTest("needs kprobes")
        self.addCleanup(switch.write_text, "1")
        switch.write_text("0")
        stderr = self.record(*EVERY_FAULT, workload("places"), 100).stderr
        symbols = self.command("perf", "script", "-f", "-F", "ip,sym", "-i", "perf.data").stdout
        self.assertEqual("hid some new mappings" in stderr, "in_child" not in symbols, stderr)
        self.assertRegex(self.kinperf("doctor").stdout, "mappings +kprobes are disarmed")

    def test_in_the_kernel_with_chains(self):
        # Reading into fresh pages makes the kernel take the faults.
        self.record("-g", "-e", "page-faults:k", "-c", 1,
                    "dd", "if=/dev/zero", "of=/dev/null", "bs=400k", "count=1")
        stacks = self.stacks()
        self.assertGreaterEqual(sum("vfs_read" in stack for stack in stacks), 99, stacks[-3:])
        kernel = self.command("perf", "buildid-list", "-k").stdout.strip()
        self.assertIn(f"{kernel} [kernel.kallsyms]\n", self.perf("buildid-list"))

    def test_of_an_adopted_tree(self):
        target = self.start_ready(workload("places"), 50, "wait")
        tool = self.start_measuring("record", *EVERY_FAULT, "-p", target.pid)
        self.tell(target)
        tool.send_signal(signal.SIGINT)
        self.finish(tool)
        rows = self.samples("comm,ip,sym")
        self.assert_places(collections.Counter(row[2] for row in rows), 50)
        self.assertEqual({row[0] for row in rows}, {"places"})
        self.finish(target)

    def test_of_one_thread(self):
        target = self.start_ready(workload("places"), 50, "wait")
        tool = self.start_measuring("record", *EVERY_FAULT, "-t", target.pid)
        self.finish(target, input="\n")
        self.finish(tool)
        symbols = self.symbols()
        self.assert_places(symbols, 50, ["in_program", "in_opened_library"])
        self.assertEqual(symbols["in_thread"] + symbols["in_child"], 0)

    def test_of_processes_that_move_into_a_cgroup_or_are_born_there(self):
        cgroup = self.new_cgroup()
        outsider = self.start_outsider()
        tool = self.start_measuring("record", *EVERY_FAULT, "-G", cgroup.name, "cat")
        moved = self.start_ready(workload("places"), 50, "wait")
        (cgroup / "cgroup.procs").write_text(str(moved.pid))
        born = self.start(workload("born_inside"), cgroup, 50)
        for name in b"/libopened", b"/born_inside":
            self.wait_until(lambda: name in (self.dir / "perf.data").read_bytes(), "the mappings")
        self.finish(moved, input="\n")
        self.finish(born)
        self.assertNotIn("ended before", self.finish(tool).stderr)
        rows = self.samples("comm,pid,ip,sym")
        self.assert_places(collections.Counter(row[3] for row in rows), 50,
                           {*PLACES, "in_newborn"} - {"in_child"})
        self.assertEqual({row[0] for row in rows}, {"places", "born_inside"})
        self.assertNotIn(str(outsider.pid), {row[1] for row in rows})

    def test_in_a_pid_namespace(self):
        result = self.command("unshare", "--pid", "--fork", "--mount-proc",
                              "kinperf", "record", *EVERY_FAULT,
                              "sh", "-c", f"echo $$; exec {workload('places')} 20")
        self.assert_saw_mappings(result.stderr)
        pid = int(result.stdout)
        ids = {row[2]: row[0] for row in self.samples("pid,tid,ip,sym")}
        self.assertEqual(ids["in_program"], f"{pid}/{pid}")
        # The tool's own processes take a few of the namespace's ids.
        later = range(pid + 1, pid + 10)
        self.assertIn(ids["in_child"], [f"{child}/{child}" for child in later])
        self.assertIn(ids["in_thread"], [f"{pid}/{thread}" for thread in later])

    def test_a_thousand_threads_with_32_fds(self):
        result = self.record(
            *EVERY_FAULT, "-m", "1M", workload("crowd"), 1000,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
        self.assert_saw_mappings(result.stderr)
        threads = {row[0] for row in self.samples("tid,ip,sym") if row[2] == "in_crowd"}
        self.assertEqual(len(threads), 1000)

    def test_events_and_names_keep_their_text(self):
        self.record("-e", "page-faults:u,minor-faults:u", "-c", 1, workload("lives"), HOSTILE_NAME,
                    status=7)
        text = self.perf("script", "-F", "comm,event").encode(errors="surrogateescape")
        for event in b"page-faults:u", b"minor-faults:u":
            found = re.findall(re.escape(HOSTILE_NAME) + b" +" + event, text)
            # Its ten pages, and as many of its own as the layout of its memory makes.
            self.assertGreaterEqual(len(found), 10, event)


class Stacks(RecordingTest):
    def setUp(self):
        super().setUp()
        self.keep_clock_from_jumping()

    def assert_whole_stacks(self, stderr):
        self.assert_saw_mappings(stderr)
        self.assertEqual(self.closing_line(stderr)[1], 0, stderr)
        stacks = [stack for stack in self.stacks() if stack[0] == "compare"]
        self.assertGreaterEqual(len(stacks), 7 * 4)
        for stack in stacks:
            self.assertRegex(" ".join(stack), r"^compare .*qsort\S* inner outer main .*_start$")

    def test_dwarf_through_qsort(self):
        result = self.record(*EVERY_FAULT, "--call-graph", "dwarf", workload("sorter"), "stall")
        self.assert_whole_stacks(result.stderr)

    def test_dwarf_for_an_ordinary_user(self):
        """The default rings hold a burst of the largest samples while nobody reads them."""
        self.allow_locked_memory((32 << 20) * os.cpu_count())
        result = self.record("-e", "page-faults", "-c", 1, "--call-graph", " DWARF,65528",
                             self.install(workload("sorter")), "stall", **self.ordinary_user())
        self.assertIn("added :u", result.stderr)
        self.assert_whole_stacks(result.stderr)
        self.assertNotIn(b"kernel.kallsyms", (self.dir / "perf.data").read_bytes())

    def test_dwarf_in_an_adopted_process(self):
        target = self.start_ready(workload("places"), 10, "wait")
        tool = self.start_measuring("record", *EVERY_FAULT, "--call-graph=dwarf", "-p", target.pid)
        self.finish(target, input="\n")
        self.finish(tool)
        callers = [stack[1:2] for stack in self.stacks() if stack[0] == "in_opened_library"]
        self.assertGreaterEqual(callers.count(["main"]), 10)

    def test_frame_pointers(self):
        result = self.record(*ROOMY_RINGS, "-g", "-e", "cpu-clock:u", workload("split"), 10_000_000)
        self.assert_saw_mappings(result.stderr)
        callers = [stack[1] for stack in self.stacks() if stack[0] == "three_parts"]
        self.assertGreater(callers.count("work"), 0.9 * len(callers))
