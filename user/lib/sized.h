/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Structs that begin with their size, which differs in a caller with an earlier or later header. */
#ifndef LKP_SIZED_H
#define LKP_SIZED_H

#include "libkinperf.h"

struct lkp_shape {
	const char *tag;
	uint32_t first_size;
	uint32_t size; /* as this library knows it */
};

extern const struct lkp_shape lkp_event_shape;
extern const struct lkp_shape lkp_info_shape;
extern const struct lkp_shape lkp_options_shape;
extern const struct lkp_shape lkp_sample_parts_shape;
extern const struct lkp_shape lkp_status_shape;

/* Whether the caller's struct has at least its first released size. */
int lkp_check_size(const struct lkp_shape *shape, const void *callers, struct kinperf_error *error);
/* Copy the caller's struct into one of the library's. Fields that the caller lacks become zero. */
int lkp_copy_in(const struct lkp_shape *shape, void *own, const void *callers,
		struct kinperf_error *error);
/* Fill as much as the caller's struct has room for, and keep its size. Signal-safe. */
int lkp_copy_out(const struct lkp_shape *shape, void *callers, const void *own);

#endif
