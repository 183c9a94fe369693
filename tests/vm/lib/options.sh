# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The runner's command line.
# shellcheck disable=SC2034

usage() {
	cat <<-EOF
		Usage: tests/vm/run [OPTION...] -- COMMAND [ARG...]

		Builds what is stale, boots a guest, loads the module, and runs COMMAND as root in
		the checkout. The host's files are visible and writes to them are discarded.
		The exit status is COMMAND's, or 125 if the kernel or the runner failed.

		  --kernel NAME  $(lane_names | xargs) (default 6.12)
		  --cpus N       CPUs online at boot (default 2)
		  --maxcpus N    CPUs present; those past --cpus start offline
		  --memory MIB   default 1024
		  --icount       a guest nanosecond is one instruction; no strict boot options
		  --parallel     run the CPUs on host threads of their own, with QEMU 10
		  --no-module    neither build nor load the module
		  --no-build     use what is in build/ as it is
		  --make GOAL    also build this goal of the top Makefile, such as client32
		  --append ARGS  more kernel arguments
		  --out DIR      keep what the guest writes to DIR, which is also \$KINPERF_OUT
		  --log FILE     keep the kernel's console output
		  --timeout S    fail a guest that runs longer (default 900)
		  --boot-timeout S
		                 fail a guest that boots longer (default 60, and for each CPU 4,
		                 or 15 under --icount; ten times that on the debug lane)
		  --progress     tell each step on standard error, even if that is no terminal
		  --tmpfs        for suspend: COMMAND, kinperf and busybox alone, from memory
		  --shell        an interactive shell instead of COMMAND
	EOF
}

need_number() {
	[[ $2 =~ ^[1-9][0-9]*$ ]] || die "$1 takes a positive whole number, not '$2'"
}

set_option() {
	case $1 in
	--kernel) select_lane "$2" ;;
	--append) append+=" $2" ;;
	--make) more_goals+=("$2") ;;
	--out) out_dir=$(realpath -m "$2") ;;
	--log) kept_log=$2 ;;
	--boot-timeout) need_number "$@" && boot_timeout=$2 ;;
	*) need_number "$@" && printf -v "${1#--}" %s "$2" ;;
	esac
}

check_options() {
	if ((shell)); then
		((!${#command[@]})) || die "--shell takes no command"
		command=(bash -i)
	fi
	((${#command[@]})) || die "no command; put one after --, or see --help"
	((${maxcpus:=$cpus} >= cpus)) || die "--maxcpus $maxcpus is less than --cpus $cpus"
	((!parallel || !icount)) || die "--icount runs one CPU at a time; drop it or --parallel"
	[[ $arch == x86_64 ]] || ((!parallel && !tmpfs)) ||
		die "--parallel and --tmpfs need an x86 kernel; choose another with --kernel"
	[[ -z $out_dir ]] || ((!tmpfs)) || die "--tmpfs shares no folder; drop it or --out"
	[[ -z $out_dir ]] || mkdir -p "$out_dir" || die "cannot create the --out folder $out_dir"
	: "${timeout:=$((shell ? 0 : 900))}"
	if [[ -z $boot_timeout ]]; then
		boot_timeout=$((60 + (icount ? 15 : 4) * cpus))
		[[ $lane != debug ]] || boot_timeout=$((10 * boot_timeout))
	fi
}

parse_options() {
	select_lane 6.12
	cpus=2 maxcpus='' memory=1024 timeout='' boot_timeout='' append='' out_dir='' kept_log=''
	icount=0 parallel=0 tmpfs=0 shell=0 load_module=1 build=1 progress=0 more_goals=()
	[[ ! -t 2 ]] || progress=1

	while (($#)); do
		case $1 in
		--kernel | --cpus | --maxcpus | --memory | --timeout | --boot-timeout | \
			--make | --append | --out | --log)
			(($# > 1)) || die "$1 needs a value; see --help"
			set_option "$1" "$2"
			shift
			;;
		--icount | --parallel | --tmpfs | --shell | --progress) printf -v "${1#--}" 1 ;;
		--no-module) load_module=0 ;;
		--no-build) build=0 ;;
		-h | --help) usage && exit ;;
		--) shift && break ;;
		-*) die "unknown option $1; see --help" ;;
		*) break ;;
		esac
		shift
	done
	command=("$@")
	check_options
}
