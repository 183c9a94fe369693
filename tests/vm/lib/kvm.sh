# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Decides whether to use KVM. On some hosts, nested ones above all, /dev/kvm opens but is far
# slower than emulation, and only a boot shows that.

trial_seconds=10
# Its first line says whom the verdict is for. The second is why KVM is of no use, or empty.
kvm_verdict=$cache/kvm-verdict

# Boots as far as the first process, and prints what went wrong, if anything did.
try_kvm() {
	local status=0

	touch "$work/trial.console"
	setpriv --pdeathsig TERM timeout --foreground -k 2 "$trial_seconds" qemu-system-x86_64 \
		-accel kvm -cpu host -M "$x86_board" "${bare_machine[@]}" -m 512 -smp 2 \
		-serial "file:$work/trial.console" -kernel "$kernel/image" -initrd "$work/initramfs.cpio" \
		-append 'console=ttyS0 quiet panic=-1 rdinit=/run/vm/busybox -- reboot -f' \
		</dev/null >"$work/trial.log" 2>&1 || status=$?
	if ((status == 124 || status == 137)); then
		echo "a trial boot with KVM did not finish in $trial_seconds seconds"
	elif ((status)); then
		echo "QEMU cannot use KVM ($(head -n1 "$work/trial.log"))"
	elif ! grep -q 'reboot: Restarting system' "$work/trial.console"; then
		echo "a trial boot with KVM crashed"
	fi
}

# A reboot, another QEMU or a new group, such as kvm, may each change the verdict.
verdict_key() {
	echo "$(</proc/sys/kernel/random/boot_id) $(type -P qemu-system-x86_64) $(id -G)"
}

# A busy host can fail one trial, so a verdict also ends after a day.
verdict_holds() {
	[[ $(find "$kvm_verdict" -mtime 0 2>/dev/null) && $(head -n1 "$kvm_verdict") == "$(verdict_key)" ]]
}

forget_kvm_verdict() {
	rm -f "$kvm_verdict"
}

# Sets kvm to 1 or 0.
# shellcheck disable=SC2034
choose_accelerator() {
	local lock obstacle tell=note

	kvm=0
	[[ $arch == x86_64 ]] && ((!icount)) || return 0
	exec {lock}>"$kvm_verdict.lock"
	flock "$lock"
	if verdict_holds; then
		obstacle=$(sed -n 2p "$kvm_verdict")
	else
		note "trying KVM, for at most $trial_seconds seconds"
		obstacle=$(try_kvm)
		printf '%s\n' "$(verdict_key)" "$obstacle" >"$kvm_verdict"
		tell=say
	fi
	exec {lock}>&-

	if [[ $obstacle ]]; then
		$tell "emulating the CPUs, because $obstacle; to try again, remove $kvm_verdict"
	else
		kvm=1
	fi
}
