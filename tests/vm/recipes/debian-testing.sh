# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Debian testing's /usr: the newest compiler and libraries.

use_archive forky amd64
unpack_build_root "$out"
