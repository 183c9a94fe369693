// SPDX-License-Identifier: GPL-2.0
/* CREATE, which builds a family, and DESCRIBE, which says how one was built. Process context only. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "base/limit.h"
#include "calls/create.h"
#include "calls/events.h"
#include "probes/sample.h"
#include "setup/growth.h"
#include "setup/hotplug.h"
#include "setup/registration.h"
#include "setup/sources.h"
#include "setup/teardown.h"
#include "state/accounts.h"
#include "state/slot.h"
#include "state/status.h"

#define CREATE_FLAGS                                                                           \
	(KINPERF_CREATE_DISABLED | KINPERF_CREATE_ENABLE_ON_EXEC | KINPERF_CREATE_OWN_COUNTS | \
	 KINPERF_CREATE_SHARE_PMU)
#define RECORDS                                                               \
	(KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM | KINPERF_RECORDS_MMAP | \
	 KINPERF_RECORDS_MEMBER | KINPERF_RECORDS_EXEC_COUNTS | KINPERF_RECORDS_ARGUMENTS)
#define SAMPLE_PARTS                                                                       \
	(KINPERF_SAMPLE_TOTALS | KINPERF_SAMPLE_KERNEL_CHAIN | KINPERF_SAMPLE_USER_CHAIN | \
	 KINPERF_SAMPLE_USER_STACK)

static bool has_valid_rings(const struct kinperf_create *request)
{
	if (!request->ring_size)
		return !request->records && !request->sample_parts && !request->watermark;
	return is_power_of_2(request->ring_size) && request->ring_size >= PAGE_SIZE &&
	       request->ring_size <= KINPERF_MAX_RING_SIZE &&
	       request->watermark <= request->ring_size / 2;
}

static bool has_valid_records(const struct kinperf_create *request)
{
	if (!(request->records & KINPERF_RECORDS_EXEC_COUNTS))
		return true;
	return request->records & KINPERF_RECORDS_MEMBER &&
	       request->flags & KINPERF_CREATE_OWN_COUNTS;
}

static bool has_valid_stack_size(const struct kinperf_create *request)
{
	if (!(request->sample_parts & KINPERF_SAMPLE_USER_STACK))
		return !request->stack_size;
	return IS_ALIGNED(request->stack_size, sizeof(u64)) &&
	       request->stack_size <= KINPERF_MAX_STACK_SIZE;
}

static int check_request(struct kinperf_create *request)
{
	const u64 shortest = (u64)kp_limit(KINPERF_LIMIT_PUBLISH_US) * NSEC_PER_USEC;

	if (request->flags & ~CREATE_FLAGS || request->records & ~RECORDS ||
	    request->sample_parts & ~SAMPLE_PARTS || request->reserved)
		return -EINVAL;
	if (!request->nr_events || request->follow > KINPERF_FOLLOW_NONE ||
	    request->publish_interval > KINPERF_MAX_PUBLISH_INTERVAL)
		return -EINVAL;
	if (!has_valid_rings(request) || !has_valid_records(request) ||
	    !has_valid_stack_size(request))
		return -EINVAL;
	/* Only the events themselves can tell which of them are system calls. */
	if (request->nr_events > kp_limit(KINPERF_LIMIT_FAMILY_EVENTS) + KINPERF_SYSCALL_EVENTS)
		return kp_refuse(&request->refusal, KINPERF_LIMIT_FAMILY_EVENTS);
	if (request->publish_interval && request->publish_interval < shortest)
		return kp_refuse(&request->refusal, KINPERF_LIMIT_PUBLISH_US);
	return 0;
}

static struct kp_family *alloc_family(const struct kinperf_create *request)
{
	struct kp_family *family;

	/* The sources lie behind the events. At most, each event has its own. */
	family = kvzalloc(struct_size(family, events, request->nr_events) +
				  request->nr_events * sizeof(*family->sources),
			  GFP_KERNEL_ACCOUNT);
	if (!family)
		return NULL;

	family->nr_events = request->nr_events;
	family->capacity.events = request->nr_events;
	family->sources = (struct kp_source *)(family->events + family->nr_events);
	family->create_flags = request->flags;
	family->needs = request->flags & KINPERF_CREATE_OWN_COUNTS ? KP_NEEDS_OWN_COUNTS : 0;
	family->publish_interval = request->publish_interval;
	if (!family->publish_interval)
		family->publish_interval =
			max(KINPERF_DEFAULT_PUBLISH_INTERVAL,
			    (u64)kp_limit(KINPERF_LIMIT_PUBLISH_US) * NSEC_PER_USEC);
	family->records = request->records;
	family->sample_parts = request->sample_parts;
	family->watermark = request->watermark;
	family->max_sample_rate = kp_limit(KINPERF_LIMIT_SAMPLE_RATE);
	family->follow = request->follow;
	family->enable_on_exec = request->flags & KINPERF_CREATE_ENABLE_ON_EXEC;
	family->privileged = perfmon_capable();
	family->creator = get_current_cred();
	family->creator_pid = get_pid(task_tgid(current));
	family->pid_ns = get_pid_ns(task_active_pid_ns(current));
	family->tag = get_random_u64();
	mutex_init(&family->attach_lock);
	raw_spin_lock_init(&family->lock);
	kp_notifier_init(&family->notifier);
	kp_sources_init(family);
	return family;
}

static int check_sampling(struct kp_family *family, const struct kinperf_create *request)
{
	size_t largest_sample;

	if (family->sample_parts & KINPERF_SAMPLE_KERNEL_CHAIN && !family->privileged)
		return -EPERM;
	if (!request->ring_size)
		return 0;

	/* stack_size is still 0, so this leaves the room that the other parts need. */
	family->stack_size =
		min_t(size_t, request->stack_size, KP_MAX_RECORD_SIZE - kp_sample_max_size(family));
	largest_sample = family->nr_sampled ? kp_sample_max_size(family) : 0;
	return kp_ring_is_large_enough(request, largest_sample) ? 0 : -EMSGSIZE;
}

static int alloc_memory(struct kp_family *family, struct kinperf_create *request)
{
	int err;

	/* The backend makes one for each thread that perf attaches to, so root is limited too. */
	err = kp_charge_family(&family->charge, (u64)request->ring_size * nr_cpu_ids,
			       family->privileged, !family->privileged || family->outlet,
			       &request->refusal);
	if (err)
		return err;
	err = kp_mapping_alloc(&family->mapping, request, family->publish_interval);
	if (err)
		return err;
	kp_status_init(family, !(request->flags &
				 (KINPERF_CREATE_DISABLED | KINPERF_CREATE_ENABLE_ON_EXEC)));
	return kp_slots_alloc(family, request) ?: kp_accounts_start(family);
}

static int set_up(struct kp_family *family, struct kinperf_create *request)
{
	const int err = alloc_memory(family, request) ?: kp_probes_get(family);

	if (err)
		return err;
	family->holds_probes = true;
	kp_hotplug_add(family);
	return 0;
}

static int build(struct kp_family *family, struct kinperf_create *request)
{
	const int err = kp_events_parse(family, request) ?: check_sampling(family, request);

	if (err)
		return err;
	family->capacity.sources = family->nr_sources;
	family->capacity.sampled = family->nr_sampled;
	return set_up(family, request) ?: kp_sources_get_counters(family, request);
}

static void clear_refusal(struct kinperf_create *request)
{
	request->refusal = KP_NO_REFUSAL;
	request->reason = KINPERF_REASON_NONE;
	request->pmu_errno = 0;
}

static int try_create(struct kp_family **result, struct kinperf_create *request)
{
	struct kp_family *family = alloc_family(request);
	int err;

	clear_refusal(request);
	if (!family)
		return -ENOMEM;
	err = build(family, request);
	if (!err)
		*result = family;
	else if (err == -EINTR && family->holds_probes)
		kp_family_close(family); /* a worker may still be getting its counters */
	else
		kp_family_discard(family);
	return err;
}

struct kp_family *kp_create(struct kinperf_create *request)
{
	struct kp_teardown_watch watch;
	struct kp_family *family = NULL;
	int err;

	clear_refusal(request);
	err = check_request(request);
	if (err)
		return ERR_PTR(err);
	kp_teardown_watch_begin(&watch);
	do {
		err = try_create(&family, request);
	} while (kp_teardown_may_cure(&watch, &err, &request->refusal));
	return err ? ERR_PTR(err) : family;
}

/* A disabled family with no events yet, and no fd. It does not wait for teardowns. */
struct kp_family *kp_create_growing(const struct kp_outlet *outlet, enum kinperf_follow follow,
				    struct kinperf_refusal *refusal)
{
	struct kinperf_create request = {
		.flags = KINPERF_CREATE_DISABLED,
		.nr_events = min_t(u32, kp_limit(KINPERF_LIMIT_FAMILY_EVENTS), KP_MAX_GROWN_EVENTS),
		.follow = follow,
		.records = KP_RECORDS_TO_COME,
		.refusal = KP_NO_REFUSAL,
	};
	struct kp_family *family = alloc_family(&request);
	int err;

	if (!family)
		return ERR_PTR(-ENOMEM);
	family->outlet = outlet;
	family->nr_events = 0;
	family->capacity.sources = request.nr_events;
	family->capacity.sampled = kp_limit(KINPERF_LIMIT_SAMPLED_EVENTS);
	kp_growth_init(family);
	err = set_up(family, &request);
	if (!err)
		return family;
	*refusal = request.refusal;
	kp_family_discard(family);
	return ERR_PTR(err);
}

int kp_describe(const struct kp_family *family, struct kinperf_create *request)
{
	const u64 events = request->events;
	const u32 room = request->nr_events;

	if (request->reserved)
		return -EINVAL;
	*request = (struct kinperf_create){
		.flags = family->create_flags,
		.events = events,
		.nr_events = family->nr_events,
		.follow = family->follow,
		.publish_interval = family->publish_interval,
		.records = family->records,
		.sample_parts = family->sample_parts,
		.ring_size = family->mapping.layout->ring_size,
		.watermark = family->watermark,
		.stack_size = family->stack_size,
		.refusal = KP_NO_REFUSAL,
	};
	if (!events)
		return 0;
	if (room < family->nr_events)
		return -EMSGSIZE;
	return kp_events_copy_out(family, u64_to_user_ptr(events));
}
