/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What passes between 'kinperf run' and the preload library. */
#ifndef LKP_PRELOAD_PROTOCOL_H
#define LKP_PRELOAD_PROTOCOL_H

#include <stdint.h>

#include "backend/request.h"

#define PRELOAD_LIBRARY "libkinperf-preload.so"
#define PRELOAD_STRICT_VARIABLE "KINPERF_STRICT"
#define PRELOAD_LOG_VARIABLE "KINPERF_LOG"
/*
 * A key, and then the name of an abstract socket. Unlike an fd, a name outlasts whatever the program
 * closes. Anybody can list those names, so the key tells the program's datagrams from a stranger's.
 */
#define PRELOAD_RUN_VARIABLE "KINPERF_RUN"
#define PRELOAD_KEY_LENGTH 16

/* The datagram for each request. Its texts end with a NUL. */
struct preload_report {
	char key[PRELOAD_KEY_LENGTH];
	uint32_t verdict; /* enum lkp_verdict */
	uint32_t is_inherited;
	char field[KINPERF_FIELD_SIZE];
	char line[256];
};

#endif
