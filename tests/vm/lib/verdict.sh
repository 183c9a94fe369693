# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Decides from the console whether the kernel came through unharmed.

kernel_trouble='^\[[ 0-9.]+\] (WARNING:|BUG[: ]|kernel BUG|Oops|Kernel panic|UBSAN:'
kernel_trouble+='|.*INFO: .*(stall|blocked for)|watchdog: BUG)|kinperf-vm: failed'

fail_with_log() {
	{
		cat "$work/qemu.log"
		echo "--- kernel console ---"
		tr -d '\r' <"$work/console" | awk 'NR <= 400; NR == 401 { print "(cut; --log keeps all)" }'
	} >&2
	die "$lane: $*"
}

fail_to_boot() {
	local how=emulation last

	if ((kvm)); then
		how=KVM
		forget_kvm_verdict
	fi
	last=$(tr -d '\r' <"$work/console" | awk 'NF { last = $0 } END { print last }')
	if [[ $last ]]; then
		last="its last line was '$last'"
	else
		last="it printed nothing"
	fi
	((!boot_was_late)) || fail_with_log "the guest did not finish booting in $boot_timeout s" \
		"under $how, and $last; on a slow or busy host, raise --boot-timeout"
	((qemu_status != 124)) || fail_with_log "the guest hung while booting under $how," \
		"or needs more than --timeout $timeout seconds; $last"
	((!qemu_status)) || fail_with_log "QEMU ended with status $qemu_status before the guest" \
		"had booted: $(tail -n1 "$work/qemu.log")"
	fail_with_log "the guest stopped while booting under $how, and $last"
}

exit_with_verdict() {
	local trouble status

	[[ -z $kept_log ]] || cp "$work/console" "$kept_log"
	if trouble=$(grep -aEm1 "$kernel_trouble" "$work/console"); then
		trouble=${trouble%$'\r'}
		fail_with_log "${trouble#*[0-9]] }"
	fi
	if ((boot_was_late)) || ! has_booted; then
		fail_to_boot
	fi
	((qemu_status != 124)) ||
		fail_with_log "the guest hung, or needs more than --timeout $timeout seconds"
	# QEMU also exits with 0 after a crash, so only the guest's last word counts.
	status=$(sed -n 's/.*kinperf-vm: exit \([0-9]*\).*/\1/p' "$work/console")
	[[ $status ]] || fail_with_log "the guest stopped before it reported an exit status"
	exit "$status"
}
