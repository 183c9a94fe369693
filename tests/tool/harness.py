# SPDX-License-Identifier: GPL-2.0
"""What the tool's tests share: running kinperf as users do, workloads, and an outsider."""
import math
import os
import platform
import resource
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KINPERF_BUILD", ROOT / "build" / platform.machine()))
PRELOAD = BUILD / "lib/libkinperf-preload.so"
SCALE = os.environ.get("KINPERF_SCALE", "short")
DEVICE = "/dev/kinperf"
ORDINARY_ID = 4242
HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("*/events/cpu[-_]cycles"))
needs_pmu = unittest.skipUnless(HAS_PMU, "needs a PMU, as on the arm64 lane")
SERVERS = Path(os.environ.get("KINPERF_CACHE", "")) / "servers"
needs_servers = unittest.skipUnless(SERVERS.is_dir(), "needs nginx and Prometheus; on the host, "
                                    "run tests/vm/fetch servers")
CGROUPS = Path("/sys/fs/cgroup")
# Where sanitizer.c has reports written.
SANITIZER_REPORTS = Path("/run/lock")


def workload(name):
    """The program built from workloads/NAME.c."""
    return str(BUILD / "tool-tests" / name)


HAS_ICOUNT = subprocess.call(workload("icount")) == 0
needs_icount = unittest.skipUnless(HAS_ICOUNT, "needs --icount")
needs_two_cpus = unittest.skipIf(os.cpu_count() < 2, "needs two CPUs")
# Only a hang may reach this, however slow the host. Under --icount an idle clock can jump past any
# deadline, so there a hang is left to the guest's own timeout.
DEADLINE = None if HAS_ICOUNT else 180


def end_group(process):
    """Ends what start() began. Until it is waited for, its id cannot have been reused."""
    if process.returncode is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    for pipe in process.stdin, process.stdout, process.stderr:
        if pipe:
            pipe.close()


def is_sleeping(task):
    """Of a task's directory in /proc."""
    return b"State:\tS" in (task / "status").read_bytes()


def peak_memory_kib(pid):
    status = Path(f"/proc/{pid}/status").read_text(errors="replace")
    return int(status.split("VmHWM:")[1].split()[0])


class ToolTest(unittest.TestCase):
    """Each test has a directory of its own, self.dir, in which commands run."""

    def setUp(self):
        self.addCleanup(self.assert_no_sanitizer_report)
        self.dir = Path(tempfile.mkdtemp(prefix="kinperf-", dir="/dev/shm"))
        self.dir.chmod(0o777)
        self.addCleanup(shutil.rmtree, self.dir)

    def assert_no_sanitizer_report(self):
        text = ""
        for report in SANITIZER_REPORTS.glob("kinperf-report.*"):
            text += report.read_text(errors="replace")
            report.unlink()
        if text:
            self.fail(text)

    def start(self, *argv, **options):
        """Starts a process group that ends with the test. Options are Popen's."""
        defaults = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                        cwd=self.dir, start_new_session=True,
                        encoding="utf-8", errors="surrogateescape")
        words = [word if isinstance(word, bytes) else str(word) for word in argv]
        process = subprocess.Popen(words, **{**defaults, **options})
        self.addCleanup(end_group, process)
        return process

    def finish(self, process, status=0, input=None):
        """Waits for it and checks its status, unless that is None. Gives a CompletedProcess."""
        stdout, stderr = process.communicate(input, timeout=DEADLINE)
        if status is not None:
            self.assertEqual(process.returncode, status, f"{process.args}\n{stderr}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def start_ready(self, *argv, **options):
        process = self.start(*argv, **options)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def tell(self, process, line=""):
        """Sends the line, and waits for the answer "done"."""
        print(line, file=process.stdin, flush=True)
        self.assertEqual(process.stdout.readline(), "done\n")

    def command(self, *argv, status=0, input=None, **options):
        return self.finish(self.start(*argv, **options), status, input)

    def kinperf(self, *arguments, **options):
        return self.command("kinperf", *arguments, **options)

    def assert_refused(self, arguments, *phrases, **options):
        """kinperf gives up with 125 and a line that holds each phrase."""
        message = self.kinperf(*arguments, status=125, **options).stderr
        for phrase in "kinperf: ", *phrases:
            self.assertIn(phrase, message)

    def wait_until(self, condition, what):
        deadline = time.monotonic() + (DEADLINE or math.inf)
        while not (value := condition()):
            self.assertLess(time.monotonic(), deadline, f"gave up waiting for {what}")
            time.sleep(0.02)
        return value

    def stall(self, tool):
        tool.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, tool.pid, os.WSTOPPED)

    def wait_until_drained(self, tool):
        """It sleeps in poll() only while each of its rings is less than a quarter full."""
        task = Path(f"/proc/{tool.pid}")
        # A task that has been woken keeps its stack until it gets a CPU.
        self.wait_until(lambda: "poll" in (task / "stack").read_text() and is_sleeping(task),
                        "the tool to catch up")

    def start_outsider(self):
        """A process that faults, switches and calls getppid() until the test ends."""
        return self.start_ready(workload("outsider"))

    def keep_clock_from_jumping(self):
        """Under --icount, fills idle time until the test or the process that this gives is ended.

        An idle clock jumps while the host fetches a file, which uses up the tool's patience.
        """
        if not HAS_ICOUNT:
            return None
        filler = self.start_ready("sh", "-c", "echo ready; while :; do :; done")
        os.sched_setscheduler(filler.pid, os.SCHED_IDLE, os.sched_param(0))
        # Where sessions are scheduled as groups, a policy ranks a task only within its own.
        if (group := Path(f"/proc/{filler.pid}/autogroup")).exists():
            group.write_text("19")
        return filler

    def new_cgroup(self, name=None, parent=CGROUPS):
        """Call it before starting what goes in there."""
        cgroup = parent / (name or self.dir.name)
        cgroup.mkdir()
        self.addCleanup(cgroup.rmdir)
        self.addCleanup(self.wait_until_empty, cgroup)
        return cgroup

    def start_inside(self, cgroup, *argv):
        return self.start("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup, *argv)

    def wait_until_empty(self, cgroup):
        self.wait_until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text(),
                        "the cgroup to empty")

    def ordinary_user(self):
        """Options for start() that run it as a user who has only the device's group."""
        before = os.stat(DEVICE)
        self.addCleanup(os.chmod, DEVICE, before.st_mode)
        self.addCleanup(os.chown, DEVICE, -1, before.st_gid)
        os.chown(DEVICE, -1, ORDINARY_ID)
        os.chmod(DEVICE, 0o660)
        self.install(shutil.which("kinperf"))
        self.install(PRELOAD)
        return dict(user=ORDINARY_ID, group=ORDINARY_ID, extra_groups=[],
                    env={**os.environ, "PATH": f"{self.dir}:/usr/bin:/bin"})

    def allow_locked_memory(self, size):
        """For what the test starts from now on, whoever it runs as."""
        self.addCleanup(resource.setrlimit, resource.RLIMIT_MEMLOCK,
                        resource.getrlimit(resource.RLIMIT_MEMLOCK))
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (size, size))

    def install(self, program):
        """Copies it to self.dir: the checkout may be closed to an ordinary user."""
        return shutil.copy(program, self.dir)

    def set_limit(self, name, value):
        """Sets a parameter of the module until the test ends."""
        self.set_file(Path("/sys/module/kinperf/parameters", name), value)

    def set_sysctl(self, name, value):
        """Sets kernel.NAME until the test ends."""
        self.set_file(Path("/proc/sys/kernel", name), value)

    def set_file(self, setting, value):
        self.addCleanup(setting.write_text, setting.read_text())
        setting.write_text(str(value))

    def randomize_addresses(self):
        """Most guests boot without, because an emulator translates code anew at each address."""
        self.set_sysctl("randomize_va_space", 2)

    def hide_module_files(self):
        """perf record would look at each of the kernel's modules on the host."""
        self.command("mount", "-t", "tmpfs", "none", "/lib/modules")
        self.addCleanup(self.command, "umount", "/lib/modules")
