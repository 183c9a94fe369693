// SPDX-License-Identifier: GPL-2.0
/* glibc gives the names of signals only from 2.32 on. */
#include "signal_names.h"

#include <ctype.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"

#define NAMED(name)              \
	{                        \
		SIG##name, #name \
	}

/* Where a signal has two names, the first is the one that is printed. */
static const struct {
	int number;
	const char *name;
} names[] = {
	NAMED(HUP),  NAMED(INT),    NAMED(QUIT), NAMED(ILL),	NAMED(TRAP), NAMED(ABRT),
	NAMED(BUS),  NAMED(FPE),    NAMED(KILL), NAMED(USR1),	NAMED(SEGV), NAMED(USR2),
	NAMED(PIPE), NAMED(ALRM),   NAMED(TERM), NAMED(STKFLT), NAMED(CHLD), NAMED(CONT),
	NAMED(STOP), NAMED(TSTP),   NAMED(TTIN), NAMED(TTOU),	NAMED(URG),  NAMED(XCPU),
	NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH),	NAMED(POLL), NAMED(PWR),
	NAMED(SYS),  NAMED(IO),
};

const char *signal_abbreviation(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].number == number)
			return names[i].name;
	return NULL;
}

/* RTMIN or RTMAX, perhaps with an offset such as +3 or -2. */
static int real_time_number(const char *name)
{
	const bool is_from_min = !strncasecmp(name, "RTMIN", strlen("RTMIN"));
	long offset = 0;
	char *end;

	if (!is_from_min && strncasecmp(name, "RTMAX", strlen("RTMAX")) != 0)
		return 0;
	name += strlen("RTMIN");
	if (*name) {
		offset = strtol(name + 1, &end, 10);
		if (*name != (is_from_min ? '+' : '-') || !isdigit((unsigned char)name[1]) ||
		    *end || offset > SIGRTMAX - SIGRTMIN)
			return 0;
	}
	return is_from_min ? SIGRTMIN + (int)offset : SIGRTMAX - (int)offset;
}

int signal_number(const char *name)
{
	if (!strncasecmp(name, "SIG", strlen("SIG")))
		name += strlen("SIG");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(name, names[i].name))
			return names[i].number;
	return real_time_number(name);
}
