# SPDX-License-Identifier: GPL-2.0
"""Tests that direct workloads/actor.c, whose getppid() calls give counts that are known exactly."""
import subprocess

from harness import ToolTest, workload

ACTOR = workload("actor")
CALLS = "syscalls:sys_enter_getppid"
HOSTILE_NAMES = [b"\x1b[2J\x1b]0;x\x07", b'a,"b"=c\\', b"two\nlines", b"bad\xff\xfe", b"%s%n) 1"]


class ActorTest(ToolTest):
    @classmethod
    def setUpClass(cls):
        """Keeps the tracepoint's counter open: switching it on and off is slow in a guest."""
        holder = subprocess.Popen(["kinperf", "stat", "-o", "/dev/null", "-e", CALLS, "--", ACTOR],
                                  stdin=subprocess.PIPE)
        cls.addClassCleanup(holder.communicate)

    def start_actor(self, script="", *words, **options):
        """Returns once it has acted out the script and the words, and waits for more."""
        actor = self.start(ACTOR, *script.split(), *words, **options)
        self.tell(actor, "")
        return actor
