/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that are mostly valid, and now and then damaged. */
#ifndef HELPERS_RANDOM_REQUEST_H
#define HELPERS_RANDOM_REQUEST_H

#include "family.h"

/* A copy in the thread's own buffer, good until the next, in which a bit may be flipped. */
#define RANDOM_REQUEST(type, ...) \
	((type *)damaged_copy(&(type){ .size = sizeof(type), __VA_ARGS__ }, sizeof(type)))
void *damaged_copy(const void *request, size_t size);

/* Usually the good one; otherwise one that leads to no memory of the process. */
void *random_pointer(void *good);

/* Once, as root, before the first request for a family. */
void random_requests_prepare(void);
struct kinperf_create *random_create_request(void);

#endif
