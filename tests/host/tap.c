// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tap.h"

static int nr_tests, nr_failed;
static bool failing;

bool tap_check(bool held, const char *file, int line, const char *condition)
{
	if (!held) {
		printf("# %s:%d: not so: %s\n", file, line, condition);
		failing = true;
	}
	return held;
}

bool tap_check_equal(int64_t seen, int64_t expected, const char *file, int line, const char *what)
{
	if (seen != expected)
		printf("# saw %" PRId64 ", expected %" PRId64 "\n", seen, expected);
	return tap_check(seen == expected, file, line, what);
}

bool tap_check_has(const char *text, const char *part, const char *file, int line)
{
	if (!strstr(text, part))
		printf("# the text is: %s\n", text);
	return tap_check(strstr(text, part), file, line, part);
}

bool tap_failing(void)
{
	return failing;
}

void tap_run(void (*test)(void), const char *name)
{
	if (!nr_tests)
		setlinebuf(stdout);
	failing = false;
	test();
	nr_failed += failing;
	printf("%sok %d - %s\n", failing ? "not " : "", ++nr_tests, name);
}

int tap_done(void)
{
	printf("1..%d\n", nr_tests);
	return nr_failed != 0;
}

uint32_t random_below(uint32_t bound)
{
	static bool seeded;

	if (!seeded) {
		const char *given = getenv("KINPERF_SEED");
		unsigned int seed = given ? strtoul(given, NULL, 0) : time(NULL);

		printf("# KINPERF_SEED=%u\n", seed);
		srandom(seed);
		seeded = true;
	}
	return random() % bound;
}

long scaled(long short_run, long full_run, long soak)
{
	const char *scale = getenv("KINPERF_SCALE");

	if (!scale || !strcmp(scale, "short"))
		return short_run;
	return strcmp(scale, "soak") ? full_run : soak;
}
