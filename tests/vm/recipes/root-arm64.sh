# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The arm64 guest's root, which is also the cross compiler's sysroot. No
# maintainer script can run, so the little that they would do is done here.

use_archive bookworm arm64
unpack_with_dependencies "$out" \
	libc6-dev libpfm4-dev libjson-c-dev libncurses-dev libmicrohttpd-dev libgomp1 \
	libelf-dev libzstd-dev libpapi-dev \
	base-files base-passwd libc-bin ncurses-base bash dash coreutils diffutils findutils \
	grep sed mawk util-linux mount procps kmod busybox-static python3 linux-perf
merge_usr "$out"
ln -s mawk "$out/usr/bin/awk"
cp "$out/usr/share/base-passwd/passwd.master" "$out/etc/passwd"
cp "$out/usr/share/base-passwd/group.master" "$out/etc/group"

# On the host, the linker would follow an absolute link out of the sysroot.
find "$out/usr/lib" -lname '/*' -printf '%p %l\n' | while read -r link target; do
	ln -sfnr "$out$target" "$link"
done

# Bytecode is the same on every architecture, and slow to make in a guest.
/usr/bin/python3 -m compileall -q -j0 -s "$out" -p / "$out"/usr/lib/python3.*
