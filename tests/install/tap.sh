# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Steps that build on each other, as TAP. The caller must not set errexit.

steps=0

# step FUNCTION: it fails at its first failing command, and no later step runs.
step() {
	local output status start=$SECONDS

	output=$(exec 2>&1 && set -exo pipefail && "$1")
	status=$?
	((++steps))
	if ((status)); then
		tail -n 60 <<<"$output" | sed 's/^/# /'
		echo "not ok $steps ${1//_/ }"
		echo "1..$steps"
		exit 1
	fi
	echo "ok $steps ${1//_/ } # $((SECONDS - start)) s"
}

run_steps() {
	local name

	for name; do
		step "$name"
	done
	echo "1..$steps"
}

# errexit overlooks a command after "!".
fails() {
	if "$@"; then return 1; fi
}
