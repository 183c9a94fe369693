# SPDX-License-Identifier: GPL-2.0
"""Tests that start kinperf export on the guest's loopback, and scrape it."""
import http.client
import re

from actors import CALLS, ActorTest
from harness import DEADLINE

SAMPLE = re.compile(r'kinperf_(\w+)\{((?:\w+="(?:[^"\\\n]|\\[\\"n])*",?)+)\} ([\d.]+)')
LABEL = re.compile(r'\w+="((?:[^"\\]|\\.)*)"')


def unescaped(label):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], label)


class ExportTest(ActorTest):
    def start_export(self, *watches, events=f"{CALLS},task-clock", listen="0", flags=(),
                     **options):
        self.log = self.dir / "export.log"
        arguments = [word for watch in watches for word in ("--watch", watch)]
        with self.log.open("w") as log:
            self.export = self.start("kinperf", "export", "-e", events, *flags, *arguments,
                                     *(["--listen", listen] if listen else []),
                                     stderr=log, **options)

        def announcement():
            self.assertIsNone(self.export.poll(), self.log.read_text())
            return re.search(r"serving http://\[?(.*?)\]?:(\d+)/metrics\n", self.log.read_text())

        host, port = self.wait_until(announcement, "the server").groups()
        self.address = host, int(port)

    def request(self, method="GET", path="/metrics", **options):
        connection = http.client.HTTPConnection(*self.address, timeout=DEADLINE)
        try:
            connection.request(method, path, **options)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def scrape(self):
        """{(metric, label, ...): value}, from text that must be well-formed."""
        status, text = self.request()
        self.assertEqual(status, 200)
        samples = {}
        for line in text.removesuffix("\n").split("\n"):
            if not line.startswith("# "):
                self.assertRegex(line, SAMPLE)
                name, labels, value = SAMPLE.fullmatch(line).groups()
                key = name, *map(unescaped, LABEL.findall(labels))
                self.assertNotIn(key, samples)
                samples[key] = float(value)
        return samples

    def wait_for(self, metric, target, value):
        self.wait_until(lambda: self.scrape()[metric, target] == value,
                        f"{metric} of {target} to be {value}")

    def calls(self, target):
        return self.scrape()["events_total", target, CALLS]
