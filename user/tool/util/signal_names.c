// SPDX-License-Identifier: GPL-2.0
/* The names of signals. glibc has a call for them only from 2.32 on. */
#include "signal_names.h"

#include <signal.h>
#include <stddef.h>

#include "array.h"

#define NAMED(name)              \
	{                        \
		SIG##name, #name \
	}

static const struct {
	int number;
	const char *name;
} names[] = {
	NAMED(HUP),  NAMED(INT),    NAMED(QUIT), NAMED(ILL),	NAMED(TRAP), NAMED(ABRT),
	NAMED(BUS),  NAMED(FPE),    NAMED(KILL), NAMED(USR1),	NAMED(SEGV), NAMED(USR2),
	NAMED(PIPE), NAMED(ALRM),   NAMED(TERM), NAMED(STKFLT), NAMED(CHLD), NAMED(CONT),
	NAMED(STOP), NAMED(TSTP),   NAMED(TTIN), NAMED(TTOU),	NAMED(URG),  NAMED(XCPU),
	NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH),	NAMED(POLL), NAMED(PWR),
	NAMED(SYS),
};

const char *signal_abbreviation(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].number == number)
			return names[i].name;
	return NULL;
}
