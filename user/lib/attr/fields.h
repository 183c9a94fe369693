/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the two conversions share about struct perf_event_attr. */
#ifndef LKP_ATTR_FIELDS_H
#define LKP_ATTR_FIELDS_H

#include <asm/perf_regs.h>

#include "libkinperf.h"

/* The registers that come with a copy of the stack. A family's layout has the same. */
#ifdef __aarch64__
#define LKP_USER_REGS ((1ULL << (PERF_REG_ARM64_PC + 1)) - 1)
#else
#define LKP_USER_REGS (((1ULL << (PERF_REG_X86_SS + 1)) - 1) | 0xffULL << PERF_REG_X86_R8)
#endif

#define LKP_FIELD_NAME_SIZE 40

/* Whether any of the bytes from @start to @size is not zero, and then the first such field's name. */
bool lkp_find_set_field(const void *attr, size_t start, size_t size,
			char name[LKP_FIELD_NAME_SIZE]);
/* Its size, which is the first released one for 0 as in the kernel, or a negative errno. */
int lkp_attr_size(const struct perf_event_attr *attr, struct kinperf_error *error);
/* Whether perf counts none of it with exclude_kernel, where kinperf counts all of it. */
bool lkp_kernel_filter_differs(const struct kinperf_event *event);

#endif
