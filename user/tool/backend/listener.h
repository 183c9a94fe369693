/* SPDX-License-Identifier: GPL-2.0 */
/* Hears from the preload library, in the program and in all that it starts. */
#ifndef KINPERF_TOOL_BACKEND_LISTENER_H
#define KINPERF_TOOL_BACKEND_LISTENER_H

#include "protocol.h"

struct listener {
	int fd; /* readable when there are reports */
	bool prints; /* each report */
	char key[PRELOAD_KEY_LENGTH + 1];
	unsigned long long counts[LKP_NR_VERDICTS];
	/* Why the last request that found no backend did not. */
	char unreached[KINPERF_FIELD_SIZE];
	/* What decided the last inherited event that was not served. */
	char field[KINPERF_FIELD_SIZE];
};

/* Also puts its address in the environment. May die. */
void listener_open(struct listener *listener);
/* Takes one report. Returns false if none is waiting. */
bool listener_take(struct listener *listener);
/* Takes those that are waiting, and no later ones. */
void listener_close(struct listener *listener);

#endif
