// SPDX-License-Identifier: GPL-2.0
#include "units.h"

#include <stdio.h>

#include "alloc.h"
#include "array.h"

static struct scaled scale(double value, double step, const char *const *units, size_t nr_units)
{
	struct scaled result;
	int decimals = 0;
	size_t i = 0;

	for (; i + 1 < nr_units && value >= step - 0.05; i++)
		value /= step;
	if (i)
		decimals = value < 9.995 ? 2 : 1;
	snprintf(result.number, sizeof(result.number), "%.*f", decimals, value);
	result.unit = units[i];
	return result;
}

struct scaled scale_bytes(double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB" };

	return scale(bytes, 1024, units, ARRAY_SIZE(units));
}

struct scaled scale_time(double nanoseconds)
{
	static const char *const units[] = { "us", "ms", "s" };

	return scale(nanoseconds / 1000, 1000, units, ARRAY_SIZE(units));
}

char *scaled_text(const char *prefix, struct scaled amount)
{
	return xasprintf("%s%s%s%s", prefix, amount.number, *amount.unit ? " " : "", amount.unit);
}
