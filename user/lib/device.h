/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LKP_DEVICE_H
#define LKP_DEVICE_H

#include "libkinperf.h"

/* Returns the new family's fd, and keeps no other open. */
int lkp_device_create(const struct kinperf_events *events, const struct kinperf_options *options,
		      struct kinperf_error *error);

#endif
