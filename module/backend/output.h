/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_OUTPUT_H
#define KP_OUTPUT_H

#include "backend/view.h"
#include "base/cursor.h"
#include "probes/record.h"

/* One record on its way into a view's ring. */
struct kp_output {
	struct kp_view *view;
	struct kp_ids ids; /* the task that it is about */
	struct kp_perf_ring *ring;
	u64 time;
	struct kp_cursor cursor;
};

bool kp_output_open(struct kp_output *output, struct kp_view *view, struct kp_ids ids);
bool kp_output_reserve(struct kp_output *output, u32 size);
void kp_output_commit(const struct kp_output *output, bool wants_wakeup);
void kp_output_lose(struct kp_view *view);
void kp_output_report_loss(struct kp_view *view);

void kp_put_header(struct kp_cursor *cursor, u32 type, u16 misc, u16 size);
void kp_put_pair(struct kp_cursor *cursor, u32 first, u32 second);
void kp_put_trailer(struct kp_cursor *cursor, const struct kp_output *output);
u32 kp_trailer_size(const struct kp_output *output);

#endif /* KP_OUTPUT_H */
