# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# A small 6.12 with what stock kernels lack, as the lane's own .config here says. The item
# has the same parts as kernel-debian.sh's; its image keeps its symbols.

source=$("$vm/fetch" linux-source)
mkdir "$scratch/linux"
cd "$scratch/linux" || exit
tar -I 'xz -T0' -xf "$source/linux.tar.xz" --strip-components=1

[[ $lane != clang ]] || export LLVM=-19
cat "$vm"/recipes/kernel-{small,"$lane"}.config >"$scratch/wanted"
make KCONFIG_ALLCONFIG="$scratch/wanted" allnoconfig
# Kconfig drops an option without a word when its dependencies are not met.
if grep '^CONFIG_' "$scratch/wanted" | grep -vxFf .config; then
	die "the options above did not take; add what they depend on to kernel-$lane.config"
fi
nice make -j"$(nproc)" vmlinux modules

release=$(make -s kernelrelease)
echo "$release" >"$out/release"
cp vmlinux "$out/image"
make INSTALL_MOD_PATH="$out" modules_install
make run-command KBUILD_RUN_COMMAND="scripts/package/install-extmod-build $out/build"
cp .config "$out/build"
ln -sfn "$final/build" "$out/lib/modules/$release/build"
