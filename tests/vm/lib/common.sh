# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and the lane table, for every script that works with guests.

vm=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
top=$(realpath "$vm/../..")
cache=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/kinperf")
PATH=$PATH:/usr/sbin:/sbin
# shellcheck source=scripts/progress.sh
. "$top/scripts/progress.sh"

say() {
	echo "${0#"$top"/}: $*" >&2
}

# 125 keeps our own failures apart from a command's, as in timeout(1).
die() {
	say "$@"
	exit 125
}

lane_names() {
	awk '!/^#/ { print $1 }' "$vm/lanes"
}

# Sets lane, arch, suite and flavour.
select_lane() {
	read -r lane arch suite flavour < <(awk -v name="$1" '!/^#/ && $1 "" == name' "$vm/lanes") ||
		die "no kernel is named '$1'; choose one of: $(lane_names | xargs)"
}
