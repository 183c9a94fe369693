/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own variables, for what no file shows: whether a tracepoint has a probe. */
#ifndef HELPERS_KCORE_H
#define HELPERS_KCORE_H

#include "machine.h"

/* False if the kernel hides its memory or one of these symbols. */
bool kernel_addresses(const char *const *symbols, __u64 *addresses, int count);
int kernel_int_at(__u64 address);

#endif
