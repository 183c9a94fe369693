// SPDX-License-Identifier: GPL-2.0
/* Numbers, sizes, durations, signals and choices on the command line. */
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"
#include "clock.h"
#include "message.h"
#include "options.h"
#include "text.h"
#include "signal_names.h"

#define DIGITS "0123456789"
#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define GIB (1ULL << 30)
#define TIB (1ULL << 40)

/* Leaves room to add a duration to the time of day. */
#define MAX_DURATION_NS ((uint64_t)INT64_MAX)

struct unit {
	const char *suffix;
	uint64_t factor;
};

/* Returns the value times its unit. A long double holds any 64-bit integer exactly. */
static long double parse_scaled(const struct given_option *option, const struct unit *units,
				const char *expected)
{
	char *text = text_trimmed(option->value);
	size_t length = strspn(text, DIGITS);

	if (text[length] == '.' && strspn(text + length + 1, DIGITS))
		length += 1 + strspn(text + length + 1, DIGITS);

	const char *suffix = text + length + strspn(text + length, " ");

	while (units->suffix && strcasecmp(suffix, units->suffix) != 0)
		units++;
	if (!length || !units->suffix)
		die("%s cannot take '%s'; give %s", option->flag, option->value, expected);

	long double value = strtold(text, NULL) * units->factor;

	free(text);
	return value;
}

static uint64_t check_whole(const struct given_option *option, long double value, uint64_t min,
			    uint64_t max)
{
	long double whole = roundl(value);

	/* "1.1k" is whole, though not in binary. */
	if (fabsl(value - whole) > 1e-6L || whole < min || whole > max)
		die("%s cannot take '%s'; give a whole number from %" PRIu64 " to %" PRIu64,
		    option->flag, option->value, min, max);
	return (uint64_t)whole;
}

uint64_t option_number(const struct given_option *option, uint64_t min, uint64_t max)
{
	static const struct unit units[] = { { "", 1 }, {} };

	return check_whole(option, parse_scaled(option, units, "a whole number, with no sign"), min,
			   max);
}

uint64_t option_count(const struct given_option *option, uint64_t min, uint64_t max)
{
	static const struct unit units[] = {
		{ "", 1 }, { "k", 1e3 }, { "M", 1e6 }, { "G", 1e9 }, { "T", 1e12 }, {},
	};

	return check_whole(option, parse_scaled(option, units, "a count such as 500, 20k or 1.5M"),
			   min, max);
}

uint64_t option_size(const struct given_option *option, uint64_t bare_unit, uint64_t max)
{
	const struct unit units[] = {
		{ "", bare_unit }, { "B", 1 },	  { "K", KIB },	  { "KB", KIB },  { "KiB", KIB },
		{ "M", MIB },	   { "MB", MIB }, { "MiB", MIB }, { "G", GIB },	  { "GB", GIB },
		{ "GiB", GIB },	   { "T", TIB },  { "TB", TIB },  { "TiB", TIB }, {},
	};
	long double bytes = ceill(parse_scaled(option, units, "a size such as 512K or 4M"));

	if (bytes > max)
		die("%s cannot take '%s'; give at most %" PRIu64 " bytes", option->flag,
		    option->value, max);
	return (uint64_t)bytes;
}

uint64_t option_duration(const struct given_option *option, uint64_t bare_unit, uint64_t min)
{
	const struct unit units[] = {
		{ "", bare_unit },
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "m", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC },
		{},
	};
	long double time = roundl(parse_scaled(option, units, "a time such as 250ms, 30s or 2m"));

	if (time < min)
		die("%s cannot take '%s'; give at least %gms", option->flag, option->value,
		    (double)min / NSEC_PER_MSEC);
	if (time > MAX_DURATION_NS)
		die("%s cannot take '%s'; give less than 292 years", option->flag, option->value);
	return (uint64_t)time;
}

int option_signal(const struct given_option *option)
{
	char *text = text_trimmed(option->value);
	const int found = strspn(text, DIGITS) ? (int)option_number(option, 1, SIGRTMAX) :
						 signal_number(text);

	if (!found)
		die("%s cannot take '%s'; give a signal from 'kill -l', such as TERM", option->flag,
		    option->value);
	free(text);
	return found;
}

size_t option_choice(const struct given_option *option, const char *const *choices)
{
	char *text = text_trimmed(option->value);
	size_t index = 0;

	while (choices[index] && strcasecmp(text, choices[index]) != 0)
		index++;
	free(text);
	if (choices[index])
		return index;

	char *list = xstrdup(choices[0]);

	for (size_t i = 1; choices[i]; i++) {
		char *longer =
			xasprintf("%s%s%s", list, choices[i + 1] ? ", " : " or ", choices[i]);

		free(list);
		list = longer;
	}
	die("%s cannot take '%s'; give %s", option->flag, option->value, list);
}
