# SPDX-License-Identifier: GPL-2.0
"""What users' scripts rely on, as listed in tests/compat/0.2.0. Additions fail none of these."""
import json
import os
import re
from pathlib import Path

from counting import SPEND, rows_of
from exporters import ExportTest
from harness import ROOT, ToolTest

RELEASE = ROOT / "tests/compat/0.2.0"
JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null"}
# The commands in columns.txt give values by which neighbouring columns can be told apart.
COLUMNS = {
    "interval": r" +\d+\.\d{9}", "cpu": "CPU0", "thread": r"sh(-\d+)?", "counter-value": r"\d{1,3}",
    "unit": "", "event": "faults", "cgroup": r"kinperf-\w+", "variance": r"\d+\.\d\d%",
    "event-runtime": r"\d+", "pcnt-running": r"100\.00", "metric-value": r"(\d+\.\d{3})?",
    "metric-unit": "(.?/sec)?", "depth": "0", "processes": "1", "inclusive-value": r"\d{4}",
}
# Accepted for the sake of perf's command lines, and left out of the help.
UNLISTED_FLAGS = """--all-cpus --big-num --clockid --timestamp --period --data --no-bpf-event
    --sample-cpu --buildid-all --buildid-mmap""".split()


def sections_of(name):
    """{line at the margin: the words of the indented lines below it}"""
    text = re.sub(r"(?m)^#.*\n", "", (RELEASE / name).read_text())
    sections = {heading: body.split()
                for heading, body in re.findall(r"(?m)^(\S.*)\n((?:\t.*\n)*)", text)}
    assert sections and all(sections.values()), f"{name} is not in sections"
    return sections


def kind_of(entry):
    """What the keys of a trace's line or a timeline's entry depend on."""
    if entry.get("ph") in ("C", "M", "i"):
        return [entry["ph"], entry["name"]]
    return [entry[key] for key in ("type", "ph") if key in entry]


def keys_in(value, path=()):
    if value == {}:
        return {f"{'.'.join(path)}:empty"}
    if isinstance(value, dict):
        return {key for name, member in value.items()
                for key in keys_in(member, (*path, *kind_of(value), name))}
    if isinstance(value, list):
        return {key for element in value for key in keys_in(element, (*path, "[]"))}
    return {f"{'.'.join(path)}:{JSON_TYPES[type(value)]}"}


def json_values(text):
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        yield value
        text = text[end:]


class Outputs(ToolTest):
    def outputs(self, name):
        """Each command of the list, with its result and what is listed for it."""
        env = {**os.environ, "SPEND": SPEND, "CGROUP": self.new_cgroup().name}
        for command, listed in sections_of(name).items():
            yield command, self.command("sh", "-c", command, env=env, status=None), listed

    def test_json_keys_and_their_types(self):
        for command, result, listed in self.outputs("keys.txt"):
            found = set().union(*map(keys_in, json_values(result.stdout)))
            self.assertEqual(set(listed) - found, set(), f"{command}\n{result.stderr}")

    def test_csv_columns_and_their_order(self):
        for command, result, listed in self.outputs("columns.txt"):
            self.assertRegex("\t".join(rows_of(result.stderr)[0]) + "\t",
                             "^" + "".join(f"(?:{COLUMNS[name]})\t" for name in listed), command)


class Flags(ToolTest):
    def test_each_subcommand_is_in_the_help(self):
        shown = re.findall(r"(?m)^  (\w+) ", self.kinperf("--help").stdout)
        self.assertEqual(sections_of("flags.txt").keys() - shown, set())

    def test_each_is_in_the_help_or_still_accepted(self):
        for subcommand, listed in sections_of("flags.txt").items():
            shown = self.kinperf(subcommand, "--help").stdout
            hidden = []
            for flag, _, value in (word.partition("=") for word in listed):
                names = flag.split(",")
                if not re.search(rf"(?m)^ +{', '.join(names)}{' [^ ]' if value else '(  |$)'}", shown):
                    self.assertIn(names[-1], UNLISTED_FLAGS, subcommand)
                    hidden += [word for name in names for word in (name, value) if word]
            if hidden:
                self.assertEqual(self.kinperf(subcommand, *hidden, "--help").stdout, shown)


class Metrics(ExportTest):
    def test_names_types_and_labels(self):
        self.start_export("web=comm:none", events="faults,offcpu-time", flags=["--resources"])
        text = self.request()[1]
        for heading, listed in sections_of("metrics.txt").items():
            self.assertIn(f"# TYPE {heading}\n", text)
            for labels in listed:
                self.assertIn(f"\n{heading.split()[0]}{labels} ", text)


class Parameters(ToolTest):
    def test_each_takes_the_ends_of_its_range(self):
        for name, values in sections_of("parameters.txt").items():
            parameter = Path("/sys/module/kinperf/parameters", name)
            for value in values:
                self.set_limit(name, value)
                self.assertEqual(parameter.read_text(), f"{value}\n")
