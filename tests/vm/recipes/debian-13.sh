# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Debian 13's /usr: QEMU 10 for --parallel, and the compiler that lane 7 needs.

use_archive trixie amd64
unpack_with_dependencies "$out" qemu-system-x86 \
	gcc make libc6-dev libelf1t64 libdw1t64 libssl3t64 kmod \
	bash dash coreutils diffutils findutils grep sed mawk perl-base
ln -s mawk "$out/usr/bin/awk"
