// SPDX-License-Identifier: LGPL-2.1-or-later
/* The fields are named by position, since a caller's may be newer than the header at hand. */
#include <stdio.h>

#include "error.h"
#include "fields.h"

#define FLAGS_OFFSET 40
/* The kernel's own bound, with the smallest pages. */
#define MAX_ATTR_SIZE 4096

static const struct field {
	size_t end;
	const char *name;
} fields[] = {
	{ 4, "type" },
	{ 8, "size" },
	{ 16, "config" },
	{ 24, "sample_period" },
	{ 32, "sample_type" },
	{ 40, "read_format" },
	{ 48, NULL },
	{ 52, "wakeup_events" },
	{ 56, "bp_type" },
	{ 64, "config1" },
	{ 72, "config2" },
	{ 80, "branch_sample_type" },
	{ 88, "sample_regs_user" },
	{ 92, "sample_stack_user" },
	{ 96, "clockid" },
	{ 104, "sample_regs_intr" },
	{ 108, "aux_watermark" },
	{ 110, "sample_max_stack" },
	{ 112, NULL },
	{ 116, "aux_sample_size" },
	{ 120, NULL },
	{ 128, "sig_data" },
	{ 136, "config3" },
};

/* One for each bit, as the little-endian machines that kinperf runs on lay them out. */
static const char *const flags[] = {
	"disabled",
	"inherit",
	"pinned",
	"exclusive",
	"exclude_user",
	"exclude_kernel",
	"exclude_hv",
	"exclude_idle",
	"mmap",
	"comm",
	"freq",
	"inherit_stat",
	"enable_on_exec",
	"task",
	"watermark",
	"precise_ip",
	"precise_ip",
	"mmap_data",
	"sample_id_all",
	"exclude_host",
	"exclude_guest",
	"exclude_callchain_kernel",
	"exclude_callchain_user",
	"mmap2",
	"comm_exec",
	"use_clockid",
	"context_switch",
	"write_backward",
	"namespaces",
	"ksymbol",
	"bpf_event",
	"aux_output",
	"cgroup",
	"text_poke",
	"build_id",
	"inherit_thread",
	"remove_on_exec",
	"sigtrap",
};

static const char *field_at(size_t offset, unsigned int bit)
{
	if (offset >= FLAGS_OFFSET && (offset - FLAGS_OFFSET) * 8 + bit < ARRAY_SIZE(flags))
		return flags[(offset - FLAGS_OFFSET) * 8 + bit];
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (offset < fields[i].end)
			return fields[i].name;
	return NULL;
}

bool lkp_find_set_field(const void *attr, size_t start, size_t size, char name[LKP_FIELD_NAME_SIZE])
{
	const unsigned char *bytes = attr;

	for (size_t offset = start; offset < size; offset++) {
		const char *known;

		if (!bytes[offset])
			continue;
		known = field_at(offset, __builtin_ctz(bytes[offset]));
		if (known)
			snprintf(name, LKP_FIELD_NAME_SIZE, "%s", known);
		else
			snprintf(name, LKP_FIELD_NAME_SIZE, "field at byte %zu", offset);
		return true;
	}
	return false;
}

int lkp_attr_size(const struct perf_event_attr *attr, struct kinperf_error *error)
{
	/* Not attr->size: the caller's struct may be shorter than the one that is declared here. */
	const uint32_t size = ((const uint32_t *)attr)[1] ?: PERF_ATTR_SIZE_VER0;

	if (size >= PERF_ATTR_SIZE_VER0 && size <= MAX_ATTR_SIZE)
		return (int)size;
	return lkp_fail(error, EINVAL,
			"an attr's size is %u; set it to sizeof(struct perf_event_attr)", size);
}

bool lkp_kernel_filter_differs(const struct kinperf_event *event)
{
	return kinperf_event_ignores_filters(event) && !kinperf_event_is_clock(event);
}
