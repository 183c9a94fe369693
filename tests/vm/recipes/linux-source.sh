# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Debian's 6.12 source: the archive for the debug lane, and from it the
# kselftest harness and runner, checkpatch, extract-vmlinux, and perf's tables of x86 events.

use_archive bookworm amd64
unpack_packages "$scratch/deb" linux-source-6.12
mv "$scratch"/deb/usr/src/linux-source-6.12.tar.xz "$out/linux.tar.xz"
tar -C "$out" -I 'xz -T0' -xf "$out/linux.tar.xz" --strip-components=1 \
	--wildcards --no-wildcards-match-slash \
	'*/scripts/'{checkpatch.pl,spelling.txt,const_structs.checkpatch,extract-vmlinux} \
	'*/tools/testing/selftests/'{'kselftest*',run_kselftest.sh,lib.mk} \
	'*/tools/perf/pmu-events/'{jevents.py,metric.py,arch/x86}
