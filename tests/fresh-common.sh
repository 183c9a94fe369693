# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# What tests/fresh and tests/fresh-guest share.

roots=$top/build/fresh
clone=/home/newcomer/kinperf

# commands PAGE [HEADING]: its indented lines without their comments, and the kinperf commands of
# its tables. It fails if there is none.
commands() {
	awk -v heading="${2:-}" '
		/^```/ { fenced = !fenced }
		/^#/ && !fenced { section = $0; sub(/^#+ /, "", section) }
		fenced || (heading != "" && section != heading) { next }
		/^    / { sub(/^ +/, ""); sub(/ +# .*/, ""); if (sub(/\\$/, "")) printf "%s", $0; else print }
		/^\| [^|]*\? \| `/ { split($0, cell, "`"); print cell[2] (cell[4] ? " && " cell[4] : "") }
	' "$top/$1" | grep .
}
