# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Packs the guest's first root: busybox, drivers, the scripts in guest/, and the job.

# Single quotes are the one form that bash and busybox read alike.
quote() {
	local word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

guest_environment() {
	local programs=$top/build/$arch modules=$top/build/module/$lane name

	for name in "${!KINPERF_@}"; do
		quote "$name=${!name}"
	done
	quote "PATH=$programs/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" \
		HOME=/root LANG=C.UTF-8 "TERM=${TERM:-dumb}" "KINPERF_BUILD=$programs" \
		"KINPERF_KO=$modules/module/kinperf.ko" "KINPERF_LANE=$lane" \
		"KINPERF_TEST_MODULES=$modules/tests/modules" "KINPERF_CACHE=$cache"
	[[ -z $out_dir ]] || quote "KINPERF_OUT=$out_dir"
}

write_job() {
	local name

	for name in top cache kernel arch out_dir tmpfs shell piped; do
		echo "$name=$(quote "${!name}")"
	done
	echo "set -- $(guest_environment) $(quote "${command[@]}")"
}

add_drivers() {
	local path

	mkdir "$1/drivers"
	modprobe -C /dev/null -d "$kernel" -S "$(<"$kernel/release")" --show-depends \
		-a virtio_pci virtio_console 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >"$work/drivers"
	touch "$1/drivers/order"
	while read -r path; do
		xz -dcf "$path" >"$1/drivers/${path##*/}.raw"
		echo "${path##*/}.raw" >>"$1/drivers/order"
	done <"$work/drivers"
}

# add_program DIR FILE: the file and its shared libraries, at their own paths.
add_program() {
	{
		echo "$2"
		ldd "$2" 2>/dev/null | grep -o '/.* (0x' | sed 's/ (0x$//' || true
	} | xargs -d '\n' cp -L --parents -t "$1"
}

add_tmpfs_programs() {
	local program tool=$top/build/$arch/bin/kinperf ko=$top/build/module/$lane/module/kinperf.ko

	program=$(cd "$top" && PATH=${tool%/*}:$PATH type -P "${command[0]}") ||
		die "--tmpfs found no program '${command[0]}' to copy into the guest"
	[[ $program == /* ]] || program=$top/$program
	mkdir -p "$1$top"
	add_program "$1" /usr/bin/env
	add_program "$1" "$program"
	[[ ! -e $tool ]] || add_program "$1" "$tool"
	((!load_module)) || cp --parents -t "$1" "$ko"
}

# shellcheck disable=SC2034
make_initramfs() {
	local dir=$work/initramfs ko=$top/build/module/$lane/module/kinperf.ko

	piped=0
	((shell || tmpfs)) || [[ ! -p /dev/stdin && ! -f /dev/stdin ]] || piped=1
	mkdir -p "$dir/run/vm"
	cp "$root/bin/busybox" "$vm/guest/main" "$dir/run/vm"
	cp "$vm/guest/init" "$dir"
	write_job >"$dir/run/vm/job"
	if ((load_module)); then
		cp "$ko" "$dir/run/vm" || die "the module is not built; run without --no-build"
	fi
	if ((tmpfs)); then
		add_tmpfs_programs "$dir"
	else
		add_drivers "$dir"
	fi
	(cd "$dir" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs.cpio"
}
