# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# PostgreSQL, for the benchmark. Debian would start it if it were installed.
# The libraries that it needs are in scripts/packages.

use_archive bookworm amd64
unpack_packages "$scratch/deb" postgresql-15 postgresql-client-15
# Its programs find their other files by these relative paths.
cd "$scratch/deb/usr" || exit
cp -a --parents lib/postgresql/15/bin/{initdb,pg_ctl,pgbench,postgres} \
	lib/postgresql/15/lib/{dict_snowball,plpgsql}.so share/postgresql/15 "$out"
rm -r "$out/share/postgresql/15/man"
