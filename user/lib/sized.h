/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Structs that begin with their size, which is larger in a caller that has a later header. */
#ifndef LKP_SIZED_H
#define LKP_SIZED_H

#include "libkinperf.h"

/* Whether the caller's struct has at least @size bytes. @name is its tag. */
int lkp_check_size(const void *callers, size_t size, const char *name, struct kinperf_error *error);
/* Copy the caller's struct into one of @size bytes. */
int lkp_copy_in(void *copy, size_t size, const void *callers, const char *name,
		struct kinperf_error *error);
/* Fill the caller's struct from one of @size bytes, and keep its size. Signal-safe. */
int lkp_copy_out(void *callers, const void *known, size_t size);

#endif
