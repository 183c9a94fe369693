# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Builds QEMU's command line, runs it, and passes the guest's streams on.

# Initcalls that take seconds under emulation, for things that no test uses.
slow_initcalls=init_kprobe_trace,trace_eval_init
slow_initcalls+=,jent_mod_init,bpf_tcp_ca_kfunc_init,bpf_dummy_struct_ops_init

# On the default board, routing one PCI interrupt takes an emulated CPU two seconds.
x86_board=q35,sata=off,smbus=off
bare_machine=(-nodefaults -no-user-config -display none -no-reboot)

add_machine() {
	local accel=tcg,thread=single cpu=qemu64

	if [[ $arch == arm64 ]]; then
		# The emulated PMU counts instructions only under icount.
		qemu=(qemu-system-aarch64 -M 'virt,gic-version=3' -cpu neoverse-n1 -accel "$accel"
			-icount 'shift=0,sleep=off')
		cmdline+=(console=ttyAMA0)
		return
	fi

	qemu=(qemu-system-x86_64)
	cmdline+=(console=ttyS0 tsc=reliable no_timer_check)
	if ((icount)); then
		qemu+=(-icount 'shift=0,sleep=off')
	elif ((kvm)); then
		accel=kvm cpu=host
	else
		cpu+=,+smep,+smap
		((!parallel)) || use_qemu_10
	fi
	qemu+=(-M "$x86_board" -accel "$accel" -cpu "$cpu")
}

# With a thread for each CPU, QEMU 7.2 soon crashes a kernel that patches its own text.
use_qemu_10() {
	local usr=$debian_13/usr lib=$debian_13/usr/lib/x86_64-linux-gnu

	accel=tcg,thread=multi
	qemu=(env "QEMU_MODULE_DIR=$lib/qemu" "$lib/ld-linux-x86-64.so.2" --library-path "$lib"
		"$usr/bin/qemu-system-x86_64" -L "$usr/share/qemu" -L "$usr/share/seabios")
}

add_kernel() {
	# Elsewhere, ftrace warns of what this would have hidden when the module looks a function up.
	case $lane in
	6.12 | 6.12-rt | arm64) slow_initcalls+=,ftrace_check_for_weak_functions ;;
	esac
	cmdline+=(panic=-1 oops=panic loglevel=5 printk.time=1 printk.devkmsg=on "maxcpus=$cpus"
		cryptomgr.notests "initcall_blacklist=$slow_initcalls")
	# KASAN finds all that poisoning would. Allocation traces (slub_debug=U) are too slow.
	if ((!icount)) && [[ $lane != debug ]]; then
		cmdline+=(slub_debug=FZP page_poison=1 preempt=full mitigations=off)
	fi
	qemu+=(-kernel "$kernel/image" -initrd "$work/initramfs.cpio" -append "${cmdline[*]}$append")
}

# share TAG DIR [OPTIONS]
share() {
	qemu+=(-virtfs "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:-}")
}

# Output goes to plain files, which never make QEMU hold data back at power-off.
add_devices() {
	touch "$work"/{console,stream.out,stderr}
	qemu+=(-serial "file:$work/console")
	if ((tmpfs)); then
		qemu+=(-serial "file:$work/stream.out" -serial "file:$work/stderr")
		return
	fi

	qemu+=(-device 'virtio-serial-pci,ioeventfd=off,max_ports=3')
	if ((shell)); then
		qemu+=(-chardev 'stdio,id=tty,signal=off' -device 'virtconsole,chardev=tty')
	fi
	mkfifo "$work/stream.in"
	qemu+=(-chardev "pipe,id=out,path=$work/stream" -device 'virtserialport,chardev=out,nr=1'
		-chardev "file,id=err,path=$work/stderr" -device 'virtserialport,chardev=err,nr=2')
	share host / ,readonly=on
	[[ $root == / ]] || share root "$root" ,readonly=on
	[[ -z $out_dir ]] || share out "$out_dir"
}

# A port has no end of file, so the input is encoded and a lone dot ends it.
feed_stdin() {
	exec > >(exec 2>/dev/null >"$work/stream.in" && cat && echo .)
	exec base64 2>/dev/null
}

has_booted() {
	grep -aq 'kinperf-vm: booted' "$work/console"
}

# watch_boot PID: ends a QEMU whose guest is not up in time. Sets boot_was_late.
# shellcheck disable=SC2034
watch_boot() {
	local deadline=$((SECONDS + boot_timeout))

	boot_was_late=0
	while [[ -d /proc/$1 ]] && ! has_booted; do
		if ((SECONDS > deadline)); then
			boot_was_late=1
			kill "$1" 2>/dev/null || true
			return
		fi
		sleep 0.2
	done
}

# Sets qemu_status.
# shellcheck disable=SC2034
run_qemu() {
	local qemu cmdline=() pid copiers=()

	add_machine
	qemu+=("${bare_machine[@]}" -m "$memory" -smp "$maxcpus")
	add_kernel
	add_devices

	note "booting the $lane kernel"
	setpriv --pdeathsig TERM timeout --foreground -k 5 "$timeout" "${qemu[@]}" \
		<&0 2>"$work/qemu.log" &
	pid=$!
	tail -c +1 -f -s 0.1 --pid "$pid" "$work/stream.out" &
	copiers+=($!)
	tail -c +1 -f -s 0.1 --pid "$pid" "$work/stderr" >&2 &
	copiers+=($!)
	if ((piped)); then
		feed_stdin <&0 &
	fi

	watch_boot "$pid"
	qemu_status=0
	wait "$pid" || qemu_status=$?
	# A copier fails when its reader has gone, which is the reader's business.
	wait "${copiers[@]}" || true
}
