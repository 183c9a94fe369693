// SPDX-License-Identifier: GPL-2.0
/* Runs an ioctl from a table: fetches its struct, and writes it back. Process context only. */
#include <linux/uaccess.h>

#include "base/sized.h"
#include "calls/call.h"

/* kp_dispatch() does this, unless the call has, because it could not undo its last step. */
int kp_reply(struct kp_request *request)
{
	request->has_replied = true;
	return kp_sized_copy_out(request->argument, request->callers_size, &request->size,
				 request->call->size);
}

static int run_with_struct(struct kp_request *request)
{
	const struct kp_call *call = request->call;
	int result;

	result = kp_sized_copy_in(&request->size, call->first_size, call->size, request->argument);
	/* So the caller learns which of its fields this module lacks. */
	if (result == -E2BIG && put_user(call->size, (u32 __user *)request->argument))
		return -EFAULT;
	if (result)
		return result;

	request->callers_size = request->size;
	result = call->run(request);
	/* A failure has outputs too. */
	return request->has_replied ? result : kp_reply(request) ?: result;
}

long kp_dispatch(const struct kp_call *calls, struct kp_family *family, unsigned int command,
		 void __user *argument)
{
	struct kp_request request = { .family = family, .call = calls, .argument = argument };

	while (request.call->run && request.call->command != command)
		request.call++;
	if (!request.call->run)
		return -ENOTTY;
	if (request.call->size)
		return run_with_struct(&request);
	return argument ? -EINVAL : request.call->run(&request);
}
