# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# A stock Debian kernel. Every kernel item holds:
#   image      what QEMU boots
#   release    its uname -r
#   build/     its headers, for kbuild
#   lib/modules/RELEASE/

debian_arch=${flavour##*-}
target=
[[ $suite != trixie ]] || target=/trixie-backports
use_archive "$suite" "$debian_arch"

headers=$(dependencies "linux-headers-$flavour$target" '^linux-headers-[0-9]')
release=${headers#linux-headers-}
mapfile -t packages < <(
	echo "$headers"
	echo "linux-image-$release"
	dependencies "$headers" '^linux-headers-.*-common'
	dependencies "linux-image-$release" '^linux-(binary|modules|base)-[0-9]' | grep -v unsigned
)
# kbuild's programs run on the host, whatever the kernel is for.
kbuild=$(dependencies "$headers" '^linux-kbuild-[^:]*$')
unpack_packages "$out" "${packages[@]}" "$kbuild:amd64"
merge_usr "$out"

echo "$release" >"$out/release"
ln -s "usr/src/$headers" "$out/build"
sed -i "s|/usr/src/|$final/usr/src/|" "$out/build/Makefile"
ln -sfn "$final/build" "$out/lib/modules/$release/build"
depmod -b "$out" "$release"

image=$(find "$out" -type f -name 'vmlinuz*' -print -quit)
if [[ $arch == x86_64 ]]; then
	# An emulated CPU takes seconds to decompress a kernel, so QEMU gets the ELF file.
	source=$(env -u APT_CONFIG "$vm/fetch" linux-source)
	"$source/scripts/extract-vmlinux" "$image" >"$out/image"
else
	cp "$image" "$out/image"
fi
