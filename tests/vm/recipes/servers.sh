# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# nginx and Prometheus, for the tool's tests. Debian would start both if they were installed.
# The libraries that nginx needs are in scripts/packages.

use_archive bookworm amd64
unpack_packages "$scratch/deb" nginx prometheus
mv "$scratch"/deb/usr/{sbin/nginx,bin/prometheus,bin/promtool} "$out"
