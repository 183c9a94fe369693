#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Holds the layouts, constants, prototypes and symbols of both headers to abi.txt."""
import platform
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import machine
import promises

TOP = Path(__file__).resolve().parents[2]
PINNED = Path(__file__).with_name("abi.txt")
LIBRARY = machine.PROGRAMS / "plain/lib/libkinperf.so"
HEADERS = TOP / "uapi/kinperf.h", TOP / "user/lib/libkinperf.h"
INCLUDES = [f"-I{header.parent}" for header in HEADERS]
RELEASES = TOP / "tests/compat"
PREAMBLE = """\
# SPDX-License-Identifier: GPL-2.0
# What programs are built against. Once released, lines may be added, and structs that begin with
# their size may grow; nothing else may change. Fields are NAME@OFFSET+SIZE.
"""
# The one struct with pointers, so the one that differs for 32-bit callers.
PARTS_32 = ["struct kinperf_sample_parts 56: size@0+4 reserved@4+4 totals@8+4 chain@12+4 "
            "regs@16+4 stack@20+4 nr_totals@24+8 chain_length@32+8 regs_abi@40+8 stack_size@48+8",
            "KINPERF_FIRST_SIZE_SAMPLE_PARTS 0x38"]


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def code_of(headers):
    return re.sub(r"(?s)/\*.*?\*/", "", "".join(header.read_text() for header in headers))


def statements(code):
    """C that prints every struct and constant in the headers' code."""
    for name, body in re.findall(r"(?m)^(struct \w+) \{([^}]*)\}", code):
        yield f'printf("{name} %zu:", sizeof({name}));'
        for field in re.findall(r"(\w+)(?:\[\w+\])?;", body):
            yield (f'printf(" {field}@%zu+%zu", offsetof({name}, {field}), '
                   f"sizeof((({name} *)0)->{field}));")
        yield 'puts("");'
    for name in re.findall(r"(?m)^(?:#define |\t)(KINPERF_\w+)", code):
        if name == "KINPERF_DEVICE":
            yield f'puts("{name} " {name});'
        else:
            yield f'printf("{name} 0x%llx\\n", (unsigned long long)({name}));'


def layouts(*flags, headers=HEADERS):
    source = "#include <libkinperf.h>\n#include <stdio.h>\nint main(void) {%s}"
    with tempfile.TemporaryDirectory() as directory:
        output("gcc", *flags, *(f"-I{header.parent}" for header in headers), "-xc", "-",
               "-o", f"{directory}/print", input=source % "\n".join(statements(code_of(headers))))
        return output(f"{directory}/print").splitlines()


def prototypes():
    """As the compiler sees them, without the names of parameters."""
    with tempfile.NamedTemporaryFile("r") as listing:
        output("gcc", *INCLUDES, "-fsyntax-only", "-aux-info", listing.name, "-xc", "-",
               input="#include <libkinperf.h>")
        return re.findall(r"libkinperf\.h:.*\*/ (extern .*);", listing.read())


def callbacks():
    """Likewise, since a prototype gives only their names."""
    return [re.sub(r" ?\w+(?=[,)])", "", " ".join(typedef.split()))
            for typedef in re.findall(r"typedef [^;]*", code_of(HEADERS))]


def symbols():
    soname = re.search(r"SONAME +(\S+)", output("objdump", "-p", LIBRARY))[1]
    names = output("nm", "-D", "--defined-only", "--format=just-symbols", LIBRARY).split()
    return [f"soname {soname}"] + [f"symbol {name}" for name in sorted(names)]


def pinned(*prefixes):
    return [line for line in PINNED.read_text().splitlines() if line.startswith(prefixes)]


def calls():
    return {re.search(r"(\w+) \(", prototype)[1] for prototype in prototypes()}


def nodes_in(version_script):
    return {node: set(re.findall(r"(kinperf_\w+);", body))
            for node, body in re.findall(r"(KINPERF_\w+) \{([^}]*)\}", version_script.read_text())}


def update():
    lines = layouts() + prototypes() + callbacks() + symbols()
    if lost := promises.broken([line for line in pinned("") if not line.startswith("#")], lines):
        sys.exit("\n".join(["These lines would be lost, so programs would break:", *lost,
                            f"Undo that, or remove from {PINNED.name} what was never released."]))
    PINNED.write_text(PREAMBLE + "\n".join(lines) + "\n")


class Abi(unittest.TestCase):
    maxDiff = None

    def test_layouts_and_constants(self):
        self.assertCountEqual(layouts(), pinned("struct", "KINPERF"))

    @unittest.skipUnless(platform.machine() == "x86_64", "-m32 is x86's")
    def test_layouts_and_constants_for_32_bit_callers(self):
        # Debian keeps asm/, which serves both word sizes, under the 64-bit name.
        self.assertCountEqual(layouts("-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"),
                              PARTS_32 + [line for line in pinned("struct", "KINPERF")
                                          if "_sample_parts " not in line.lower()])

    def test_prototypes(self):
        self.assertCountEqual(prototypes() + callbacks(), pinned("extern", "typedef"))

    def test_no_struct_has_padding(self):
        for name, size, fields in map(promises.struct_in, pinned("struct")):
            self.assertEqual(sum(length for _, _, length in fields), size, name)

    def test_a_struct_that_can_grow_has_a_first_size_that_ends_a_field(self):
        constants = dict(map(str.split, pinned("KINPERF_FIRST_SIZE_")))
        for name, _, fields in map(promises.struct_in, pinned("struct")):
            if promises.begins_with_its_size(fields):
                first_size = constants[name.upper().replace("STRUCT KINPERF", "KINPERF_FIRST_SIZE")]
                self.assertIn(int(first_size, 16), [at + length for _, at, length in fields], name)

    def test_the_first_releases_headers_still_hold(self):
        released = layouts(headers=sorted((RELEASES / "0.1.0").glob("*.h")))
        self.assertEqual(promises.broken(released, layouts()), [])

    def test_an_update_may_only_add(self):
        sized = "struct a 8: size@0+4 flags@4+4"
        fixed = "struct b 8: time@0+8"
        for earlier, later, is_kept in (
                (sized, "struct a 16: size@0+4 flags@4+4 more@8+8", True),
                (sized, "struct a 16: size@0+4 more@4+8 flags@12+4", False),
                (sized, "struct a 8: size@0+4 options@4+4", False),
                (sized, "struct c 16: size@0+4 flags@4+4 more@8+8", False),
                (fixed, "struct b 16: time@0+8 more@8+8", False),
                ("KINPERF_A 0x1", "KINPERF_A 0x2", False)):
            self.assertEqual(promises.broken([earlier], [later]), [] if is_kept else [earlier], later)

    def test_a_released_symbol_version_neither_gains_nor_loses(self):
        exported = "\n".join(symbols())
        for release in "0.1.0", "0.2.0":
            for node, names in nodes_in(RELEASES / release / "libkinperf.map").items():
                self.assertEqual(set(re.findall(rf"(?m)(\w+)@@?{node}$", exported)), names,
                                 "put new calls in a new node of libkinperf.map")

    def test_the_debian_package_knows_each_symbol_version(self):
        self.assertCountEqual(
            re.findall(r"\(symver\)(\S+)", (TOP / "debian/libkinperf1.symbols").read_text()),
            nodes_in(TOP / "user/lib/libkinperf.map"))

    def test_exported_symbols_are_the_headers_calls(self):
        self.assertCountEqual(symbols(), pinned("soname", "symbol"))
        self.assertEqual(set(re.findall(r"symbol (\w+)@", "\n".join(symbols()))), calls())

    def test_the_static_library_keeps_to_its_prefixes(self):
        names = output("nm", "-g", "--defined-only", "--format=just-symbols",
                       LIBRARY.with_suffix(".a")).split()
        self.assertEqual({name for name in names if not name.startswith("lkp_")}, calls())

    def test_every_call_has_a_man_page_with_its_prototype(self):
        named, declarations = [], ["#include <libkinperf.h>"]
        for page in (TOP / "user/man").glob("kinperf_*.3"):
            text = output("groff", "-t", "-man", "-Tascii", "-P-cbou", page)
            section = lambda title: re.search(rf"(?ms)^{title}\n(.*?)^\S", text)[1]
            names = re.findall(r"kinperf_\w+", re.split(r"\s-\s", section("NAME"))[0])
            self.assertCountEqual(re.findall(r"(kinperf_\w+)(?<!_fn)\(", section("SYNOPSIS")), names)
            named += names
            declarations.append(section("SYNOPSIS"))
        self.assertCountEqual(named, calls())
        output("gcc", *INCLUDES, "-fsyntax-only", "-xc", "-", input="\n".join(declarations))


if sys.argv[1:] == ["--update"]:
    update()
else:
    machine.run_tests()
