// SPDX-License-Identifier: GPL-2.0
/* A family's fd, which owns the family and pins the module. Process context only. */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "calls/attach.h"
#include "calls/call.h"
#include "calls/create.h"
#include "calls/file.h"
#include "calls/members.h"
#include "calls/read.h"
#include "calls/sync.h"
#include "calls/waits.h"
#include "setup/sources.h"
#include "setup/teardown.h"
#include "state/slot.h"
#include "state/status.h"

static int do_attach(struct kp_request *request)
{
	return kp_attach(request->family, &request->attach);
}

static int do_enable(struct kp_request *request)
{
	return kp_sources_set_enabled(request->family, true);
}

static int do_disable(struct kp_request *request)
{
	return kp_sources_set_enabled(request->family, false);
}

static int do_ack(struct kp_request *request)
{
	kp_status_ack(request->family);
	return 0;
}

static int do_sync(struct kp_request *request)
{
	return kp_sync(request->family, &request->sync);
}

static int do_members(struct kp_request *request)
{
	return kp_list_members(request->family, &request->members);
}

static int do_describe(struct kp_request *request)
{
	return kp_describe(request->family, &request->create);
}

static int do_take_peak(struct kp_request *request)
{
	if (request->peak.reserved)
		return -EINVAL;
	if (!(request->family->needs & KP_NEEDS_LEVELS))
		return -EOPNOTSUPP;
	request->peak.rss = kp_family_take_peak(request->family);
	return 0;
}

static int do_sample_waits(struct kp_request *request)
{
	return kp_sample_waits(request->family, &request->waits);
}

static const struct kp_call family_calls[] = {
	{ do_sync, KINPERF_IOC_SYNC, KINPERF_FIRST_SIZE_SYNC, sizeof(struct kinperf_sync) },
	{ do_attach, KINPERF_IOC_ATTACH, KINPERF_FIRST_SIZE_ATTACH, sizeof(struct kinperf_attach) },
	{ do_enable, KINPERF_IOC_ENABLE },
	{ do_disable, KINPERF_IOC_DISABLE },
	{ do_ack, KINPERF_IOC_ACK },
	{ do_members, KINPERF_IOC_MEMBERS, KINPERF_FIRST_SIZE_MEMBERS,
	  sizeof(struct kinperf_members) },
	{ do_describe, KINPERF_IOC_DESCRIBE, KINPERF_FIRST_SIZE_CREATE,
	  sizeof(struct kinperf_create) },
	{ do_take_peak, KINPERF_IOC_TAKE_PEAK, KINPERF_FIRST_SIZE_PEAK,
	  sizeof(struct kinperf_peak) },
	{ do_sample_waits, KINPERF_IOC_SAMPLE_WAITS, KINPERF_FIRST_SIZE_WAITS,
	  sizeof(struct kinperf_waits) },
	{},
};

static long family_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	return kp_dispatch(family_calls, file->private_data, command, (void __user *)argument);
}

static ssize_t family_read(struct file *file, char __user *buffer, size_t room, loff_t *position)
{
	return kp_read(file->private_data, buffer, room);
}

static bool is_readable(const struct kp_family *family)
{
	unsigned int cpu;

	/* Pairs with publish(). The caller is on the wait queue, and has stored its tails. */
	smp_mb();
	for_each_possible_cpu(cpu) {
		const struct kp_ring *ring = &per_cpu_ptr(family->slots, cpu)->ring;

		if (ring->data &&
		    READ_ONCE(ring->state->head) - READ_ONCE(*ring->tail) >= ring->watermark)
			return true;
	}
	return false;
}

static __poll_t family_poll(struct file *file, poll_table *table)
{
	struct kp_family *family = file->private_data;
	__poll_t conditions = 0;

	poll_wait(file, &family->notifier.waiters, table);
	/* First, so that a hang-up comes with all that happened before it. */
	if (kp_family_is(family, KINPERF_STATUS_ENDED))
		conditions |= EPOLLHUP;
	if (is_readable(family))
		conditions |= EPOLLIN | EPOLLRDNORM;
	if (kp_status_has_new_failure(family))
		conditions |= EPOLLERR;
	return conditions;
}

static int family_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kp_family *family = file->private_data;

	return kp_mapping_map(&family->mapping, vma);
}

static int family_fasync(int fd, struct file *file, int on)
{
	struct kp_family *family = file->private_data;

	return fasync_helper(fd, file, on, &family->notifier.fasync);
}

static int family_release(struct inode *inode, struct file *file)
{
	kp_family_close(file->private_data);
	return 0;
}

static const struct file_operations family_operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = family_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.read = family_read,
	.poll = family_poll,
	.mmap = family_mmap,
	.fasync = family_fasync,
	.release = family_release,
};

/* Returns the fd. If that fails, the family is still the caller's. */
int kp_file_open(struct kp_family *family)
{
	return anon_inode_getfd("[kinperf]", &family_operations, family, O_RDWR | O_CLOEXEC);
}
