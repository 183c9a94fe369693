# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tells how far a long step has come, while the step's own output goes to a log.

# in_background COMMAND...: as "COMMAND &", but Ctrl-C still ends it.
in_background() {
	(
		trap - INT QUIT
		"$@"
	) </dev/null &
}

# await PID TELL...: waits for a background job and returns its status. Meanwhile it runs TELL
# with the seconds so far: every 10 seconds at first, and later a tenth of that time apart.
await() {
	local start=$SECONDS next=10 elapsed

	while [[ -d /proc/$1 ]]; do
		elapsed=$((SECONDS - start))
		if ((elapsed >= next)); then
			"${@:2}" "$elapsed"
			next=$((elapsed + (elapsed < 100 ? 10 : elapsed / 10)))
		fi
		sleep 0.1
	done
	wait "$1"
}

# tell_last_line TITLE LOG SECONDS
tell_last_line() {
	local last

	last=$(tail -n 5 "$2" 2>/dev/null | tr '\r' '\n' | awk 'NF { $1 = $1; last = $0 } END { print last }')
	echo "  $1, $3 s${last:+: ${last:0:90}}" >&2
}
