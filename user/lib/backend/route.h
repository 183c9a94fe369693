/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sends a call of perf_event_open to the backend, or else to native perf. */
#ifndef LKP_BACKEND_ROUTE_H
#define LKP_BACKEND_ROUTE_H

#include "request.h"

/* As the system call: an fd with errno as it was, or -1. */
int lkp_route(const struct lkp_policy *policy, const struct lkp_request *request);

#endif
