# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Debian 11's /usr: the compiler that lane 5.10 needs, and the oldest libraries that are supported.

use_archive bullseye amd64
unpack_build_root "$out"
merge_usr "$out"
mv "$out/lib64" "$out/usr"
