// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. */
#include <linux/module.h>

#include "backend/view_file.h"
#include "base/queue.h"
#include "base/syscall_ids.h"
#include "device.h"
#include "probes/move.h"
#include "probes/sample.h"
#include "probes/timer.h"
#include "probes/vma_hook.h"
#include "setup/hotplug.h"
#include "setup/registration.h"
#include "setup/teardown.h"
#include "setup/turns.h"
#include "state/member.h"

static int __init kinperf_init(void)
{
	int err;

	kp_syscall_ids_init();
	kp_timers_init();
	kp_moves_init();
	kp_probes_init();
	kp_turns_init();
	err = kp_samples_init();
	if (err)
		return err;
	err = kp_queues_init();
	if (err)
		goto exit_samples;
	err = kp_members_init();
	if (err)
		goto exit_queues;
	err = kp_hotplug_init();
	if (err)
		goto exit_members;
	kp_vma_hook_init();
	err = kp_device_init();
	if (err)
		goto exit_hook;
	return 0;

exit_hook:
	kp_vma_hook_exit();
	kp_hotplug_exit();
exit_members:
	kp_members_exit();
exit_queues:
	kp_queues_exit();
exit_samples:
	kp_samples_exit();
	return err;
}

/* An open family pins the module, so all of them are closed. */
static void __exit kinperf_exit(void)
{
	kp_device_exit();
	rcu_barrier();
	kp_views_exit();
	kp_hotplug_exit();
	kp_teardowns_finish();
	kp_turns_exit();
	kp_probes_exit();
	kp_members_exit();
	kp_queues_exit();
	kp_samples_exit();
}

module_init(kinperf_init);
module_exit(kinperf_exit);

MODULE_DESCRIPTION("Count and sample a process tree through one fd and one mapping");
MODULE_LICENSE("GPL");
MODULE_VERSION(KINPERF_VERSION);
