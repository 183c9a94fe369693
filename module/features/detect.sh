#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# detect.sh SOURCE COMPILER...: print a #define for each section of SOURCE that compiles.
source=$1
shift

# With no section chosen it must compile, or every answer below would be a false "no".
if ! errors=$("$@" -fsyntax-only "$source" 2>&1); then
	reason=$(printf '%s\n' "$errors" | sed -n 's/.*error:.*"\(kinperf needs.*\)"/\1/p' | head -n1)
	printf '%s\n' "${reason:-$errors}" >&2
	exit 1
fi

sed -n 's/^#ifdef TRY_//p' "$source" | while read -r feature; do
	if "$@" -Werror -fsyntax-only "-DTRY_$feature" "$source" 2>/dev/null; then
		echo "#define KP_HAVE_$feature 1"
	fi
done
