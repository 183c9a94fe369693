// SPDX-License-Identifier: GPL-2.0
/* Linked into the sanitized tool, so that it reports alike whoever runs it, and however. */
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdbool.h>
#include <stdlib.h>

/* harness.py looks there after each test. */
#define OPTIONS "log_path=/run/lock/kinperf-report:print_stacktrace=1"

typeof(exit) __real_exit;

static bool left_early;

const char *__asan_default_options(void)
{
	return OPTIONS;
}

const char *__ubsan_default_options(void)
{
	return OPTIONS;
}

/* die() and --help free nothing. Only a return from main() is checked for leaks. */
void __wrap_exit(int status)
{
	left_early = true;
	__real_exit(status);
}

int __lsan_is_turned_off(void)
{
	return left_early;
}
