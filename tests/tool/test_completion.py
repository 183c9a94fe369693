# SPDX-License-Identifier: GPL-2.0
"""What bash offers for a command line that ends at the cursor."""
import unittest
from pathlib import Path

from harness import ROOT, ToolTest

LIBRARY = Path("/usr/share/bash-completion/bash_completion")
SCRIPT = """
. "$1"; . "$2"; shift 2
for COMP_LINE; do
    COMP_POINT=${#COMP_LINE}
    read -ra COMP_WORDS <<<"$COMP_LINE"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMPREPLY=()
    _kinperf kinperf
    echo $(printf '%s\n' "${COMPREPLY[@]}" | sort -u)
done
"""
OFFERS = {
    "kinperf do": "doctor",
    "kinperf doctor --v": "--verify",
    "kinperf stat -e cs --per-c": "--per-comm --per-command --per-cpu",
    "kinperf run --s": "--strict",
    "kinperf run -v whoam": "whoami",
    "kinperf list r": "resource",
    "kinperf stat -e cs,page-f": "cs,page-faults",
    "kinperf record --call-graph d": "dwarf",
    "kinperf trace --scope p": "process",
    "kinperf stat -I 100 -- whoam": "whoami",
}


@unittest.skipUnless(LIBRARY.exists(), "needs the bash-completion package")
class Completion(ToolTest):
    def test_subcommands_options_values_and_the_command(self):
        result = self.command("bash", "-c", SCRIPT, "-", LIBRARY,
                              ROOT / "user/system/completion.bash", *OFFERS)
        self.assertEqual(dict(zip(OFFERS, result.stdout.splitlines())), OFFERS)
