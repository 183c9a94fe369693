// SPDX-License-Identifier: GPL-2.0
/* The limits, as module parameters. They may be read from any context. */
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/threads.h>
#include <linux/time64.h>

#include "base/limit.h"

struct limit {
	const char *name;
	unsigned int value, lowest, highest;
};

static struct limit limits[KINPERF_LIMIT_SLOTS] = {
	[KINPERF_LIMIT_USER_FAMILIES] = { "max_user_families", 256, 0, UINT_MAX },
	[KINPERF_LIMIT_USER_LOCKED_KB] = { "max_user_locked_kb", SZ_1M, 0, UINT_MAX },
	/* A slot must fit in one per-CPU allocation. */
	[KINPERF_LIMIT_FAMILY_EVENTS] = { "max_family_events", 512, 1, 640 },
	[KINPERF_LIMIT_TASK_FAMILIES] = { "max_task_families", 32, 1, KP_MAX_TASK_FAMILIES },
	[KINPERF_LIMIT_COUNTERS] = { "max_counters", 1024, 0, UINT_MAX },
	[KINPERF_LIMIT_SAMPLE_RATE] = { "max_sample_rate", 100000, 1, 10000000 },
	[KINPERF_LIMIT_PUBLISH_US] = { "min_publish_us", 100, 20, 60 * USEC_PER_SEC },
	[KINPERF_LIMIT_MEMBERS] = { "max_members", PID_MAX_LIMIT, 0, INT_MAX },
	[KINPERF_LIMIT_FAMILY_OVERLAPS] = { "max_family_overlaps", 4096, 1, 65536 },
	[KINPERF_LIMIT_SAMPLED_EVENTS] = { "max_sampled_events", 16, 0, 64 },
	[KINPERF_LIMIT_TURN_EVENTS] = { "max_turn_events", 64, 0, 640 },
};

static int set_limit(const char *text, const struct kernel_param *parameter)
{
	const struct limit *limit = container_of(parameter->arg, struct limit, value);

	return param_set_uint_minmax(text, parameter, limit->lowest, limit->highest);
}

static const struct kernel_param_ops limit_operations = {
	.set = set_limit,
	.get = param_get_uint,
};

#define LIMIT_PARAMETER(name, limit, description)                             \
	module_param_cb(name, &limit_operations, &limits[limit].value, 0644); \
	MODULE_PARM_DESC(name, description)

LIMIT_PARAMETER(max_user_families, KINPERF_LIMIT_USER_FAMILIES,
		"Families that one user may have open");
LIMIT_PARAMETER(max_user_locked_kb, KINPERF_LIMIT_USER_LOCKED_KB,
		"KiB of rings that one user may have");
LIMIT_PARAMETER(max_family_events, KINPERF_LIMIT_FAMILY_EVENTS, "Events in one family (up to 640)");
LIMIT_PARAMETER(max_task_families, KINPERF_LIMIT_TASK_FAMILIES,
		"Families that one task may be in (up to 64)");
LIMIT_PARAMETER(max_counters, KINPERF_LIMIT_COUNTERS, "Counters on the whole machine");
LIMIT_PARAMETER(max_sample_rate, KINPERF_LIMIT_SAMPLE_RATE,
		"Samples of one event on one CPU in a second");
LIMIT_PARAMETER(min_publish_us, KINPERF_LIMIT_PUBLISH_US,
		"Shortest publish interval in microseconds (from 20)");
LIMIT_PARAMETER(max_members, KINPERF_LIMIT_MEMBERS, "Members on the whole machine");
LIMIT_PARAMETER(max_family_overlaps, KINPERF_LIMIT_FAMILY_OVERLAPS,
		"Combinations of families that one user, or one privileged family, may make");
LIMIT_PARAMETER(max_sampled_events, KINPERF_LIMIT_SAMPLED_EVENTS,
		"Sampled events in one family (up to 64)");
LIMIT_PARAMETER(max_turn_events, KINPERF_LIMIT_TURN_EVENTS,
		"Events that take turns in one unprivileged family (up to 640)");

unsigned int kp_limit(enum kinperf_limit limit)
{
	return READ_ONCE(limits[limit].value);
}

/* For a caller that is held to @value, which may be less than the whole of @limit. */
int kp_refuse_at(struct kinperf_refusal *refusal, enum kinperf_limit limit, u32 value)
{
	refusal->limit = limit;
	refusal->value = value;
	return -EDQUOT;
}

int kp_refuse(struct kinperf_refusal *refusal, enum kinperf_limit limit)
{
	return kp_refuse_at(refusal, limit, kp_limit(limit));
}

const char *kp_limit_name(enum kinperf_limit limit)
{
	return limits[limit].name;
}
