// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading, and /dev/kinperf with its two calls. Process context only. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "family.h"
#include "file.h"
#include "fold.h"
#include "hotplug.h"
#include "main.h"
#include "member.h"
#include "user.h"
#include "vma.h"

struct workqueue_struct *kp_workqueue;

/* Fetch a struct that begins with its size. No struct has grown yet, so none may be shorter. */
int kp_copy_request(void *request, size_t size, const void __user *argument)
{
	u32 user_size;

	if (get_user(user_size, (const u32 __user *)argument))
		return -EFAULT;
	if (user_size < size)
		return -EINVAL;
	if (user_size > PAGE_SIZE)
		return -E2BIG;
	return copy_struct_from_user(request, size, argument, user_size);
}

int kp_copy_reply(void __user *argument, void *reply, size_t size)
{
	*(u32 *)reply = size;
	return copy_to_user(argument, reply, size) ? -EFAULT : 0;
}

static int describe_module(void __user *argument)
{
	struct kinperf_info info;
	int err;

	err = kp_copy_request(&info, sizeof(info), argument);
	if (err)
		return err;

	info = (struct kinperf_info){
		.abi_version = KINPERF_ABI_VERSION,
		.features = __is_defined(KP_CAN_SEE_MAPPINGS) ? KINPERF_FEATURE_MMAP_RECORDS : 0,
		.rights = perfmon_capable() ? KINPERF_RIGHT_PRIVILEGED : 0,
		.nr_cpus = nr_cpu_ids,
		.version = KINPERF_VERSION,
	};
	flush_workqueue(kp_workqueue);
	kp_describe_allowance(&info);
	return kp_copy_reply(argument, &info, sizeof(info));
}

static int create_family(void __user *argument)
{
	struct kinperf_create request;
	struct kp_family *family;
	int result;

	result = kp_copy_request(&request, sizeof(request), argument);
	if (result)
		return result;

	request.refusal = KP_NO_REFUSAL;
	flush_workqueue(kp_workqueue);
	family = kp_family_create(&request);
	result = kp_copy_reply(argument, &request, sizeof(request));
	if (IS_ERR(family))
		return PTR_ERR(family);

	if (!result)
		result = kp_file_open(family);
	if (result < 0)
		kp_family_close(family);
	return result;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case KINPERF_IOC_INFO:
		return describe_module((void __user *)argument);
	case KINPERF_IOC_CREATE:
		return create_family((void __user *)argument);
	default:
		return -ENOTTY;
	}
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kinperf",
	.fops = &device_operations,
	.mode = 0660,
};

static int __init kinperf_init(void)
{
	int err;

	kp_cpus_init();
	kp_workqueue = alloc_workqueue("kinperf", WQ_UNBOUND, 0);
	if (!kp_workqueue)
		return -ENOMEM;
	err = kp_members_init();
	if (err)
		goto destroy_workqueue;
	err = kp_hotplug_init();
	if (err)
		goto exit_members;
	err = misc_register(&device);
	if (err)
		goto exit_hotplug;
	return 0;

exit_hotplug:
	kp_hotplug_exit();
exit_members:
	kp_members_exit();
destroy_workqueue:
	destroy_workqueue(kp_workqueue);
	return err;
}

static void __exit kinperf_exit(void)
{
	misc_deregister(&device);
	kp_hotplug_exit();
	/* Every family is closed. Until they are gone, their probes may still queue work. */
	flush_workqueue(kp_workqueue);
	destroy_workqueue(kp_workqueue);
	kp_vma_exit();
	kp_members_exit();
}

module_init(kinperf_init);
module_exit(kinperf_exit);

MODULE_DESCRIPTION("Count and sample a process tree through one fd and one mapping");
MODULE_LICENSE("GPL");
MODULE_VERSION(KINPERF_VERSION);
