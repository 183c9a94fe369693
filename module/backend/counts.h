/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_COUNTS_H
#define KP_COUNTS_H

#include "backend/view.h"
#include "base/cursor.h"

/* Under the cohort's lock. */
void kp_group_sum(struct kp_view *leader);
void kp_view_set_counting(struct kp_view *view, bool is_counting);
void kp_view_reset(struct kp_view *view);
struct kp_counts kp_view_counts(const struct kp_view *view);

/* The values of a read() or a sample, as the view's read_format has them. */
struct kp_readout {
	struct kp_view *view;
	struct kp_view *first; /* its leader, or itself if it does not read the group */
	unsigned int nr_views;
	bool is_summed; /* otherwise the totals are taken as they lie, with no lock */
};

struct kp_readout kp_readout_of(struct kp_view *view, bool is_summed);
void kp_put_readout(struct kp_cursor *cursor, const struct kp_readout *readout);

#endif /* KP_COUNTS_H */
