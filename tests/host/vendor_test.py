#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Intel's and AMD's event names, with perf's tables as their oracle."""
import errno
import platform
import subprocess
import sys
import unittest
from collections import Counter
from pathlib import Path

import machine
from parsing import NO_HOST, NO_KERNEL, NO_USER, PMU, WITH_GUEST, Event, Parsing

TOP = Path(__file__).resolve().parents[2]
sys.path.append(str(TOP / "scripts"))
import vendor_names

ADVICE = "'perf list --details', and give its terms, but for the period, as cpu/event="


@unittest.skipUnless(platform.machine() == "x86_64", "libpfm4 has these names on x86 only")
class Vendors(Parsing):
    def become(self, model):
        self.environment = {**machine.ENVIRONMENT, "LIBPFM_FORCE_PMU": model}

    def encodings(self, texts):
        """For each, its type and configs, or its errno."""
        return [first[1:5] if isinstance(first, Event) else first.code
                for first, in self.parse("-q", *texts)[1:]]

    def judge(self, model, tables, libpfm):
        """How many of the model's names are the same as in perf, refused and unknown."""
        pairs = sorted({(name, ",".join(term for term in terms.split(",") if "period" not in term))
                        for table in vendor_names.MODELS[model]
                        for name, terms in vendor_names.read_table(tables, table).items()})
        names = sorted({name for name, _ in pairs})
        in_perf = {name: set() for name in names}
        self.become(model)
        for (name, _), encoding in zip(pairs, self.encodings(f"cpu/{terms}/" for _, terms in pairs)):
            self.assertIsInstance(encoding, tuple, name)
            in_perf[name].add(encoding)
        results = self.encodings(names)
        self.assertEqual(self.encodings(f"{model}::{name.upper().replace('.', ':')}"
                                        for name in names), results, model)
        listed = {name.lower().replace(":", ".") for name in self.listed(PMU)}
        verdicts = Counter()
        for name, result in zip(names, results):
            unchecked = libpfm.encode(model, name)
            if not unchecked:
                verdict, expected = "unknown", errno.EINVAL
            elif in_perf[name] == {(4, *unchecked, 0)}:
                verdict, expected = "same", min(in_perf[name])
            else:
                verdict, expected = "refused", errno.EOPNOTSUPP
            self.assertEqual(result, expected, f"{model}::{name}; run scripts/vendor_names.py")
            self.assertFalse(verdict == "refused" and name in listed, f"{model}::{name} is listed")
            verdicts[verdict] += 1
        self.assertTrue(listed & in_perf.keys(), model)
        return verdicts

    def test_each_name_is_encoded_as_in_perfs_tables_or_refused(self):
        source = subprocess.check_output([TOP / "tests/vm/fetch", "linux-source"], text=True).strip()
        tables = Path(source, "tools/perf/pmu-events")
        self.assertTrue(tables.exists(), f"remove {source}, so that it is fetched with the tables")
        libpfm, total = vendor_names.Libpfm("libpfm.so.4"), Counter()
        for model in sorted(libpfm.models()):
            verdicts = self.judge(model, tables, libpfm)
            print(f"# {model}: {verdicts['same']} same, {verdicts['refused']} refused, "
                  f"{verdicts['unknown']} unknown")
            total += verdicts
        print(f"# in all: {dict(total)}")
        self.assertGreater(total["same"], 4000)

    def test_vendor_names_have_the_codes_in_intels_manual(self):
        self.assert_fields("config", {"INST_RETIRED:ANY_P": [0xc0], "inst_retired.any_p": [0xc0],
                                      "skl::LONGEST_LAT_CACHE:MISS:u": [0x412e],
                                      "INST_RETIRED:ANY_P:c=2:i": [0x28000c0]})
        self.assert_fields("flags", {"INST_RETIRED:ANY_P": [0], "INST_RETIRED:ANY_P:k": [NO_USER],
                                     "INST_RETIRED:u:ANY_P": [NO_KERNEL]})
        self.assert_errors(errno.EINVAL, {"INST_RETIRED:NONE": "unit masks",
                                          "LONGEST_LAT_CACH:MISS": "'LONGEST_LAT_CACHE:MISS'"})

    def test_a_refusal_holds_in_every_spelling(self):
        self.become("hsw")
        self.assert_errors(errno.EOPNOTSUPP, dict.fromkeys("""l2_rqsts.rfo_hit L2_RQSTS:RFO_HIT:u
            hsw::L2_Rqsts.Rfo_Hit l2_rqsts:u:rfo_hit l2_rqsts.rfo_hit:c=2:i l2_rqsts.rfo_hit:e
            l2_rqsts.rfo_hit:mg l2_rqsts.rfo_hit/period=9/ {cs,l2_rqsts.rfo_hit}:G
            """.split(), ADVICE))
        self.assert_fields("config", {"l2_rqsts.rfo_miss,cpu/event=0x24,umask=0xc2/": [0x2224, 0xc224]})
        self.become("atom")
        self.assert_errors(errno.EOPNOTSUPP, {"BUS_TRANS_P:SELF:ALL_AGENTS": ADVICE})

    def test_a_refusal_is_for_one_of_the_models_at_hand(self):
        self.become("skl")
        self.environment["LIBPFM_ENCODE_INACTIVE"] = "1"
        self.assert_fields("config", {"l2_rqsts.rfo_hit": [0xc224]})
        self.assert_errors(errno.EOPNOTSUPP, {"hsw::l2_rqsts.rfo_hit": ADVICE})

    def test_an_unknown_name_says_how_to_get_it(self):
        self.become("amd64_fam19h_zen4")
        texts = """ex_ret_instr ls_dispatch.nothing ls_any_fills_from_sys.all:u cpu/ex_ret_instr/
            de_no_dispatch_per_slot.backend_stalls:c=1 l2_request_g1.all/period=9/""".split()
        self.assert_errors(errno.EINVAL, dict.fromkeys(texts, ADVICE))
        for error, in self.parse(*texts):
            self.assertNotIn("mean", error.message)
        for error, in self.parse("task_clock", "sched:no_such", "sched_wakeup", "cpu/c_mask=1/"):
            self.assertNotIn(ADVICE, error.message)

    def test_guest_and_host_are_not_lost_in_libpfm4s_attributes(self):
        guest_only = WITH_GUEST | NO_HOST
        self.become("amd64_fam19h_zen3")
        self.assert_fields("flags", {"RETIRED_INSTRUCTIONS:" + letters: [flags] for letters, flags in {
            "G": guest_only, "H": 0, "GH": WITH_GUEST, "uG": NO_KERNEL | guest_only,
            "g": guest_only, "g=0": 0, "mg": guest_only, "mh": 0, "mg:mh": WITH_GUEST}.items()})


machine.run_tests()
