/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names that the library's files share begin with lkp_, to keep clear of a static linker's own. */
#ifndef LKP_ERROR_H
#define LKP_ERROR_H

#include <errno.h>

#include "libkinperf.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* These fill @error, which may be NULL, and return -@code. */
int lkp_fail(struct kinperf_error *error, int code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* For a cause outside kinperf. @action completes "cannot ...". */
int lkp_fail_system(struct kinperf_error *error, int code, const char *action);

#endif
