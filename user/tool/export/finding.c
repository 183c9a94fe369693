// SPDX-License-Identifier: GPL-2.0
#include "finding.h"

#include <stdarg.h>
#include <stdio.h>

void finding_add_error(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	finding->errors++;
	va_start(arguments, format);
	vsnprintf(finding->last_error.message, sizeof(finding->last_error.message), format,
		  arguments);
	va_end(arguments);
}

void finding_explain(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(finding->absence, sizeof(finding->absence), format, arguments);
	va_end(arguments);
}
