# SPDX-License-Identifier: GPL-2.0
"""doctor names each fault and its fix, and the other subcommands say the same."""
import os
import resource
import shutil
import unittest
from pathlib import Path

from core_pmu import CorePmuTest
from harness import DEVICE, HAS_PMU, ORDINARY_ID, ToolTest, needs_pmu, workload

RELEASE = os.uname().release
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
# Its features are those from before sharing.
OLD_MODULE = {**os.environ, "LD_PRELOAD": workload("other_module"), "OTHER_FEATURES": "63"}
OTHERS = [["stat", "true"], ["record", "true"], ["trace", "true"], ["list"],
          ["export", "--watch", "init=pid:1"]]


def lines_of(output):
    """Maps each subject to its verdict and text."""
    rows = (line.split(None, 2) for line in output.splitlines())
    return {subject: (verdict, text) for verdict, subject, text in rows}


class DoctorTest(ToolTest):
    # Words that go before kinperf's own.
    wrapper = ()

    def doctor(self, status=0, **options):
        return lines_of(self.command(*self.wrapper, "kinperf", "doctor", status=status,
                                     **options).stdout)

    def assert_warns(self, subject, pattern, **options):
        verdict, text = self.doctor(**options)[subject]
        self.assertEqual(verdict, "warn")
        self.assertRegex(text, pattern)

    def assert_fails(self, subject, pattern, others=(), **options):
        verdict, text = self.doctor(status=1, **options)[subject]
        self.assertEqual(verdict, "FAIL")
        self.assertRegex(text, pattern)
        for arguments in others:
            result = self.command(*self.wrapper, "kinperf", *arguments, status=125, **options)
            self.assertEqual(result.stderr, f"kinperf: {text}\n", arguments)


class Loaded(DoctorTest):
    def test_a_sound_machine(self):
        lines = self.doctor()
        for subject in "module", "device", "counting", "backend", "memory":
            self.assertEqual(lines[subject][0], "ok")
        self.assertIn("any task", lines["device"][1])
        self.assertIn("your own tasks", self.doctor(**self.ordinary_user())["device"][1])

    @unittest.skipIf(HAS_PMU, "needs a machine without a PMU")
    def test_no_pmu(self):
        self.assert_warns("hardware", "no PMU.*virtual machine")

    def test_arguments_are_refused(self):
        self.assert_refused(["doctor", "now"], "leave out 'now'")

    def test_another_release_and_another_abi(self):
        env = {**os.environ, "LD_PRELOAD": workload("other_module")}
        self.assert_warns("module", "release 99.0 is loaded.*rmmod", env=env)
        self.assert_fails("module", r"\(99.0\) has ABI 7.*same release", OTHERS[:1],
                          env={**env, "OTHER_ABI": "7"})

    def test_a_module_without_the_backend(self):
        self.assert_warns("backend", "too old to serve perf_event_open", env=OLD_MODULE)

    def test_the_locked_memory_limit_that_binds_is_named(self):
        def limit(kilobytes):
            return lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (kilobytes * 1024,) * 2)

        user = self.ordinary_user()
        self.assertEqual(self.doctor(preexec_fn=limit(8192), **user)["memory"][0], "ok")
        self.assert_warns("memory", "lock 64 KiB.*ulimit -l", preexec_fn=limit(64), **user)
        self.set_limit("max_user_locked_kb", 128)
        self.assert_warns("memory", "lock 128 KiB.*max_user_locked_kb", preexec_fn=limit(8192),
                          **user)

    def test_a_limit_that_stops_all_counting(self):
        self.set_limit("max_user_families", 0)
        self.assert_fails("counting", "max_user_families", **self.ordinary_user())

    def test_a_container_without_the_device(self):
        self.wrapper = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /dev && "$@"', "-"]
        self.assert_fails("device", "missing.*--device /dev/kinperf", OTHERS[:1], cwd="/")

    def test_each_reason_for_no_permission(self):
        def add_lines(path, line):
            self.addCleanup(path.write_text, path.read_text())
            path.write_text(path.read_text() + line)

        user = {**self.ordinary_user(), "group": ORDINARY_ID + 1}
        self.assert_fails("device", f"--group-add {ORDINARY_ID}", **user)
        add_lines(Path("/etc/passwd"), f"tester:x:{ORDINARY_ID}:{ORDINARY_ID + 1}::/:/bin/sh\n")
        add_lines(Path("/etc/group"), f"kinperf:x:{ORDINARY_ID}:")
        self.assert_fails("device", "usermod -aG kinperf", **user)
        add_lines(Path("/etc/group"), "tester\n")
        self.assert_fails("device", "log in again, or run 'newgrp", OTHERS[:1], **user)
        os.chown(DEVICE, -1, 0)
        self.assert_fails("device", "udev has not.*udevadm trigger", **user)


class NotLoaded(DoctorTest):
    """kinperf runs in a mount namespace, where folders in self.dir stand for the machine's."""

    def setUp(self):
        super().setUp()
        folders = ["sys", "lib/modules", "var/lib", "proc/sys/kernel"]
        for folder in folders:
            (self.dir / folder).mkdir(parents=True)
        binds = "".join(f"{self.dir / folder} /{folder} none bind\n" for folder in folders)
        self.put("fstab", binds + "empty /dev tmpfs defaults\n")
        self.wrapper = ["unshare", "-m", "sh", "-c", 'mount -a -T fstab && exec "$@"', "-"]
        self.modules = self.dir / "lib/modules" / RELEASE

    def put(self, path, text):
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / path).write_text(text)

    def install_module(self):
        self.modules.mkdir()
        shutil.copy(os.environ["KINPERF_KO"], self.modules)
        self.command(shutil.which("depmod"), "-b", self.dir)

    def test_not_built_for_this_kernel(self):
        self.assert_fails("module", "container; on the host")
        self.modules.mkdir()
        self.assert_fails("module", "not built.*and kinperf-dkms")
        (self.dir / "var/lib/dkms/kinperf").mkdir(parents=True)
        self.assert_fails("module", "headers are missing; install linux-headers-")
        (self.modules / "build").mkdir()
        self.assert_fails("module", "not built.*dkms autoinstall", OTHERS)

    def test_built_but_not_loaded_or_refused(self):
        self.install_module()
        self.put("sys/kernel/security/lockdown", "[none] integrity confidentiality\n")
        self.assert_fails("module", "not loaded; run 'sudo modprobe kinperf'$")
        self.put("sys/module/module/parameters/sig_enforce", "Y\n")
        self.assert_fails("module", "unsigned, which module.sig_enforce refuses")
        self.put("sys/kernel/security/lockdown", "none [integrity] confidentiality\n")
        self.assert_fails("module", "unsigned, which kernel lockdown refuses")
        self.put(SECURE_BOOT, "\6\0\0\0\1")
        self.assert_fails("module", "Secure Boot refuses.*mokutil --import", OTHERS[:1])
        self.put("proc/sys/kernel/modules_disabled", "1\n")
        self.assert_fails("module", "modules_disabled.*reboot")


@needs_pmu
class Hardware(DoctorTest):
    def test_counters_that_others_hold(self):
        self.assertEqual(self.doctor()["hardware"][0], "ok")
        self.tell(self.start_ready(workload("hog"), 1))
        self.assert_warns("hardware", r"others hold counters, so the \d basic events take turns")
        self.assert_warns("hardware", r"others hold counters, so only 1 of \d", env=OLD_MODULE)


class Holders(CorePmuTest):
    def counters(self, **options):
        lines = (line.split(None, 2) for line in self.kinperf("doctor", **options).stdout.splitlines())
        return sorted(text for _, subject, text in lines if subject == "counter")

    def hold(self, *arguments, tool="kinperf", **options):
        return self.start_ready(tool, *arguments, "sh", "-c", "echo ready; read line", **options).pid

    def test_each_counter_has_its_event_its_claim_and_its_holders(self):
        self.load_pmu("counters=8,8")
        user = self.ordinary_user()
        self.assertEqual(self.counters(), [])
        os.symlink(self.dir / "kinperf", self.dir / "a\x1b[2J\nb")
        first = self.hold("stat", "-e", "cycles:D")
        second = self.hold("stat", "-e", "cycles:D", tool="./a\x1b[2J\nb")
        sharer = self.hold("stat", "-e", "branches")
        sampler = self.hold("record", "-B", "-c", 10**9, "-e", "instructions", **user)
        own = [f"{what}instructions:u has a counter until a pinned event needs it, for user "
               f"{ORDINARY_ID}, pid {sampler} 'kinperf'" for what in ("", "the sampler of ")]
        self.assertEqual(self.counters(), [
            f"branch-instructions takes turns, for root, pid {sharer} 'kinperf'",
            rf"cpu-cycles is pinned, for root, pid {first} 'kinperf'; root, pid {second} 'a\x1b[2J\nb'",
            *own])
        self.assertEqual(self.counters(**user), [
            *(f"an event {claim}, for another user, whom 'sudo kinperf doctor' names"
              for claim in ("is pinned", "takes turns")), *own])
        self.assertRegex(self.kinperf("doctor", env=OLD_MODULE).stdout, "warn +counter .*too old")

    def test_the_watchdog_and_cpus_that_are_set_apart(self):
        self.load_pmu()
        self.assertEqual({"watchdog", "excluded", "isolated"} & set(lines_of(
            self.kinperf("doctor").stdout)), set())
        (self.dir / "one").write_text("1\n")
        script = """mount --bind one /proc/sys/kernel/nmi_watchdog
                    mount --bind one /sys/devices/system/cpu/isolated; kinperf doctor"""
        lines = lines_of(self.command("unshare", "-m", "sh", "-ec", script).stdout)
        self.assertIn("nmi_watchdog=0", lines["watchdog"][1])
        self.assertRegex(lines["isolated"][1], "CPUs 1 are interrupted.*excluded_cpus")
        self.set_limit("excluded_cpus", 1)
        lines = lines_of(self.command("unshare", "-m", "sh", "-ec", script).stdout)
        self.assertIn("off CPUs 1,", lines["excluded"][1])
        self.assertEqual(lines["isolated"][1], "CPUs 1 get no counters")
        self.set_limit("excluded_cpus", f"0-{os.cpu_count() - 1}")
        self.assertIn("excluded_cpus", lines_of(self.kinperf("doctor").stdout)["hardware"][1])
