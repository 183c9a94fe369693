/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_CALL_H
#define KP_CALL_H

#include <linux/types.h>

#include <kinperf.h>

struct kp_family;

/* One ioctl in progress. */
struct kp_request {
	struct kp_family *family; /* NULL for a call on the device */
	union {
		u32 size;
		struct kinperf_info info;
		struct kinperf_create create;
		struct kinperf_holders holders;
		struct kinperf_perf_open perf_open;
		struct kinperf_perf_state perf_state;
		struct kinperf_attach attach;
		struct kinperf_sync sync;
		struct kinperf_members members;
		struct kinperf_peak peak;
		struct kinperf_waits waits;
	};

	/* For kp_reply(). */
	const struct kp_call *call;
	void __user *argument;
	u32 callers_size;
	bool has_replied;
};

/* One row of a table of ioctls, which ends with an empty one. */
struct kp_call {
	int (*run)(struct kp_request *request);
	unsigned int command;
	u32 first_size, size; /* of its struct, as first released and today; 0 if it takes none */
};

long kp_dispatch(const struct kp_call *calls, struct kp_family *family, unsigned int command,
		 void __user *argument);
int kp_reply(struct kp_request *request);

#endif /* KP_CALL_H */
