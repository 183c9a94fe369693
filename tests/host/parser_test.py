#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The event parser, with `perf stat -vv` on the same made-up sysfs as its oracle."""
import errno
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import machine
from parsing import (CACHE, FREQUENCY, GROUPED, HARDWARE, NO_HOST, NO_KERNEL, NO_USER, PMU,
                     SOFTWARE, TOOL, TRACEPOINT, WITH_GUEST, Error, Event, Parsing)


class Parser(Parsing):
    def perf_encodes(self, text):
        """The first attr that perf tries, whether or not this machine then takes it."""
        output = self.output("perf", "stat", "-vv", "-e", text, "true", check=False)
        attr = re.search(r"perf_event_attr:\n(.*?)\n---", output, re.S)
        if not attr:
            return None
        fields = {name: int(value, 0) for name, value in
                  re.findall(r"(?m)^ +(?:\{.*, )?(\w+)(?: \})? +(0x\w+|\d+)\b", attr[1])}
        get = lambda name: fields.get(name, 0)
        # Without G, whether perf leaves out the guest depends on its version and the other letters.
        guest = (not get("exclude_guest")) * WITH_GUEST if re.search(r"[:/]\w*G\w*(,|}|$)", text) else 0
        return (get("type"), get("config"), get("config1"), get("config2"),
                get("exclude_user") * NO_USER + get("exclude_kernel") * NO_KERNEL +
                get("exclude_host") * NO_HOST + guest)

    def assert_as_perf(self, texts):
        if not shutil.which("perf"):
            self.skipTest("perf, the oracle, is not installed")
        with ThreadPoolExecutor(2) as pool:
            expected = list(pool.map(self.perf_encodes, texts))
        for text, (first, *_), attr in zip(texts, self.parse(*texts), expected):
            self.assertEqual(first[1:6] if isinstance(first, Event) else None, attr, text)

    def test_listed_generic_names_encode_as_in_perf(self):
        names = self.listed(SOFTWARE, HARDWARE, CACHE)
        self.assertEqual(len(names), 15 + 14 + 32)
        self.assert_as_perf(names)

    def test_other_spellings_of_caches_encode_as_in_perf(self):
        self.assert_as_perf("""l1d l1-d-read L1-data-write-miss l1i-prefetch l1-i-misses L2-refs
            L1-instruction-speculative-read LLC-speculative-load-misses d-tlb-ops Data-TLB-access
            i-tlb-Reference Instruction-TLB-miss bpu-loads btb-misses bpc node-misses-store
            iTLB-stores L1-icache-stores branch-prefetches""".split())

    def test_modifiers_groups_and_codes_encode_as_in_perf(self):
        self.assert_as_perf("""faults:u faults:k faults:uk faults:Du cycles:kH {faults,cs}:u
            {faults:k,cs}:u label{faults,cs}:k r01c2 r1A8:u rffffffffffffffff 1:2 4:0x1a8:k
            faults/name=x/u cycles/config=5/ faults// faults:x r1g""".split())

    def test_guest_and_host_encode_as_in_perf(self):
        self.assert_as_perf("""cycles:G cycles:H cycles:GH cycles:HG cycles:uG cycles:Gk r1a8:GHu
            cpu/event=0x3c/G {cycles,instructions}:G {cycles:H,cs}:G {cycles:G,cs}:H
            {cycles:G,cs}:u {cycles:u,cs}:GH""".split())

    def test_braces_make_groups(self):
        self.assert_fields("flags", {
            "cs,{r1,r2,r3},{r4},{r5,r6},r7": [0, 0, GROUPED, GROUPED, 0, 0, GROUPED, 0],
            "{sched:*up*,r1:H}:G": [WITH_GUEST | NO_HOST, GROUPED | WITH_GUEST | NO_HOST,
                                    GROUPED | WITH_GUEST]})
        self.assert_fields("pinned", {"r1:D,r2,{r3,r4}:uD,cpu/edge/D,r5:W": [1, 0, 1, 1, 1, 0]})

    def test_a_name_brings_its_scale_and_unit(self):
        text = "energy,POWER/Energy/u,power/event=energy,name=e/,power/event=2/,slots,stalls,cs"
        self.assert_fields("scale", {text: [2**-32] * 3 + [1, 2, 1, 1, 1]})
        self.assert_fields("unit", {text: ["Joules"] * 3 + ["", "", "", "slots", ""]})
        for scale in "", "0", "-1", "1,5", "inf":
            Path(self.root, "sys/bus/event_source/devices/cpu/events/slots.scale").write_text(scale)
            self.assert_errors(errno.EINVAL, {"slots": f"the scale '{scale}'"})

    def test_pmu_terms_encode_as_in_perf(self):
        self.assert_as_perf("""cpu/event=0x3c/ cpu/event=0xabc,umask=010,edge,cmask=2/k
            cpu/config=0x1234,config1=5,config2=6/ cpu/r1a8/ cpu/r0x1a8/ cpu/cpu-cycles/u
            cpu/mem-loads/ cpu/mem-loads,ldlat=31/ cpu/cmask=3,mem-loads/ mem-loads slots:u
            cpu/wide=0xffffffffffffffff/ little/snoops,core=3/ cpu// cpu/umask=256/
            cpu/nothing=1/ little/snoops/""".split())
        self.assert_as_perf("""cpu/umask=1,config=0x3c/ cpu/edge,r3c/ cpu/event=nothing/ big/flag/
            cpu/mem-loads,config=0x40000/ mem-loads/config=0x40000/ cpu/event=mem-loads,cmask=1/
            """.split())
        # perf 6.1 ORs the alias's 3 into these, and so counts with 31.
        self.assert_fields("config1", {"cpu/mem-loads,ldlat=30/,cpu/ldlat=30,mem-loads/": [30, 30]})

    def test_hybrid_pmus_each_get_an_event(self):
        self.assert_fields("name", {"stalls:u": ["big/stalls/:u", "little/stalls/:u"]})
        self.assert_fields("type", {"stalls": [8, 9], "little/instructions/": [0]})
        self.assert_fields("config", {"stalls": [0x23, 0x24], "little/instructions/": [9 << 32 | 1]})

    def test_tracepoints_and_globs(self):
        self.assert_fields("config", {"sched:sched_wakeup": [301], "sched:*": [300, 301, 302],
                                      "*:*": [700, 300, 301, 302, 600], "s?scalls:*[d]": [600]})
        self.assert_fields("name", {"sched:*up*:k": ["sched:sched_wakeup:k",
                                                     "sched:sched_wakeup_new:k"],
                                    "sched:sched_switch/name=s/": ["s"]})
        self.assert_fields("type", {"9p:9p_client_req": [2]})
        self.assertEqual(len(self.listed(TRACEPOINT)), 5)
        shutil.rmtree(self.root + "/sys/kernel")
        self.assert_errors(errno.ENOENT, {"sched:sched_switch": "mount -t tracefs"})

    def test_libpfm4_starts_only_when_nothing_else_matched(self):
        results = self.lines("cs,LLC-loads,r1,cpu/edge/,slots,sched:*", "-p", "unheard_of", "-p")
        self.assertEqual([results[1], results[3]], [[["unused"]], [["initialised"]]])

    def test_every_listed_name_parses(self):
        names = self.listed(PMU, TRACEPOINT, TOOL)
        refused = [name for name, result in zip(names, self.parse(*names))
                   if isinstance(result[0], Error)]
        self.assertEqual(refused, ["little/snoops/"])

    def test_events_are_named_as_typed(self):
        self.assert_fields("name", {"cs,Faults:u": ["cs", "Faults:u"], "{cs,r1}:u": ["cs", "r1"],
                                    "cpu/edge,name='a, b/c'/,cs": ["a, b/c", "cs"],
                                    "cpu/event=1,edge/k": ["cpu/event=1,edge/k"]})
        self.assert_fields("config", {"duration_time,user_time,system_time": [0, 1, 2]})
        self.assert_fields("period", {"faults/period=0x10/,cpu-clock/freq=99/": [16, 99]})
        self.assert_fields("flags", {"faults/period=5/,cpu-clock/freq=99/": [0, FREQUENCY]})

    def test_case_spaces_and_crlf_change_nothing(self):
        plain = "{faults:u,LLC-loads}:k,cpu/mem-loads,umask=0xa/u,sched:sched_switch,r1a8,slots"
        spaced = " " + re.sub("([,:/={}])", r" \1\t", plain) + "\r\n"
        expected, *others = self.parse(plain, spaced, plain.upper())
        self.assertEqual(len(expected), 6)
        self.assertEqual(others[0], expected)
        self.assertEqual([event[1:] for event in others[1]], [event[1:] for event in expected])

    def test_restricting_adds_u_only_where_the_module_insists(self):
        self.assert_fields("name", {
            "faults,cycles:D,LLC-loads": ["faults:u", "cycles:Du", "LLC-loads:u"],
            "cs,task-clock,cpu-clock/freq=9/": ["cs", "task-clock", "cpu-clock/freq=9/u"],
            "faults:k,faults:uk,r1,user_time": ["faults:k", "faults:uk", "r1", "user_time"]}, "-u")
        self.assert_fields("flags", {"faults,cs,cgroup-switches,faults:uk": [NO_KERNEL, 0, 0, 0]},
                           "-u")

    def test_an_unknown_name_gets_the_nearest(self):
        self.assert_errors(errno.EINVAL, {
            "cs,cylces": "mean 'cycles'", "task_clock:u": "mean 'task-clock'",
            "pagefaults": "mean 'page-faults'", "L1-dcache-load-mises": "'L1-dcache-load-misses'",
            "sched:sched_swich": "mean 'sched:sched_switch'", "cpu/umsk=1/": "mean 'umask'",
            "sched_wakeup": "mean 'sched:sched_wakeup'", "cpuu/event=1/": "mean 'cpu'",
            "task": "mean 'task-clock'", "cpu/slots.scale/": "unknown term", "sched:enable": "unknown event"})

    def test_a_name_that_is_like_no_other_gets_no_guess(self):
        texts = "swap", "ls", "ex_ret_instr", "sched:nothing_like_it", "cpu/colour=1/", "gpu0/event=1/"
        for text, (error,) in zip(texts, self.parse(*texts)):
            self.assertRegex(error.message, "^unknown ", text)
            self.assertNotIn("mean", error.message)

    def test_spare_commas_change_nothing(self):
        self.assert_fields("name", {text: ["cs", "faults"] for text in (
            "cs,faults,", ",cs,faults", "cs,, ,faults", "{,cs,,faults,},")})

    def test_bad_text_is_refused_with_the_next_step(self):
        self.assert_errors(errno.EINVAL, {
            "": "missing", ",": "missing", "{,}": "missing", "{}": "missing",
            "cs faults": "put commas", "{cs": "add a }", "cs}": "out of place",
            "{cs,{faults}}": "do not nest", "cpu/event=1": "not closed", "cs:": "write :u",
            "cs:x": "unknown modifier 'x'", "cs/name='a/": "add a '", "cs/name=/": "name=LABEL",
            "cpu/umask=256/": "at most 255", "cpu/event=-1/": "decimal or 0x",
            "cpu/config=0x10000000000000000/": "64 bits", "cs/inherit/": "takes name, period",
            "cpu/umask/": "write umask=VALUE", "little/snoops/": "add core=VALUE",
            "cs\033[2J": "control character",
            "x" * 100000: "longer than 511", "../../x/y/": "unknown"})
        self.assert_errors(errno.EOPNOTSUPP, {"cycles:pp": "modifier 'p'", "mem:0x1000": "use perf"})


machine.run_tests()
