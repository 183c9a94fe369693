// SPDX-License-Identifier: GPL-2.0
/*
 * ATTACH for a cgroup. Process context only.
 *
 * Once every probe knows the target, they see to each birth and move. So one pass over the
 * tasks that are there already is enough, however fast they come and go.
 */
#include <linux/sched/signal.h>

#include "base/compat.h"
#include "base/limit.h"
#include "calls/attach_cgroup.h"
#include "calls/scan.h"
#include "probes/exit.h"
#include "probes/refresh.h"
#include "setup/adoption.h"
#include "setup/registration.h"
#include "setup/sources.h"
#include "setup/teardown.h"
#include "state/cgroup.h"
#include "state/family.h"

static int adopt_residents(struct kp_family *family, struct kinperf_attach *request)
{
	struct kp_scan scan = { .family = family };
	int err;

	request->denied = 0;
	/* For the probes that began before the target was set. */
	err = kp_synchronize_rcu_killable() ?: kp_scan_list(&scan);
	if (err)
		goto free_scan;
	for (unsigned int i = 0; i < scan.nr_tasks && !err; i++) {
		const int result = kp_adopt(family, scan.tasks[i], request);

		if (result == -EPERM)
			request->denied++;
		else if (result < 0)
			err = result;
		else if (fatal_signal_pending(current))
			err = -EINTR;
		cond_resched();
	}
	kp_scan_put_tasks(&scan);
free_scan:
	kp_scan_free(&scan);
	return err;
}

static int take_cgroup(struct kp_family *family, struct kp_cgroup_target **target,
		       struct kinperf_attach *request)
{
	struct kp_teardown_watch watch;
	bool is_set = false;
	int err;

	kp_teardown_watch_begin(&watch);
	do {
		request->refusal = KP_NO_REFUSAL;
		err = is_set ? 0 : kp_cgroup_target_set(family, target, &request->refusal);
		is_set = !err;
		if (is_set)
			err = adopt_residents(family, request);
	} while (kp_teardown_may_cure(&watch, &err, &request->refusal));
	if (request->joined)
		kp_cpus_refresh();
	if (request->denied) {
		local_irq_disable();
		kp_family_deny(family, request->denied);
		local_irq_enable();
	}
	return err;
}

static int become_cgroup_family(struct kp_family *family)
{
	int err;

	if (family->target != KP_TARGET_NONE)
		return kp_has_cgroup(family) ? 0 : -EBUSY;
	err = kp_probes_get_moves();
	if (!err)
		WRITE_ONCE(family->target, KP_TARGET_CGROUP);
	return err;
}

int kp_attach_cgroup(struct kp_family *family, struct kinperf_attach *request)
{
	struct kp_cgroup_target *target = NULL;
	int err = kp_cgroup_target_open(&target, request->target) ?: kp_family_begin_attach(family);

	if (!err) {
		kp_sources_follow_attach(family);
		err = become_cgroup_family(family) ?: take_cgroup(family, &target, request);
		kp_family_end_attach(family);
		kp_sources_follow_attach(family);
		kp_end_if_empty(family);
	}
	kp_cgroup_target_free(target);
	return err;
}
