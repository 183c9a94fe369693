// SPDX-License-Identifier: GPL-2.0
/*
 * Follows CPUs that come and go or that root excludes, and suspend. Tallies need nothing; counters
 * are repaired from a worker, because creating one inside a hotplug callback deadlocks. Folds report
 * what members ran in the meantime as a gap.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/suspend.h>

#include "base/queue.h"
#include "probes/timer.h"
#include "setup/counters.h"
#include "setup/hotplug.h"
#include "state/family.h"

/* Inside the CPU hotplug lock. */
static DEFINE_MUTEX(families_lock);
static LIST_HEAD(families);
static enum cpuhp_state hotplug_state;

static void repair_counters(struct work_struct *work)
{
	/* perf stops a leaving CPU's events after our callback: let the change finish. */
	cpus_read_lock();
	cpus_read_unlock();
	kp_counters_repair();
}

static DECLARE_WORK(repair_work, repair_counters);

static int on_cpu_change(unsigned int cpu)
{
	struct kp_family *family;

	kp_timer_cancel(cpu);
	mutex_lock(&families_lock);
	list_for_each_entry(family, &families, hotplug_link)
		atomic64_inc(kp_status_field(family, cpu_changes));
	mutex_unlock(&families_lock);
	queue_work(kp_queues[KP_QUEUE_PROMPT], &repair_work);
	return 0;
}

/* In the worker, to be independent of the caller's rights. */
static void repair_now(void)
{
	queue_work(kp_queues[KP_QUEUE_PROMPT], &repair_work);
	flush_work(&repair_work);
}

static int on_power_change(struct notifier_block *block, unsigned long action, void *unused)
{
	kp_counters_set_suspended(action == PM_SUSPEND_PREPARE ||
				  action == PM_HIBERNATION_PREPARE || action == PM_RESTORE_PREPARE);
	repair_now();
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_change };

/* Under the lock of the module's parameters, which can be set before and after it has workers. */
static struct cpumask excluded_cpus;
static bool can_repair;

static int set_excluded_cpus(const char *text, const struct kernel_param *parameter)
{
	static struct cpumask parsed;
	const int err = cpulist_parse(text, &parsed);

	if (err)
		return err;
	if (!cpumask_subset(&parsed, cpu_possible_mask))
		return -ERANGE;
	cpumask_copy(&excluded_cpus, &parsed);
	kp_counters_exclude(&excluded_cpus);
	if (can_repair)
		repair_now();
	return 0;
}

static int get_excluded_cpus(char *buffer, const struct kernel_param *parameter)
{
	return sysfs_emit(buffer, "%*pbl\n", cpumask_pr_args(&excluded_cpus));
}

module_param_call(excluded_cpus, set_excluded_cpus, get_excluded_cpus, NULL, 0644);
MODULE_PARM_DESC(excluded_cpus, "A list of CPUs that get no counter, such as 2,4-7");

static void allow_repairs(bool allow)
{
	kernel_param_lock(THIS_MODULE);
	can_repair = allow;
	kernel_param_unlock(THIS_MODULE);
}

void kp_hotplug_add(struct kp_family *family)
{
	mutex_lock(&families_lock);
	list_add(&family->hotplug_link, &families);
	mutex_unlock(&families_lock);
}

void kp_hotplug_remove(struct kp_family *family)
{
	mutex_lock(&families_lock);
	list_del(&family->hotplug_link);
	mutex_unlock(&families_lock);
}

int kp_hotplug_init(void)
{
	int result = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "kinperf:online", on_cpu_change,
					       on_cpu_change);

	if (result < 0)
		return result;
	hotplug_state = result;
	result = register_pm_notifier(&power_notifier);
	if (result)
		cpuhp_remove_state_nocalls(hotplug_state);
	allow_repairs(!result);
	return result;
}

void kp_hotplug_exit(void)
{
	allow_repairs(false);
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&repair_work);
}
