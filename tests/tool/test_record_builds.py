# SPDX-License-Identifier: GPL-2.0
"""A recording names the functions of the files that ran, or none, whatever happens to the files."""
import fcntl
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from harness import workload
from recordings import EVERY_FAULT, RecordingTest

PAGES = 20
# Runs each line that it is told.
SHELL = "sh", "-c", 'echo ready; while read -r line; do eval "$line"; echo done; done'


class BuildsTest(RecordingTest):
    """Each test has a home, and so a cache, of its own."""

    def setUp(self):
        super().setUp()
        self.cache = self.dir / "home/.debug"
        self.cache.parent.mkdir()
        self.cache.parent.chmod(0o777)
        self.app = self.dir / "app"

    def start(self, *argv, env=os.environ, home="home", **options):
        return super().start(*argv, env={**env, "HOME": str(self.dir / home)}, **options)

    def build(self, name, path=None):
        """Overwrites it in place, which keeps its inode and would change a hard link too."""
        shutil.copy(workload(name), path or self.app)

    def id_of(self, path):
        return self.command("perf", "buildid-list", "-i", path).stdout.strip()

    def entry(self, path, cache=None):
        build_id = self.id_of(path)
        return (cache or self.cache) / ".build-id" / build_id[:2] / build_id[2:]

    def assert_versions(self, *versions):
        symbols = self.symbols()
        self.assertEqual({name for name in symbols if name.startswith("in_version")},
                         {f"in_version_{version}" for version in versions}, symbols)
        self.assert_places(symbols, PAGES, [f"in_version_{version}" for version in versions])
        self.assertGreater(sum(symbols.values()), 2 * PAGES)

    def script_with_warnings(self):
        text = self.command("perf", "script", "-i", "perf.data", "-F", "ip,sym").stdout
        self.assertGreater(text.count("\n"), 2 * PAGES)
        return text

    def start_shell(self, *wrapper):
        return self.start_ready("kinperf", "record", *EVERY_FAULT, *wrapper, *SHELL)

    def resume(self, tool):
        tool.send_signal(signal.SIGCONT)
        return self.finish(tool).stderr

    def record_running(self, target, **options):
        """Records one that waits, and lets it end. Gives the tool's stderr."""
        tool = self.start_ready("kinperf", "record", *EVERY_FAULT, "-p", target.pid,
                                "sh", "-c", "echo ready; cat", **options)
        self.tell(target)
        stderr = self.finish(tool).stderr
        self.finish(target)
        return stderr


class Rebuilds(BuildsTest):
    def test_names_survive_a_rebuild_and_diff_pairs_them(self):
        self.build("version-1")
        self.assertNotIn("warning", self.record(*EVERY_FAULT, self.app, PAGES).stderr)
        self.build("version-2")
        self.assert_versions(1)

        self.record(*EVERY_FAULT, self.app, 3 * PAGES)
        diff = self.command("perf", "diff", "-f", "perf.data.old", "perf.data").stdout
        self.assertRegex(diff, r"(?m)^ +[\d.]+% +\+[\d.]+% +app +\[\.\] in_both$")
        self.assertRegex(diff, r"(?m)^ +[\d.]+% +app +\[\.\] in_version_1$")
        self.assertRegex(diff, r"(?m)^ +\+[\d.]+% +app +\[\.\] in_version_2$")

    def test_two_builds_at_one_path_in_one_recording(self):
        for kind in "version", "bare":
            with self.subTest(kind):
                shutil.rmtree(self.cache, ignore_errors=True)
                self.build(f"{kind}-1")
                tool = self.start_shell()
                self.tell(tool, f"./app {PAGES}")
                self.wait_until(lambda: any(path.read_bytes().count(b"in_version_1") for path in
                                            self.cache.glob(".build-id/*/*/elf")), "the copy")
                self.build(f"{kind}-2")
                self.tell(tool, f"sleep 0.1; ./app {PAGES}")
                self.assertNotIn("warning", self.finish(tool).stderr)
                self.app.unlink()
                self.assert_versions(1, 2)

    def test_a_build_that_was_replaced_unseen_has_no_names(self):
        self.build("version-1")
        tool = self.start_shell()
        self.stall(tool)
        self.tell(tool, f"./app {PAGES}; cp -p {workload('version-2')} app")
        self.assertIn(f"samples in '{self.app}' may have no names: it may have changed",
                      self.resume(tool))
        self.assert_versions()

    def test_declining(self):
        self.build("version-1")
        self.record(*EVERY_FAULT, "-B", self.app, PAGES)
        self.assert_versions(1)
        self.assertNotIn(bytes.fromhex(self.id_of(self.app)), (self.dir / "perf.data").read_bytes())

        self.record(*EVERY_FAULT, "-N", self.app, PAGES)
        self.assertEqual(list(self.cache.glob("*")), [])
        self.assert_versions(1)
        self.build("version-2")
        self.assertIn(f"{self.id_of(workload('version-1'))} {self.app}\n", self.perf("buildid-list"))
        self.assertNotIn("in_version", self.script_with_warnings())

        result = self.record(*EVERY_FAULT, "-N", workload("bare-1"), PAGES)
        self.assertIn("bare-1' has no build id", result.stderr)


class Cache(BuildsTest):
    def test_it_is_laid_out_as_perfs(self):
        self.build("version-1")
        self.record(*EVERY_FAULT, self.app, PAGES)
        sampled = {row[-1].strip("()") for row in self.samples("ip,dso")}
        self.assertGreaterEqual(len(sampled), 3)
        listed = self.perf("buildid-list").splitlines()
        for path in sampled:
            self.assertIn(f"{self.id_of(path)} {path}", listed)
        (native := self.dir / "native").mkdir()
        self.command("perf", "--buildid-dir", native, "buildid-cache", "--add", self.app)
        self.assertEqual(self.entry(self.app).readlink(), self.entry(self.app, native).readlink())
        self.assertEqual((self.entry(self.app) / "elf").read_bytes(), self.app.read_bytes())
        [vdso] = self.cache.glob("[[]vdso]/*/vdso")
        self.assertIn(f"{self.id_of(vdso)} [vdso]", listed)

    def test_the_kernel_and_a_module_in_a_call_chain(self):
        # The guest's root is an overlay, and reading into fresh pages makes the kernel fault.
        self.record("-g", "-e", "page-faults:k", "-c", 1,
                    "dd", f"if={shutil.which('perf')}", "of=/dev/null", "bs=80k", "count=1")
        self.assertTrue(any("ovl_read_iter" in stack for stack in self.stacks()))
        ids = {Path(name).name.split(".ko")[0]: build_id for build_id, name in
               map(str.split, self.perf("buildid-list").splitlines())}
        note = Path("/sys/module/overlay/notes/.note.gnu.build-id").read_bytes()
        self.assertEqual(ids["overlay"], note[16:].hex())
        kept = {path.parent.parent.name + path.parent.name: path
                for path in self.cache.glob(".build-id/*/*/*")}
        self.assertEqual(kept[ids["overlay"]].name, "elf")
        self.assertIn(" vfs_read\n", kept[ids["[kernel.kallsyms]"]].read_text())
        self.assertNotIn(ids["[kinperf]"], kept)

    def test_its_directory_is_where_perf_has_it(self):
        program = workload("version-1")
        (self.dir / "home/.perfconfig").write_text(
            f'[report]\ndir = wrong\n[buildid]\n\tdir = "{self.dir}/a b" # why\n')
        (self.dir / "other").write_text(f"\ufeff[buildid]\r\ndir={self.dir}/other-cache\r\n", "utf-8")
        for options, variables, name in [
            ([], {}, "a b"),
            ([], {"PERF_CONFIG": "other"}, "other-cache"),
            (["--buildid-dir", "given"], {}, "given"),
        ]:
            env = {**os.environ, **variables}
            self.record(*EVERY_FAULT, *options, program, 1, env=env)
            listed = self.command("perf", *options, "buildid-cache", "--list", env=env).stdout
            self.assertIn(f" {program}\n", listed)
            self.assertTrue((self.dir / name / ".build-id").is_dir())
        self.assertEqual(list(self.cache.glob("*")), [])
        result = self.record(*EVERY_FAULT, "--buildid-dir", "other/cache", program, PAGES)
        self.assertRegex(result.stderr, "cannot write the build-id cache .*Not a directory")

    def test_nothing_in_it_is_replaced_or_followed(self):
        self.build("version-1")
        entry = self.entry(self.app)
        outside = self.dir / "outside"
        outside.mkdir()
        self.cache.mkdir()
        (self.cache / "dev").symlink_to(outside)
        self.assertIn(f"cannot keep '{self.app}'", self.record(*EVERY_FAULT, self.app, 1).stderr)
        self.assertEqual(list(outside.iterdir()), [])

        (self.cache / "dev").unlink()
        self.record(*EVERY_FAULT, self.app, 1)
        kept = self.app.read_bytes()
        with self.app.open("ab") as impostor:
            impostor.write(b"the same id, and other bytes")
        self.record(*EVERY_FAULT, self.app, 1)
        self.assertEqual((entry / "elf").read_bytes(), kept)

    def test_a_sparse_file_does_not_fill_its_disk(self):
        disk = self.small_disk("32m")
        self.build("version-1")
        os.truncate(self.app, 1 << 40)
        result = self.record(*EVERY_FAULT, "--buildid-dir", disk, self.app, PAGES)
        self.assertRegex(result.stderr, "cannot keep '.*/app'.*more than half of the free space")
        self.assertEqual(list(disk.glob("dev/**/app/*/*")), [])


class Elsewhere(BuildsTest):
    def container(self, mount="mount -t tmpfs none opt"):
        """A wrapper in which opt/app is version 1. Outside it is version 2."""
        (self.dir / "opt").mkdir()
        self.build("version-2", self.dir / "opt/app")
        return ("unshare", "--mount", "sh", "-ec",
                f'{mount}; cp {workload("version-1")} opt/app; sleep 0.1; exec "$@"', "sh")

    def test_a_container_read_from_its_archive(self):
        self.record_running(self.start_ready(*self.container(), "opt/app", PAGES, "wait"))
        self.assert_versions(1)
        # Packing the C library would take most of the test's time.
        for path in list(self.cache.glob("usr/**/*")):
            if path.name in ("elf", "debug"):
                path.unlink()
        self.assertEqual(self.command("perf", "archive", "perf.data").stderr, "")

        shutil.rmtree(self.cache)
        self.assertNotIn("in_version", self.script_with_warnings())
        shutil.rmtree(self.dir / "opt")
        self.cache.mkdir(exist_ok=True)
        self.command("tar", "-xf", "perf.data.tar.bz2", "-C", self.cache)
        self.assert_versions(1)

    def test_a_brief_process_on_a_containers_overlay(self):
        """Its layers are on two filesystems, so stat() gives another device than the mapping has."""
        tool = self.start_shell(*self.container(
            "mkdir top; mount -t tmpfs none top; mkdir top/upper top/work; mount -t overlay "
            "-o lowerdir=opt,upperdir=top/upper,workdir=top/work,xino=off none opt; rm opt/app"))
        self.stall(tool)
        self.tell(tool, f"opt/app {PAGES}")
        tool.send_signal(signal.SIGCONT)
        self.wait_until(self.entry(workload("version-1")).exists, "the copy")
        self.finish(tool)
        self.assert_versions(1)

    def test_a_container_that_went_unseen_has_no_names(self):
        wrapper = subprocess.list2cmdline(self.container()[:4])
        (self.dir / "inside").write_text(
            f"mount -t tmpfs none opt; cp {workload('version-1')} opt/app; opt/app {PAGES}")
        tool = self.start_shell()
        self.stall(tool)
        self.tell(tool, f"{wrapper} '. ./inside'")
        self.assertRegex(self.resume(tool), "opt/app' may have no names: it was gone")
        self.assert_versions()

    def test_a_deleted_program_of_an_ordinary_user(self):
        user = self.ordinary_user()
        self.build("version-1")
        target = self.start_ready(self.app, PAGES, "wait", **user)
        self.app.unlink()
        self.build("version-2")
        self.assertNotIn("warning", self.record_running(target, **user))
        self.assert_versions(1)

    def test_a_memfd_whose_name_leads_upwards(self):
        with open(os.memfd_create("/../../../escaped\n/etc"), "wb") as memory:
            memory.write(Path(workload("version-1")).read_bytes())
            memory.flush()
            target = self.start_ready(f"/proc/{os.getpid()}/fd/{memory.fileno()}", PAGES, "wait")
        self.record_running(target)
        self.assert_versions(1)
        self.assertIn(self.cache, self.entry(workload("version-1")).resolve().parents)


class Obstacles(BuildsTest):
    def run_unseen(self):
        """Gives a stalled tool, whose command has run opt/app to its end."""
        self.app = self.dir / "opt/app"
        self.app.parent.mkdir()
        self.build("version-1")
        tool = self.start_shell()
        self.stall(tool)
        self.tell(tool, f"opt/app {PAGES}")
        return tool

    def test_a_fifo_in_its_place_is_not_opened(self):
        tool = self.run_unseen()
        self.app.unlink()
        os.mkfifo(self.app)
        writer = self.start("sh", "-c", "echo opened > opt/app")
        self.wait_until(lambda: re.search("partner|fifo|pipe", Path(
            f"/proc/{writer.pid}/stack").read_text()), "the writer to wait for a reader")
        self.assertIn("opt/app' may have no names", self.resume(tool))
        with open(os.open(self.app, os.O_RDONLY | os.O_NONBLOCK)) as fifo:
            self.finish(writer)
            self.assertEqual(fifo.read(), "opened\n")

    def test_a_link_in_its_path_is_not_followed(self):
        tool = self.run_unseen()
        self.app.parent.rename(self.dir / "moved")
        self.app.parent.symlink_to(self.dir / "moved")
        self.assertIn("opt/app' may have no names: it was gone", self.resume(tool))
        self.assertFalse(self.entry(self.app).exists())

    def test_a_lease_is_not_waited_for(self):
        tool = self.run_unseen()
        self.addCleanup(signal.signal, signal.SIGIO, signal.signal(signal.SIGIO, signal.SIG_IGN))
        with self.app.open() as leased:
            fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            self.assertIn("a process holds a lease on it", self.resume(tool))

    def test_a_filesystem_that_never_answers(self):
        tool = self.run_unseen()
        self.command("modprobe", "fuse")
        with open("/dev/fuse", "r+b", buffering=0) as server:
            self.command("mount", "-i", "-t", "fuse", "-o",
                         f"fd={server.fileno()},rootmode=40000,user_id=0,group_id=0",
                         "none", "opt", pass_fds=[server.fileno()])
            self.addCleanup(self.command, "umount", "-l", "opt")
            tool.send_signal(signal.SIGCONT)
            # More than the rings hold, with a pause for the tool after each part.
            for _ in range(8):
                self.tell(tool, f"{workload('version-2')} 1000")
                self.wait_until_drained(tool)
            stderr = self.finish(tool).stderr
        self.assertIn("opt/app' may have no names: its filesystem did not answer", stderr)
        self.assertEqual(self.closing_line(stderr)[1], 0)
        self.assertGreaterEqual(self.symbols()["in_version_2"], 8000)
