/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_TEARDOWN_H
#define KP_TEARDOWN_H

#include <linux/types.h>

struct kinperf_refusal;
struct kp_family;

/* What a call knows of the teardowns that were pending when it began. */
struct kp_teardown_watch {
	u64 last_number;
	unsigned long progress;
	bool is_any_pending;
	bool is_own_pending; /* one that is charged to the caller's user */
};

void kp_family_close(struct kp_family *family);
void kp_family_discard(struct kp_family *family);
void kp_teardowns_finish(void);

void kp_teardown_watch_begin(struct kp_teardown_watch *watch);
bool kp_teardown_may_cure(struct kp_teardown_watch *watch, int *result,
			  const struct kinperf_refusal *refusal);

#endif /* KP_TEARDOWN_H */
