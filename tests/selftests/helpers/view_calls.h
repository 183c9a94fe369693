/* SPDX-License-Identifier: GPL-2.0 */
/* Random calls on the backend, for calls.c. Its fds are shared by threads, like the families'. */
#ifndef HELPERS_VIEW_CALLS_H
#define HELPERS_VIEW_CALLS_H

#include <sys/types.h>

/* Each returns its call's result, with errno set. */
long open_view_at_random(int device, pid_t target);
long control_view_at_random(int device);
long map_view_at_random(void);

#endif
