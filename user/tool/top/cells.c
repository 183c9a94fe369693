// SPDX-License-Identifier: GPL-2.0
#include "cells.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/clock.h"
#include "util/units.h"

struct cell cell(const char *format, ...)
{
	struct cell result;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

struct cell count_cell(double count)
{
	const char *prefix = " kMGTPE";

	if (count < 99999.5)
		return cell("%.*f", count > 0 && count < 9.95 && count != floor(count), count);
	for (; count >= 999.95 && prefix[1]; prefix++)
		count /= 1000;
	return cell("%.1f%c", count, *prefix);
}

struct cell share_cell(uint64_t part, uint64_t whole)
{
	return whole ? cell("%.0f%%", 100.0 * (double)part / (double)whole) : cell("-");
}

static struct cell bytes_cell(double bytes)
{
	const struct scaled scaled = scale_bytes(bytes);
	const size_t length = strlen(scaled.number);

	/* From 1000.0 to 1023.9, there is no room for the decimal. */
	return cell("%.*s%s", (int)(length > strlen("999.9") ? strlen("1023") : length),
		    scaled.number, scaled.unit);
}

/* The waits of thousands of tasks add up to far more than any machine's CPUs do. */
static struct cell percent_cell(double percent)
{
	return percent < 9999.95 ? cell("%.1f%%", percent) : cell("%s%%", count_cell(percent).text);
}

static struct cell seconds_cell(double seconds)
{
	return cell("%.*fs", seconds < 9999 ? 2 : 0, seconds);
}

struct cell total_cell(const struct kinperf_event *event, double total)
{
	switch (kinperf_event_unit(event)) {
	case KINPERF_UNIT_NANOSECONDS:
		return seconds_cell(total / NSEC_PER_SEC);
	case KINPERF_UNIT_BYTES:
		return bytes_cell(total);
	default:
		return count_cell(total);
	}
}

struct cell interval_cell(const struct kinperf_event *event, double value, double seconds)
{
	if (kinperf_event_is_level(event))
		return total_cell(event, value);
	if (seconds <= 0)
		return cell("-");

	const double rate = value / seconds;

	switch (kinperf_event_unit(event)) {
	case KINPERF_UNIT_NANOSECONDS:
		return percent_cell(100 * rate / NSEC_PER_SEC);
	case KINPERF_UNIT_BYTES:
		return bytes_cell(rate);
	default:
		return count_cell(rate);
	}
}
