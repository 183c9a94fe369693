// SPDX-License-Identifier: LGPL-2.1-or-later
/* The words for each way in which the module refuses CREATE and ATTACH. */
#include <stdio.h>
#include <unistd.h>

#include "error.h"
#include "family.h"
#include "limit.h"
#include "refusal.h"

static const char *why_options_are_invalid(const struct kinperf_create *request)
{
	uint32_t ring = request->ring_size, stack = request->stack_size, page = getpagesize();

	if (ring && (ring & (ring - 1) || ring < page || ring > KINPERF_MAX_RING_SIZE))
		return "ring_size is not valid; use a power of two from one page to 1 GiB";
	if (request->watermark > ring / 2)
		return "the watermark is too high; use at most half of ring_size";
	if (!ring && (request->records || request->sample_parts))
		return "records and samples need rings; set ring_size";
	if (request->records & KINPERF_RECORDS_EXEC_COUNTS &&
	    !(request->records & KINPERF_RECORDS_MEMBER &&
	      request->flags & KINPERF_CREATE_OWN_COUNTS))
		return "exec records have no counts to carry; add KINPERF_RECORDS_MEMBER and KINPERF_CREATE_OWN_COUNTS";
	if (request->publish_interval > KINPERF_MAX_PUBLISH_INTERVAL)
		return "the publish interval is too long; use at most 60 s, in nanoseconds";
	if (request->follow > KINPERF_FOLLOW_NONE)
		return "follow is not valid; use a KINPERF_FOLLOW_* value";
	if (stack % 8 || stack > KINPERF_MAX_STACK_SIZE ||
	    !stack != !(request->sample_parts & KINPERF_SAMPLE_USER_STACK))
		return "stack_size is not valid; use a multiple of 8 up to 65528 with KINPERF_SAMPLE_USER_STACK, and 0 without";
	return "flags, records or sample_parts has bits that the module does not take; check them against kinperf.h";
}

/* A failure record for each event, and one for lost tasks, must fit in an eighth of a ring. */
static bool has_room_for_failures(const struct kinperf_create *request)
{
	const size_t record_size =
		sizeof(struct kinperf_failure_record) + sizeof(struct kinperf_record_trailer);

	return (request->nr_events + 1) * record_size <= request->ring_size / 8;
}

/* The why_*() functions give NULL for a code that they have nothing particular to say about. */
static const char *why_options(int code, const struct kinperf_create *request,
			       const struct kinperf_info *info)
{
	switch (code) {
	case EINVAL:
		if (request->records & KINPERF_RECORDS_ARGUMENTS &&
		    !(info->features & KINPERF_FEATURE_ARGUMENTS))
			return "the loaded module is too old to record arguments; load the one that came with this library";
		return why_options_are_invalid(request);
	case EMSGSIZE:
		if (!has_room_for_failures(request))
			return "the rings are too small for so many events; use larger rings, or fewer events";
		return "the rings are too small for the largest sample; use larger rings, a lower watermark or a smaller stack copy";
	case EPERM:
		if (request->sample_parts & KINPERF_SAMPLE_KERNEL_CHAIN)
			return "kernel call chains need CAP_PERFMON; ask for user chains alone, or run as root";
		return "it needs CAP_PERFMON; run as root";
	case EOPNOTSUPP:
		if (request->flags & KINPERF_CREATE_SHARE_PMU &&
		    request->sample_parts & KINPERF_SAMPLE_TOTALS)
			return LKP_TOTALS_IN_TURNS;
		if (!(info->features & KINPERF_FEATURE_MMAP_RECORDS))
			return "this kernel does not show new mappings to kinperf; drop KINPERF_RECORDS_MMAP and read /proc/PID/maps";
		if (request->records & KINPERF_RECORDS_MMAP)
			return "kinperf cannot hook new mappings; if the sysctl kernel.ftrace_enabled is 0, set it to 1";
		return "this kernel cannot give the records or sample parts asked for; ask for fewer";
	default:
		return NULL;
	}
}

int lkp_explain_create(struct kinperf_error *error, int code, const struct kinperf_create *request,
		       const struct kinperf_events *events, const struct kinperf_info *info)
{
	const struct kinperf_refusal *refusal = &request->refusal;
	char subject[200] = "cannot create a family", where[24] = "";
	const char *why;

	if (refusal->cpu >= 0)
		snprintf(where, sizeof(where), " on CPU %d", refusal->cpu);
	if (refusal->event >= 0 && (size_t)refusal->event < events->count) {
		const struct kinperf_event *event = &events->array[refusal->event];

		snprintf(subject, sizeof(subject), "cannot %s '%.128s'%s",
			 event->sample_period ? "sample" : "count",
			 kinperf_events_name(events, refusal->event), where);
		why = lkp_why_event(code, event, request);
	} else {
		why = why_options(code, request, info);
	}

	if (code == EDQUOT)
		lkp_explain_limit(error, refusal, lkp_limit_needed(request, events, info), subject);
	else if (why)
		lkp_fail(error, code, "%s: %s", subject, why);
	else
		lkp_fail_system(error, code, subject + sizeof("cannot"));
	if (error)
		error->refusal = *refusal;
	return -code;
}

static const char *why_attach(int code, uint32_t status)
{
	switch (code) {
	case EPERM:
		if (status & KINPERF_STATUS_PRIVILEGED)
			return "it is a kernel thread, or the caller lacks the CAP_PERFMON that created the family; choose a user process, and keep the capability";
		return "it is another user's, setuid, not dumpable or a kernel thread, or the family is another user's; choose a process of your own, or run as root";
	case ESRCH:
		if (status & KINPERF_STATUS_ENDED)
			return "the family ended when its last member exited; create a new one";
		return "no such process is running; check the pid with ps";
	case EBADF:
		return "that is not a pidfd; get one from pidfd_open()";
	case EBUSY:
		return "the family has a cgroup as its target; create another family for this task";
	case EAGAIN:
		return "the tree grew faster than it could be followed; try again";
	case EINVAL:
		return "the target or the scope is not valid; give a positive pid, or 0 for this thread, and a KINPERF_SCOPE_* value";
	default:
		return NULL;
	}
}

static const char *why_attach_cgroup(int code)
{
	switch (code) {
	case EPERM:
		return "the family is another user's, or the caller lacks the CAP_PERFMON that created it; create a family of your own";
	case ESRCH:
		return "it has been removed; open the one that has taken its place";
	case EBADF:
		return "the fd is not a directory of cgroup2 that is open for reading; open one with O_RDONLY";
	case EBUSY:
		return "the family has tasks or another cgroup as its target; create a new one";
	case EOPNOTSUPP:
		return "it lies too deep in the hierarchy; choose a cgroup above it";
	case EINVAL:
		return "the module is too old for cgroups, or the family does not follow all births; load a newer module, and use KINPERF_FOLLOW_ALL";
	default:
		return NULL;
	}
}

int lkp_explain_attach(struct kinperf_error *error, int code, const struct kinperf_attach *request,
		       const struct kinperf_family *family)
{
	const bool is_cgroup = request->flags & KINPERF_ATTACH_CGROUP;
	const char *why = is_cgroup ? why_attach_cgroup(code) :
				      why_attach(code, lkp_status_flags(family));
	char subject[48] = "cannot attach this process";

	if (is_cgroup)
		snprintf(subject, sizeof(subject), "cannot attach to the cgroup");
	else if (request->flags & KINPERF_ATTACH_PIDFD)
		snprintf(subject, sizeof(subject), "cannot attach to fd %d", request->target);
	else if (request->target)
		snprintf(subject, sizeof(subject), "cannot attach to pid %d", request->target);

	if (code == EDQUOT)
		lkp_explain_limit(error, &request->refusal, 0, subject);
	else if (why)
		lkp_fail(error, code, "%s: %s", subject, why);
	else
		lkp_fail_system(error, code, subject + sizeof("cannot"));
	if (error)
		error->refusal = request->refusal;
	return -code;
}
