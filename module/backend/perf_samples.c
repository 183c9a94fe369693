// SPDX-License-Identifier: GPL-2.0
/* The backend's samples, with the fields that a view asks for. With interrupts off, or in an NMI. */
#include <linux/poll.h>

#include "backend/counts.h"
#include "backend/output.h"
#include "backend/perf_ring.h"
#include "backend/perf_samples.h"
#include "probes/effort.h"
#include "probes/sample.h"
#include "state/ring.h"

/* All that is settled before a sample is measured. */
struct perf_sample {
	struct kp_output output;
	const struct kp_occasion *occasion;
	struct pt_regs *user; /* NULL for a task with no user mode */
	struct kp_readout readout;
	struct kp_frames frames;
	u32 stack_size;
};

static __always_inline void put_plain_fields(struct kp_cursor *cursor,
					     const struct perf_sample *sample)
{
	const struct kp_output *output = &sample->output;
	const u64 type = output->view->attr.sample_type, id = output->view->id;

	if (type & PERF_SAMPLE_IDENTIFIER)
		kp_put_word(cursor, id);
	if (type & PERF_SAMPLE_IP)
		kp_put_word(cursor, instruction_pointer(sample->occasion->regs));
	if (type & PERF_SAMPLE_TID)
		kp_put_pair(cursor, output->ids.pid, output->ids.tid);
	if (type & PERF_SAMPLE_TIME)
		kp_put_word(cursor, output->time);
	if (type & PERF_SAMPLE_ADDR)
		kp_put_word(cursor, sample->occasion->address);
	if (type & PERF_SAMPLE_ID)
		kp_put_word(cursor, id);
	if (type & PERF_SAMPLE_STREAM_ID)
		kp_put_word(cursor, id);
	if (type & PERF_SAMPLE_CPU)
		kp_put_pair(cursor, smp_processor_id(), 0);
	if (type & PERF_SAMPLE_PERIOD)
		kp_put_word(cursor, sample->occasion->period);
}

static void put_chosen_regs(struct kp_cursor *cursor, struct pt_regs *user, u64 chosen)
{
	u64 *words;

	kp_put_word(cursor, user ? kp_user_abi(user) : PERF_SAMPLE_REGS_ABI_NONE);
	words = user ? kp_take_words(cursor, hweight64(chosen)) : NULL;
	if (words)
		kp_copy_chosen_regs(words, user, chosen);
}

static void put_stack_copy(struct kp_cursor *cursor, struct pt_regs *user, u32 size)
{
	u64 *words;

	kp_put_word(cursor, size);
	if (!size)
		return;
	words = kp_take_words(cursor, size / sizeof(u64));
	kp_put_word(cursor, words ? kp_copy_user_memory(words, user_stack_pointer(user), size) : 0);
}

/* The one description of what follows the header. */
static __always_inline void put_fields(struct kp_cursor *cursor, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &sample->output.view->attr;

	put_plain_fields(cursor, sample);
	if (attr->sample_type & PERF_SAMPLE_READ)
		kp_put_readout(cursor, &sample->readout);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		kp_put_chain(cursor, &sample->frames);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		put_chosen_regs(cursor, sample->user, attr->sample_regs_user);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		put_stack_copy(cursor, sample->user, sample->stack_size);
	if (attr->sample_type & PERF_SAMPLE_DATA_SRC)
		kp_put_word(cursor, PERF_MEM_NA);
}

static void take_frames(struct perf_sample *sample, struct kp_occasion *occasion)
{
	const struct perf_event_attr *attr = &sample->output.view->attr;
	const unsigned int most = attr->sample_max_stack ?: KINPERF_MAX_CHAIN;
	const u32 parts = (attr->exclude_callchain_kernel ? 0 : KINPERF_SAMPLE_KERNEL_CHAIN) |
			  (attr->exclude_callchain_user ? 0 : KINPERF_SAMPLE_USER_CHAIN);
	struct kp_frames *frames = &sample->frames;

	/* An ordinary user's samples are all of user mode, which has no kernel frames. */
	kp_sample_unwind(frames, parts, sample->user, occasion);
	frames->nr_kernel = min(frames->nr_kernel, most);
	frames->nr_user = min(frames->nr_user, most - frames->nr_kernel);
}

/* Returns its size. The stack gets what the other fields leave of the largest record. */
static u32 settle_sample(struct perf_sample *sample, struct kp_occasion *occasion)
{
	struct kp_view *view = sample->output.view;
	struct kp_cursor measure = { .count = 1 };
	u32 size;

	if (view->attr.sample_type & PERF_SAMPLE_READ)
		sample->readout = kp_readout_of(view, false);
	if (view->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		take_frames(sample, occasion);
	put_fields(&measure, sample);
	size = measure.count * sizeof(u64);
	if (view->attr.sample_type & PERF_SAMPLE_STACK_USER && sample->user)
		sample->stack_size = min_t(u32, view->attr.sample_stack_user,
					   KP_MAX_RECORD_SIZE - sizeof(u64) - size);
	return size + (sample->stack_size ? sample->stack_size + sizeof(u64) : 0);
}

static bool is_wakeup_due(const struct kp_output *output)
{
	const struct perf_event_attr *attr = &output->view->attr;

	return !attr->watermark && attr->wakeup_events &&
	       (u64)atomic64_inc_return(&output->ring->nr_samples) % attr->wakeup_events == 0;
}

static void write_perf_sample(struct perf_sample *sample, struct kp_occasion *occasion)
{
	const u16 misc = user_mode(occasion->regs) ? PERF_RECORD_MISC_USER :
						     PERF_RECORD_MISC_KERNEL;
	const u32 size = settle_sample(sample, occasion);
	struct kp_output *output = &sample->output;

	if (!kp_output_reserve(output, size))
		return;
	occasion->effort_left -= size / sizeof(u64) * KP_EFFORT_WORD;
	if (sample->readout.nr_views)
		occasion->effort_left -=
			nr_cpu_ids * (KP_EFFORT_SLOT + sample->readout.nr_views * KP_EFFORT_WORD);
	kp_put_header(&output->cursor, PERF_RECORD_SAMPLE, misc, size);
	put_fields(&output->cursor, sample);
	kp_output_commit(output, is_wakeup_due(output));
}

static struct kp_view *sampling_view(const struct kp_family *family, unsigned int event)
{
	struct kp_view *view = kp_view_here(family, event);

	return view && READ_ONCE(view->is_counting) ? view : NULL;
}

bool kp_views_want_here(const struct kp_family *family, unsigned int event)
{
	return sampling_view(family, event);
}

void kp_views_sample(struct kp_family *family, unsigned int event, struct kp_occasion *occasion)
{
	struct perf_sample sample = { .occasion = occasion, .user = kp_user_regs(occasion->regs) };
	struct kp_view *view = sampling_view(family, event);

	if (!view)
		return;
	occasion->effort_left -= KP_EFFORT_RECORD;
	if (kp_output_open(&sample.output, view, kp_ids_of(family, current)))
		write_perf_sample(&sample, occasion);
	/* As in perf, also with no ring or a full one. */
	if (READ_ONCE(view->notifier.fasync))
		kp_notify(&view->notifier, EPOLLIN);
}

void kp_views_lose_sample(struct kp_family *family, unsigned int event)
{
	struct kp_view *view = sampling_view(family, event);

	if (view)
		kp_output_lose(view);
}
