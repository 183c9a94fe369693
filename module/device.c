// SPDX-License-Identifier: GPL-2.0
/* /dev/kinperf, with its calls. Process context only. */
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "backend/open.h"
#include "backend/view_file.h"
#include "calls/call.h"
#include "calls/create.h"
#include "calls/file.h"
#include "device.h"
#include "probes/vma_hook.h"
#include "setup/holders.h"
#include "setup/teardown.h"
#include "state/charge.h"

static int do_info(struct kp_request *request)
{
	request->info = (struct kinperf_info){
		.abi_version = KINPERF_ABI_VERSION,
		.features = KINPERF_FEATURE_DESCRIBE | KINPERF_FEATURE_EXEC_COUNTS |
			    KINPERF_FEATURE_RESOURCES | KINPERF_FEATURE_ARGUMENTS |
			    KINPERF_FEATURE_SHARING | KINPERF_FEATURE_BACKEND |
			    KINPERF_FEATURE_SYSCALLS,
		.rights = perfmon_capable() ? KINPERF_RIGHT_PRIVILEGED : 0,
		.nr_cpus = nr_cpu_ids,
		.version = KINPERF_VERSION,
	};
	if (kp_can_see_mappings())
		request->info.features |= KINPERF_FEATURE_MMAP_RECORDS;
	if (IS_ENABLED(CONFIG_CGROUPS))
		request->info.features |= KINPERF_FEATURE_CGROUPS;
	kp_describe_allowance(&request->info);
	return 0;
}

static int do_create(struct kp_request *request)
{
	struct kp_family *family = kp_create(&request->create);
	/* Before the fd exists, since it could not be taken back. */
	int result = kp_reply(request);

	if (IS_ERR(family))
		return PTR_ERR(family);
	if (!result)
		result = kp_file_open(family);
	if (result < 0)
		kp_family_close(family);
	return result;
}

static int do_holders(struct kp_request *request)
{
	return kp_list_holders(&request->holders);
}

static int do_perf_state(struct kp_request *request)
{
	return kp_view_describe(&request->perf_state);
}

static const struct kp_call device_calls[] = {
	{ do_info, KINPERF_IOC_INFO, KINPERF_FIRST_SIZE_INFO, sizeof(struct kinperf_info) },
	{ do_create, KINPERF_IOC_CREATE, KINPERF_FIRST_SIZE_CREATE, sizeof(struct kinperf_create) },
	{ do_holders, KINPERF_IOC_HOLDERS, KINPERF_FIRST_SIZE_HOLDERS,
	  sizeof(struct kinperf_holders) },
	{ kp_perf_open, KINPERF_IOC_PERF_OPEN, KINPERF_FIRST_SIZE_PERF_OPEN,
	  sizeof(struct kinperf_perf_open) },
	{ do_perf_state, KINPERF_IOC_PERF_STATE, KINPERF_FIRST_SIZE_PERF_STATE,
	  sizeof(struct kinperf_perf_state) },
	{},
};

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	return kp_dispatch(device_calls, NULL, command, (void __user *)argument);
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

int kp_device_init(void)
{
	return misc_register(&device);
}

void kp_device_exit(void)
{
	misc_deregister(&device);
}
