# SPDX-License-Identifier: GPL-2.0
"""Budgets, timeouts and signals while nobody reads the output."""
import fcntl
import os
import re
import signal
import socket
import termios
from pathlib import Path

from counting import SPEND, rows_of
from harness import DEADLINE
from recordings import EVERY_FAULT, RecordingTest

IDLE = SPEND, "say", "ready", "hear", "-"


class Stalled(RecordingTest):
    """self.full is a FIFO with no room left, until resume() reads it."""

    def setUp(self):
        super().setUp()
        os.mkfifo(self.dir / "fifo")
        self.reader = open(os.open(self.dir / "fifo", os.O_RDONLY | os.O_NONBLOCK))
        self.addCleanup(self.reader.close)
        os.set_blocking(self.reader.fileno(), True)
        self.full = open(self.dir / "fifo", "wb", buffering=0)
        self.addCleanup(self.full.close)
        self.full.write(b"\n" * fcntl.fcntl(self.full, fcntl.F_SETPIPE_SZ, 4096))

    def start_stalled(self, *arguments):
        return self.start_ready("kinperf", *arguments, stderr=self.full)

    def wait_for_command_to_end(self, tool):
        """Only kinperf can end it, since these commands wait for input that does not come."""
        children = Path(f"/proc/{tool.pid}/task/{tool.pid}/children")
        self.wait_until(lambda: not children.read_text(), "the command's end")

    def wait_for_stall(self, tool, function):
        self.wait_until(lambda: function in Path(f"/proc/{tool.pid}/stack").read_text(),
                        "the tool to stall")

    def resume(self, tool, status):
        self.assertIsNone(tool.poll())
        self.assertTrue(os.get_blocking(self.full.fileno()))
        self.full.close()
        text = self.reader.read().lstrip("\n")
        self.finish(tool, status)
        return text

    def test_a_budget_kills_and_no_count_or_message_is_lost(self):
        tool = self.start_stalled("stat", "-x,", "-I", 10, "-e", "cs:u", "--limit", "faults=2k",
                                  *IDLE, "touch", 3000, "hear", "-")
        print(file=tool.stdin, flush=True)
        self.wait_for_command_to_end(tool)
        text = self.resume(tool, 124)
        self.assertRegex(text, r"(?s)\Akinperf: note: the filter.*faults=2k was passed")
        self.assertGreater(sum(int(row[1]) for row in rows_of(text) if row[3] == "faults"), 2000)

    def test_intervals_pass_while_a_file_takes_nothing(self):
        tool = self.start("kinperf", "stat", "-j", "-e", "cs", "-I", 100, "--interval-count", 5,
                          "-o", "fifo", *IDLE)
        self.wait_for_stall(tool, "pipe_write")
        self.wait_for_command_to_end(tool)
        self.assertRegex(self.resume(tool, 0), r'\A(.*"event" : "cs".*\n){2}\Z')

    def test_trace_keeps_its_timeout_and_then_prints_all(self):
        tool = self.start("kinperf", "trace", "--timeout", 300, *IDLE, stderr=self.full)
        self.wait_for_stall(tool, "pipe_write")
        self.wait_for_command_to_end(tool)
        self.assertRegex(self.resume(tool, 0), r"name\n.* exec .*\n.* exit .* killed by SIGTERM")

    def test_a_signal_ends_the_command_and_then_a_trace_that_nobody_reads(self):
        tool = self.start_ready("kinperf", "trace", "--log-fd", self.full.fileno(), *IDLE,
                                pass_fds=[self.full.fileno()])
        self.wait_for_stall(tool, "pipe_write")
        tool.terminate()
        self.assertEqual(tool.wait(DEADLINE), -signal.SIGTERM)
        # The command would hold this open.
        self.assertEqual(tool.stdout.read(), "")
        self.assertIn("nothing reads the output", tool.stderr.read())

    def test_a_recording_is_completed_behind_its_messages(self):
        os.mkfifo(self.dir / "ctl")
        tool = self.start_stalled("record", *EVERY_FAULT, "-m", 127, "--control", "fifo:ctl",
                                  SPEND, "touch", 500, *IDLE[1:])
        (self.dir / "ctl").write_text("dance\n")
        tool.terminate()
        self.assertEqual(tool.wait(DEADLINE), -signal.SIGTERM)
        self.assertGreaterEqual(len(self.samples("ip")), 500)

    def test_messages_past_the_bound_are_counted(self):
        os.mkfifo(self.dir / "ctl")
        tool = self.start_stalled("stat", "-q", "--control", "fifo:ctl", *IDLE)
        # Each gets a warning of some 320 bytes.
        sent = 900
        (self.dir / "ctl").write_bytes((b"\x01" * 63 + b"\n") * sent + b"stop\n")
        self.wait_for_command_to_end(tool)
        text = self.resume(tool, 0)
        left_out = int(re.search(r"left out (\d+) messages", text)[1])
        self.assertEqual(text.count("--control ignored") + left_out, sent)

    def test_top_after_ctrl_s(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        modes = termios.tcgetattr(terminal)
        tool = self.start("kinperf", "top", "-I", 100, "sh", "-c", ">ran; exec sleep 1000",
                          stdin=terminal, stdout=terminal, env={**os.environ, "TERM": "vt100"})
        self.wait_until((self.dir / "ran").exists, "the command")
        termios.tcflow(terminal, termios.TCOOFF)
        self.wait_for_stall(tool, "wait_woken")
        tool.terminate()
        self.wait_for_command_to_end(tool)
        self.assertEqual(tool.wait(DEADLINE), -signal.SIGTERM)
        self.assertEqual(termios.tcgetattr(terminal), modes)

    def test_the_exporter_serves_and_ends(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = probe.getsockname()
        tool = self.start("kinperf", "export", "-e", "cs:u", "--listen", address[1],
                          "--watch", f"test=pid:{self.start_outsider().pid}", stderr=self.full)

        def scrape():
            with socket.socket() as client:
                if client.connect_ex(address):
                    return None
                client.settimeout(DEADLINE)
                client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
                return client.makefile().read()

        self.assertIn('kinperf_target_up{target="test"} 1', self.wait_until(scrape, "a scrape"))
        tool.terminate()
        self.assertEqual(tool.wait(DEADLINE), -signal.SIGTERM)
