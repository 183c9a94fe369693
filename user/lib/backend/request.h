/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A call of perf_event_open, and what becomes of it. */
#ifndef LKP_BACKEND_REQUEST_H
#define LKP_BACKEND_REQUEST_H

#include <errno.h>
#include <kinperf.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>

struct lkp_request {
	struct perf_event_attr *attr;
	pid_t pid;
	int cpu;
	int group_fd;
	unsigned long flags;
};

enum lkp_verdict {
	LKP_SERVED,
	LKP_DECLINED, /* it went to native perf, unless that was ruled out */
	LKP_REFUSED, /* the backend gave an error of its own */
	LKP_REOPENED, /* an event that was served has become a native one */
	LKP_UNREACHED, /* there is no backend to ask, so it went to native perf */
	LKP_NR_VERDICTS
};

struct lkp_outcome {
	enum lkp_verdict verdict;
	int result; /* an fd, or a negative errno */
	char field[KINPERF_FIELD_SIZE]; /* what decided it; may be empty */
};

static inline struct lkp_outcome lkp_outcome_of(enum lkp_verdict verdict, const char *field,
						int result)
{
	struct lkp_outcome outcome = { .verdict = verdict, .result = result };

	memcpy(outcome.field, field, strnlen(field, sizeof(outcome.field) - 1));
	return outcome;
}

/* How the library and the preload library differ. */
struct lkp_policy {
	long (*syscall)(long number, ...); /* leads to native perf */
	bool is_strict; /* no inherited event on a task goes there */
	/* May be NULL. The request's attr is NULL unless the kernel has shown that it can be read. */
	void (*report)(const struct lkp_request *request, const struct lkp_outcome *outcome);
};

/* Returns an fd or a negative errno. */
static inline int lkp_open_natively(const struct lkp_policy *policy,
				    const struct lkp_request *request)
{
	const long fd = policy->syscall(SYS_perf_event_open, request->attr, (long)request->pid,
					(long)request->cpu, (long)request->group_fd, request->flags,
					0L);

	return fd < 0 ? -errno : (int)fd;
}

#endif
