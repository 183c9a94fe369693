// SPDX-License-Identifier: GPL-2.0
/* A family's fd, which owns the family and pins the module. Process context only. */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "attach.h"
#include "family.h"
#include "file.h"
#include "listing.h"
#include "main.h"
#include "refresh.h"
#include "slot.h"
#include "status.h"

/* A read() of up to eight events needs no allocation. */
#define SMALL_READ_SIZE (sizeof(struct kinperf_totals) + 2 * 8 * sizeof(struct kinperf_total))

union request {
	struct kinperf_attach attach;
	struct kinperf_sync sync;
	struct kinperf_members members;
};

static int do_attach(struct kp_family *family, union request *request)
{
	return kp_attach(family, &request->attach);
}

static int do_enable(struct kp_family *family, union request *request)
{
	kp_family_set_enabled(family, true);
	return 0;
}

static int do_disable(struct kp_family *family, union request *request)
{
	kp_family_set_enabled(family, false);
	return 0;
}

static int do_ack(struct kp_family *family, union request *request)
{
	kp_status_ack(family);
	return 0;
}

static int do_sync(struct kp_family *family, union request *request)
{
	if (request->sync.reserved)
		return -EINVAL;
	request->sync.time = kp_rings_sync(family);
	return 0;
}

static int do_members(struct kp_family *family, union request *request)
{
	return kp_list_members(family, &request->members);
}

static const struct call {
	unsigned int command;
	size_t size; /* 0 if it takes no struct */
	int (*run)(struct kp_family *family, union request *request);
} calls[] = {
	{ KINPERF_IOC_SYNC, sizeof(struct kinperf_sync), do_sync },
	{ KINPERF_IOC_ATTACH, sizeof(struct kinperf_attach), do_attach },
	{ KINPERF_IOC_ENABLE, 0, do_enable },
	{ KINPERF_IOC_DISABLE, 0, do_disable },
	{ KINPERF_IOC_ACK, 0, do_ack },
	{ KINPERF_IOC_MEMBERS, sizeof(struct kinperf_members), do_members },
};

static int run_call(const struct call *call, struct kp_family *family, void __user *argument)
{
	union request request;
	int err;

	if (!call->size)
		return argument ? -EINVAL : call->run(family, NULL);
	err = kp_copy_request(&request, call->size, argument);
	if (err)
		return err;
	/* A failure has outputs too. */
	err = call->run(family, &request);
	return kp_copy_reply(argument, &request, call->size) ?: err;
}

static long family_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	for (const struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
		if (call->command == command)
			return run_call(call, file->private_data, (void __user *)argument);
	}
	return -ENOTTY;
}

/* @sum is zeroed, and has room for two elements an event: the result's, then scratch ones. */
static ssize_t read_totals(const struct kp_family *family, struct kinperf_totals *sum, size_t size,
			   char __user *buffer)
{
	sum->size = sizeof(*sum);
	sum->nr_events = family->nr_events;
	kp_cpus_fold(family);
	kp_slots_sum(family, sum, (void *)sum + size);
	/* Last, because a fold is what finds a failure. */
	if (kp_status_has_new_failure(family))
		return -ENODATA;
	return copy_to_user(buffer, sum, size) ? -EFAULT : size;
}

static ssize_t family_read(struct file *file, char __user *buffer, size_t room, loff_t *position)
{
	const struct kp_family *family = file->private_data;
	const size_t elements = family->nr_events * sizeof(struct kinperf_total);
	const size_t size = sizeof(struct kinperf_totals) + elements;
	u64 small[SMALL_READ_SIZE / sizeof(u64)] = {};
	struct kinperf_totals *sum = (struct kinperf_totals *)small;
	ssize_t result;

	if (room < size)
		return -EMSGSIZE;
	if (size + elements > sizeof(small))
		sum = kzalloc(size + elements, GFP_KERNEL);
	if (!sum)
		return -ENOMEM;
	result = read_totals(family, sum, size, buffer);
	if (sum != (void *)small)
		kfree(sum);
	return result;
}

static __poll_t family_poll(struct file *file, poll_table *table)
{
	struct kp_family *family = file->private_data;
	__poll_t conditions = 0;

	poll_wait(file, &family->waiters, table);
	/* First, so that a hang-up comes with all that happened before it. */
	if (kp_family_is(family, KINPERF_STATUS_ENDED))
		conditions |= EPOLLHUP;
	if (kp_rings_are_readable(family))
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

	return fasync_helper(fd, file, on, &family->fasync);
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
