# SPDX-License-Identifier: GPL-2.0
"""Counts the results in a job's output. A program that breaks off or says nothing has failed."""
import re
from dataclasses import dataclass, field

KSELFTEST_SKIP = 4
CONTEXT_LINES = 30
TELLING_LINES = 4
# What the runner and the kselftest harness print around any failure.
ROUTINE = re.compile(r"TAP version|1\.\.\d|# Starting|# +(RUN|FAIL|FAILED:|Totals:) |"
                     r"# \w+: Test (failed|terminated by assertion)$|"
                     r"tests/vm/run: (building|waiting|emulating|booting)")
# How the selftests and Python word a failed check, and the seed that repeats it.
COMPLAINT = re.compile(r"WRONG: |\.[ch]:\d+:|Error: |ERROR: |KINPERF_SEED=|: Test (terminated|timed)")


@dataclass
class Skip:
    program: str
    test: str
    reason: str


@dataclass
class Failure:
    title: str
    context: list[str] = field(default_factory=list)

    def in_full(self) -> str:
        return "\n    ".join([self.title, *self.context[-CONTEXT_LINES:]])

    def in_brief(self) -> str:
        """With the last line, the first complaints, and what else there is room for."""
        lines = [line for line in self.context if not ROUTINE.match(line)]
        backwards = range(len(lines))[::-1]
        complaints = (index for index, line in enumerate(lines) if COMPLAINT.search(line))
        chosen = list(dict.fromkeys([*backwards[:1], *complaints, *backwards]))[:TELLING_LINES]
        return "\n    ".join([self.title, *(lines[index] for index in sorted(chosen))])


@dataclass
class Tally:
    passed: int = 0
    failed: list[Failure] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    # The names of the tests that passed or failed, and of their programs.
    ran: set[str] = field(default_factory=set)

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.failed += other.failed
        self.skipped += other.skipped
        self.ran |= other.ran

    def names(self) -> set[str]:
        """Of every test and program, whether it ran or was skipped."""
        return self.ran.union(*((skip.program, skip.test) for skip in self.skipped))

    def __str__(self) -> str:
        return f"{self.passed} passed, {len(self.failed)} failed, {len(self.skipped)} skipped"


def name_of_test(result: str) -> str:
    """The same in every job, so without its number and its remark."""
    return re.sub(r"^(not )?ok\s*\d*\s*(- )?|\s*#.*", "", result)


def judge_program(name: str, lines: list[str], status: int) -> Tally:
    tally, planned, seen, since = Tally(), None, 0, 0
    for index, line in enumerate(lines):
        skip = re.search(r"#\s*skip\S*\s*(.*?)\s*$", line, re.I)
        if plan := re.match(r"1\.\.(\d+)", line):
            planned = (planned or 0) + int(plan[1])
            if skip:
                tally.skipped.append(Skip(name, name, skip[1]))
        elif re.match(r"(not )?ok\b", line):
            seen += 1
            if line.startswith("not"):
                # Some programs explain a failure before its line, and some after.
                tally.failed.append(Failure(f"{name}: {line}",
                                            lines[since:index] + explanation(lines[index + 1:])))
                tally.ran |= {name, name_of_test(line)}
            elif skip:
                tally.skipped.append(Skip(name, name_of_test(line), skip[1]))
            else:
                tally.passed += 1
                tally.ran |= {name, name_of_test(line)}
            since = index + 1

    problem = None
    if status and not tally.failed and not (status == KSELFTEST_SKIP and tally.skipped):
        problem = f"ended with status {status}"
    elif not seen and not tally.skipped:
        problem = "reported no result"
    elif planned != seen:
        problem = f"planned {planned or 'no'} results and gave {seen}"
    if problem:
        tally.failed.append(Failure(f"{name}: {problem}", lines[since:]))
    return tally


def explanation(lines: list[str]) -> list[str]:
    end = next((i for i, line in enumerate(lines) if not re.match(r"#(?! +RUN )| ", line)), None)
    return lines[:end]


def judge(name: str, output: str, status: int) -> Tally:
    """Judges each program that tests/each ran, and then the job as a whole."""
    tally, lines, programs = Tally(), [], 0
    for line in output.splitlines():
        if end := re.fullmatch(r"# ended: (.*), status (\d+), \d+ s", line):
            tally.add(judge_program(end[1], lines, int(end[2])))
            lines, programs = [], programs + 1
        elif line:
            lines.append(line)

    if not programs or any(re.match(r"(not )?ok\b|1\.\.\d", line) for line in lines):
        tally.add(judge_program(name, lines, status))
    elif status > 1 or (status and not tally.failed):
        tally.failed.append(Failure(f"{name}: ended with status {status}", lines))
    return tally
