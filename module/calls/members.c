// SPDX-License-Identifier: GPL-2.0
/*
 * MEMBERS: lists a family's living members in pages. The cursor is a bucket and the last id given
 * from it, which no birth or exit can disturb. Process context only.
 */
#include <linux/nospec.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/sized.h"
#include "calls/members.h"
#include "probes/move.h"
#include "probes/record.h"
#include "probes/refresh.h"
#include "state/family.h"
#include "state/table.h"

#define MAX_REPLY_SIZE SZ_128K

enum {
	BUCKET,
	LAST_ID
};

static bool describe_next(struct kinperf_member *entry, size_t size, const struct kp_family *family,
			  u64 cursor[2])
{
	const struct kp_bucket *bucket =
		&kp_table.buckets[array_index_nospec(cursor[BUCKET], kp_table.nr_buckets)];
	const struct kp_member *member;

	if (kp_bucket_is_empty(bucket))
		return false;

	raw_spin_lock_irq(kp_bucket_lock(bucket));
	member = kp_bucket_next(bucket, family, cursor[LAST_ID]);
	if (member) {
		kp_describe_member(entry, size, family, member);
		cursor[LAST_ID] = member->id;
	}
	raw_spin_unlock_irq(kp_bucket_lock(bucket));
	cond_resched();
	return member;
}

int kp_list_members(struct kp_family *family, struct kinperf_members *request)
{
	const size_t counts_size = kp_own_counts_size(family);
	const size_t size = kp_sized_fit(request->buffer_size -
						 min_t(size_t, request->buffer_size, counts_size),
					 KINPERF_FIRST_SIZE_MEMBER, sizeof(struct kinperf_member));
	const size_t stride = size + counts_size;
	const size_t room = min_t(size_t, request->buffer_size, MAX_REPLY_SIZE) / stride;
	u64 cursor[2] = { request->cursor[BUCKET], request->cursor[LAST_ID] };
	const bool is_first_page = !cursor[BUCKET] && !cursor[LAST_ID];
	size_t count = 0;
	void *page;
	int err = 0;

	request->nr_members = 0;
	request->stride = stride;
	if (!room)
		return -EMSGSIZE;
	if (is_first_page && kp_has_cgroup(family) && kp_moves_wait())
		return -EINTR;
	/* An entry that is cut is first written whole. */
	page = kvzalloc(room * stride + sizeof(struct kinperf_member) - size, GFP_KERNEL_ACCOUNT);
	if (!page)
		return -ENOMEM;
	if (is_first_page && kp_keeps_own_counts(family))
		kp_cpus_fold(family);

	while (count < room && cursor[BUCKET] < kp_table.nr_buckets) {
		if (describe_next(page + count * stride, size, family, cursor)) {
			count++;
		} else {
			cursor[BUCKET]++;
			cursor[LAST_ID] = 0;
		}
	}

	if (copy_to_user(u64_to_user_ptr(request->buffer), page, count * stride)) {
		err = -EFAULT;
	} else {
		request->nr_members = count;
		memcpy(request->cursor, cursor, sizeof(cursor));
	}
	kvfree(page);
	return err;
}
