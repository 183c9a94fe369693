// SPDX-License-Identifier: GPL-2.0
#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "family/diagnosis.h"
#include "util/alloc.h"
#include "util/text.h"

void report(enum verdict verdict, const char *subject, const char *format, ...)
{
	static const char *const labels[] = {
		[FINE] = "ok", [SKIPPED] = "skip", [IMPAIRED] = "warn", [BROKEN] = "FAIL"
	};
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	printf("%-5s %-9s ", labels[verdict], subject);
	text_put_terminal(stdout, text, 0);
	putchar('\n');
	free(text);
}

void report_error(enum verdict verdict, const char *subject, const struct kinperf_error *error)
{
	char *diagnosis = diagnose(error);

	report(verdict, subject, "%s", diagnosis);
	free(diagnosis);
}
