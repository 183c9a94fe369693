# SPDX-License-Identifier: GPL-2.0
"""Runs the library's parser on the made-up machine."""
import re
import shutil
import subprocess
import tempfile
import unittest
from collections import namedtuple

import machine

Event = namedtuple("Event", "name type config config1 config2 flags period pinned scale unit")
Error = namedtuple("Error", "code message")
NO_USER, NO_KERNEL, FREQUENCY, GROUPED, WITH_GUEST, NO_HOST = 1, 2, 4, 8, 16, 32
SOFTWARE, HARDWARE, CACHE, PMU, TRACEPOINT, TOOL = range(6)


class Parsing(unittest.TestCase):
    environment = machine.ENVIRONMENT

    def setUp(self):
        self.root = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, self.root)
        machine.build(self.root)

    def output(self, *command, check=True):
        done = subprocess.run(command, cwd=self.root, env=self.environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertFalse(check and done.returncode, done.stdout)
        return done.stdout

    def lines(self, *arguments):
        blocks = re.split(r"(?m)^end\n", self.output(machine.PROGRAMS / "print_events", *arguments))
        return [[line.split("\t") for line in block.splitlines()] for block in blocks[:-1]]

    def parse(self, *texts):
        """For each text, its events; or its error, and any events that it wrongly left."""
        return [[Error(int(f[1]), f[2]) if f[0] == "error" else
                 Event(f[1], *map(int, f[2:-2]), float.fromhex(f[-2]), f[-1])
                 for f in block] for block in self.lines(*texts)]

    def listed(self, *kinds):
        return [name for kind, name in self.lines("-l")[0] if int(kind) in kinds]

    def assert_fields(self, field, cases, *options):
        for (text, expected), events in zip(cases.items(), self.parse(*options, *cases)[len(options):]):
            self.assertEqual([getattr(event, field, event) for event in events], expected, text)

    def assert_errors(self, code, cases):
        for (text, words), result in zip(cases.items(), self.parse(*cases)):
            self.assertEqual([type(item) for item in result], [Error], text)
            self.assertEqual(result[0].code, code, result)
            self.assertIn(words, result[0].message)
