#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# detect.sh SOURCE SYMVERS COMPILER...: print a #define for each section of SOURCE that compiles, and
# for each symbol that only some kernels export, which no compiler can tell.
source=$1 symvers=$2
shift 2

# Without the sections it must compile, or every answer below would be a false "no".
if ! errors=$("$@" -fsyntax-only "$source" 2>&1); then
	reason=$(printf '%s\n' "$errors" | sed -n 's/.*error:.*"\(kinperf needs.*\)"/\1/p' | head -n1)
	printf '%s\n' "${reason:-$errors}" >&2
	exit 1
fi

errors=$("$@" -Werror -fsyntax-only -DTRY_FEATURES "$source" 2>&1)
case $errors in
*KP_END:*) ;;
*) printf '%s\n' "$errors" >&2 && exit 1 ;;
esac
sed -n 's/^#line 1 "\(KP_HAVE_.*\)"/\1/p' "$source" | while read -r feature; do
	case $errors in
	*"$feature:"*) ;;
	*) echo "#define $feature 1" ;;
	esac
done
for symbol in find_ge_pid int_active_memcg; do
	! grep -qw "$symbol" "$symvers" || echo "#define KP_EXPORTS_$symbol 1"
done
