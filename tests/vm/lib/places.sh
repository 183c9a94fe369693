# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Lets no more guests run than there are host CPUs, over all of a user's checkouts.

tell_of_the_wait() {
	((${told_of_the_wait:-0})) || note "waiting for other guests to end, since each needs a host CPU"
	told_of_the_wait=1
}

# take_places N: waits for N places, or for all there are, and holds them until exit.
take_places() {
	local dir=$cache/places total wanted queue place fd
	local -A held=()

	total=$(nproc)
	wanted=$(($1 < total ? $1 : total))
	mkdir -p "$dir"
	# Only the head of the queue collects places, so two cannot each hold half.
	exec {queue}>"$dir/queue"
	flock -n "$queue" || { tell_of_the_wait && flock "$queue"; }
	while :; do
		for ((place = 0; place < total && ${#held[@]} < wanted; place++)); do
			exec {fd}>"$dir/$place"
			if flock -n "$fd"; then
				held[$place]=$fd
			else
				exec {fd}>&-
			fi
		done
		((${#held[@]} < wanted)) || break
		tell_of_the_wait
		sleep 0.2
	done
	exec {queue}>&-
}
