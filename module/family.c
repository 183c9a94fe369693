// SPDX-License-Identifier: GPL-2.0
/*
 * Families: their creation, their teardown, and the changes of state between the two. Probes call
 * kp_family_enable_at_exec() and kp_family_end_if_empty(); the rest is for process context.
 */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "adoption.h"
#include "family.h"
#include "hotplug.h"
#include "main.h"
#include "member.h"
#include "probe.h"
#include "refresh.h"
#include "sample.h"
#include "slot.h"
#include "status.h"

#define CREATE_FLAGS \
	(KINPERF_CREATE_DISABLED | KINPERF_CREATE_ENABLE_ON_EXEC | KINPERF_CREATE_OWN_COUNTS)
#define RECORDS                                                               \
	(KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM | KINPERF_RECORDS_MMAP | \
	 KINPERF_RECORDS_MEMBER)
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
	if (!has_valid_rings(request) || !has_valid_stack_size(request))
		return -EINVAL;
	if (request->nr_events > kp_limit(KINPERF_LIMIT_FAMILY_EVENTS))
		return kp_refuse(&request->refusal, KINPERF_LIMIT_FAMILY_EVENTS);
	if (request->publish_interval && request->publish_interval < shortest)
		return kp_refuse(&request->refusal, KINPERF_LIMIT_PUBLISH_US);
	return 0;
}

/* Also takes apart a family that was only partly built. */
static void destroy_family(struct kp_family *family)
{
	if (family->holds_probes) {
		kp_hotplug_remove(family);
		kp_dismiss_all(family);
		kp_events_put_counters(family);
		kp_probes_put(family);
	}
	irq_work_sync(&family->notify);
	kp_pool_destroy(&family->own_counts_pool);
	free_percpu(family->slots);
	kp_mapping_free(&family->mapping);
	kp_uncharge(&family->charge);
	put_pid_ns(family->pid_ns);
	put_cred(family->creator);
	kvfree(family);
}

static void tear_down(struct work_struct *work)
{
	destroy_family(container_of(work, struct kp_family, teardown));
}

/* Teardown takes several grace periods, which close() should not wait for. */
void kp_family_close(struct kp_family *family)
{
	queue_work(kp_workqueue, &family->teardown);
}

static struct kp_family *alloc_family(const struct kinperf_create *request)
{
	struct kp_family *family;

	family = kvzalloc(struct_size(family, events, request->nr_events), GFP_KERNEL_ACCOUNT);
	if (!family)
		return NULL;

	family->nr_events = request->nr_events;
	family->needs = request->flags & KINPERF_CREATE_OWN_COUNTS ? KP_NEEDS_OWN_COUNTS : 0;
	family->publish_interval = request->publish_interval;
	if (!family->publish_interval)
		family->publish_interval =
			max(KINPERF_DEFAULT_PUBLISH_INTERVAL,
			    (u64)kp_limit(KINPERF_LIMIT_PUBLISH_US) * NSEC_PER_USEC);
	family->records = request->records;
	family->sample_parts = request->sample_parts;
	family->max_sample_rate = kp_limit(KINPERF_LIMIT_SAMPLE_RATE);
	family->follow = request->follow;
	family->enable_on_exec = request->flags & KINPERF_CREATE_ENABLE_ON_EXEC;
	family->privileged = perfmon_capable();
	family->creator = get_current_cred();
	family->pid_ns = get_pid_ns(task_active_pid_ns(current));
	family->tag = get_random_u64();
	mutex_init(&family->attach_lock);
	raw_spin_lock_init(&family->lock);
	init_irq_work(&family->notify, kp_status_announce);
	init_waitqueue_head(&family->waiters);
	INIT_WORK(&family->teardown, tear_down);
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
	const struct kp_own_counts *counts;
	int err;

	err = kp_charge_caller(&family->charge, (u64)request->ring_size * nr_cpu_ids,
			       family->privileged, &request->refusal);
	if (err)
		return err;
	err = kp_mapping_alloc(&family->mapping, family->nr_events, request->ring_size,
			       family->publish_interval);
	if (err)
		return err;
	kp_status_init(family, !(request->flags &
				 (KINPERF_CREATE_DISABLED | KINPERF_CREATE_ENABLE_ON_EXEC)));
	err = kp_slots_alloc(family, request);
	if (err || !kp_keeps_own_counts(family))
		return err;
	return kp_pool_init(&family->own_counts_pool, NULL,
			    struct_size(counts, values, family->nr_events));
}

static int build(struct kp_family *family, struct kinperf_create *request)
{
	int err = kp_events_parse(family, request);

	if (!err)
		err = check_sampling(family, request);
	if (!err)
		err = alloc_memory(family, request);
	if (!err)
		err = kp_probes_get(family);
	if (err)
		return err;
	family->holds_probes = true;
	kp_hotplug_add(family);
	return kp_events_get_counters(family, &request->refusal);
}

struct kp_family *kp_family_create(struct kinperf_create *request)
{
	struct kp_family *family;
	int err = check_request(request);

	if (err)
		return ERR_PTR(err);
	family = alloc_family(request);
	if (!family)
		return ERR_PTR(-ENOMEM);
	err = build(family, request);
	if (!err)
		return family;
	destroy_family(family);
	return ERR_PTR(err);
}

void kp_family_set_enabled(struct kp_family *family, bool enabled)
{
	raw_spin_lock_irq(&family->lock);
	WRITE_ONCE(family->enable_on_exec, false);
	kp_status_change(family, KINPERF_STATUS_ENABLED, enabled);
	raw_spin_unlock_irq(&family->lock);
	kp_cpus_refresh();
}

/* With interrupts off. If it says that it enabled the family, the caller tells the CPUs. */
bool kp_family_enable_at_exec(struct kp_family *family)
{
	bool enabled;

	if (!READ_ONCE(family->enable_on_exec))
		return false;
	raw_spin_lock(&family->lock);
	enabled = family->enable_on_exec;
	WRITE_ONCE(family->enable_on_exec, false);
	if (enabled)
		kp_status_change(family, KINPERF_STATUS_ENABLED, true);
	raw_spin_unlock(&family->lock);
	return enabled;
}

static bool begin_ending(struct kp_family *family)
{
	bool is_ending;

	raw_spin_lock_irq(&family->lock);
	if (!family->is_attaching && atomic64_read(kp_status_field(family, adopted)) &&
	    !atomic64_read_acquire(kp_status_field(family, members)))
		family->is_ending = true;
	is_ending = family->is_ending;
	raw_spin_unlock_irq(&family->lock);
	return is_ending;
}

/* Needs interrupts on, and does not sleep. Callers that race each other all return to ENDED. */
void kp_family_end_if_empty(struct kp_family *family)
{
	bool is_first;

	if (!begin_ending(family))
		return;
	/* CPUs that are still paused hold the last of the totals. */
	kp_cpus_fold(family);

	raw_spin_lock_irq(&family->lock);
	is_first = !kp_family_is(family, KINPERF_STATUS_ENDED);
	kp_status_change(family, KINPERF_STATUS_ENDED, true);
	raw_spin_unlock_irq(&family->lock);
	if (is_first)
		kp_status_notify(family, EPOLLHUP);
}

/*
 * One ATTACH at a time, or one could take for done a task that another has not yet made its CPU
 * count. It also keeps the family from ending when the first tasks that it takes exit at once.
 */
int kp_family_begin_attach(struct kp_family *family)
{
	if (mutex_lock_killable(&family->attach_lock))
		return -EINTR;
	raw_spin_lock_irq(&family->lock);
	family->is_attaching = !family->is_ending;
	raw_spin_unlock_irq(&family->lock);
	if (family->is_attaching)
		return 0;
	mutex_unlock(&family->attach_lock);
	return -ESRCH;
}

void kp_family_end_attach(struct kp_family *family)
{
	raw_spin_lock_irq(&family->lock);
	family->is_attaching = false;
	raw_spin_unlock_irq(&family->lock);
	kp_family_end_if_empty(family);
	mutex_unlock(&family->attach_lock);
}
