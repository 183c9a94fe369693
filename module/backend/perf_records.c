// SPDX-License-Identifier: GPL-2.0
/*
 * The backend's records other than samples, each written for the views on this CPU that ask for it.
 * With interrupts off. Throttling is also recorded from an NMI, and failures under a run-queue lock.
 */
#include <linux/mman.h>
#include <linux/poll.h>

#include "backend/output.h"
#include "backend/perf_records.h"

/* The next enabled view among the events in *@rest, or NULL. */
static struct kp_view *next_listener(const struct kp_family *family, u64 *rest)
{
	while (*rest) {
		struct kp_view *view = kp_view_here(family, __ffs64(*rest));

		*rest &= *rest - 1;
		if (view && READ_ONCE(view->is_enabled) && kp_listens(&view->attr))
			return view;
	}
	return NULL;
}

#define for_each_listener(view, family)                                       \
	for (u64 listeners_left = READ_ONCE(kp_cohort_of(family)->listeners); \
	     ((view) = next_listener(family, &listeners_left));)

/* For a record with @nr_words between its header and its trailer. */
static bool begin_perf_record(struct kp_output *output, u32 type, u16 misc, size_t nr_words)
{
	const u32 size = (1 + nr_words) * sizeof(u64) + kp_trailer_size(output);

	if (!kp_output_reserve(output, size))
		return false;
	kp_put_header(&output->cursor, type, misc, size);
	return true;
}

static void end_perf_record(struct kp_output *output)
{
	kp_put_trailer(&output->cursor, output);
	kp_output_commit(output, false);
}

/* With its NUL. */
static size_t words_of_text(size_t length)
{
	return length / sizeof(u64) + 1;
}

static void put_padded_text(struct kp_cursor *cursor, const char *text, size_t length)
{
	u64 *words = kp_take_words(cursor, words_of_text(length));

	words[words_of_text(length) - 1] = 0;
	memcpy(words, text, length);
}

void kp_views_task(const struct kp_family *family, u32 type, struct kp_ids ids,
		   struct kp_ids parent)
{
	struct kp_output output;
	struct kp_view *view;

	for_each_listener(view, family) {
		if (!kp_output_open(&output, view, type == PERF_RECORD_FORK ? parent : ids) ||
		    !begin_perf_record(&output, type, 0, 3))
			continue;
		kp_put_pair(&output.cursor, ids.pid, parent.pid);
		kp_put_pair(&output.cursor, ids.tid, parent.tid);
		kp_put_word(&output.cursor, output.time);
		end_perf_record(&output);
	}
}

void kp_views_comm(const struct kp_family *family, struct kp_ids ids, const char *name,
		   bool is_exec)
{
	const size_t length = strnlen(name, TASK_COMM_LEN - 1);
	const u16 misc = is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0;
	struct kp_output output;
	struct kp_view *view;

	for_each_listener(view, family) {
		if (!view->attr.comm || !kp_output_open(&output, view, ids) ||
		    !begin_perf_record(&output, PERF_RECORD_COMM, misc, 1 + words_of_text(length)))
			continue;
		kp_put_pair(&output.cursor, ids.pid, ids.tid);
		put_padded_text(&output.cursor, name, length);
		end_perf_record(&output);
	}
}

/* The older record has only the first few of the fields. */
void kp_views_mmap(const struct kp_family *family, struct kp_ids ids,
		   const struct kp_vma_fields *fields, const char *name, size_t length)
{
	const bool is_code = fields->protection & PROT_EXEC;
	const u16 misc = PERF_RECORD_MISC_USER | (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	struct kp_output output;
	struct kp_view *view;

	for_each_listener(view, family) {
		const struct perf_event_attr *attr = &view->attr;
		const size_t size = attr->mmap2 ? sizeof(*fields) :
						  offsetofend(struct kp_vma_fields, offset);
		const u32 type = attr->mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP;

		if (!(is_code ? attr->mmap || attr->mmap2 : attr->mmap_data) ||
		    !kp_output_open(&output, view, ids) ||
		    !begin_perf_record(&output, type, misc,
				       1 + size / sizeof(u64) + words_of_text(length)))
			continue;
		kp_put_pair(&output.cursor, ids.pid, ids.tid);
		memcpy(kp_take_words(&output.cursor, size / sizeof(u64)), fields, size);
		put_padded_text(&output.cursor, name, length);
		end_perf_record(&output);
	}
}

void kp_views_lose_mmap(const struct kp_family *family)
{
	struct kp_view *view;

	for_each_listener(view, family) {
		if (view->attr.mmap || view->attr.mmap2 || view->attr.mmap_data)
			kp_output_lose(view);
	}
}

void kp_views_throttle(struct kp_family *family, unsigned int event, struct kp_ids ids,
		       bool is_throttled)
{
	const u32 type = is_throttled ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE;
	struct kp_view *view = kp_view_here(family, event);
	struct kp_output output;

	if (!view || !READ_ONCE(view->is_counting) || !kp_output_open(&output, view, ids) ||
	    !begin_perf_record(&output, type, 0, 3))
		return;
	kp_put_word(&output.cursor, output.time);
	kp_put_word(&output.cursor, view->id);
	kp_put_word(&output.cursor, view->id);
	end_perf_record(&output);
}

/* For an event that is not pinned, its time running tells the rest. */
static void report_lost_counter(struct kp_view *view)
{
	struct kp_view *leader = kp_leader_of(view);

	kp_output_report_loss(view);
	if (!leader->attr.pinned)
		return;
	WRITE_ONCE(leader->has_failed, true);
	kp_notify(&view->notifier, EPOLLERR);
}

/* A group fails as a whole, so this is called for each of its events. */
void kp_views_failure(struct kp_family *family, int event)
{
	struct kp_view *view;

	if (event >= 0) {
		view = kp_view_here(family, event);
		if (view)
			report_lost_counter(view);
		return;
	}
	for (unsigned int i = 0; i < family->capacity.events; i++) {
		view = kp_view_here(family, i);
		if (!view)
			continue;
		kp_output_report_loss(view);
		kp_notify(&view->notifier, EPOLLERR);
	}
}
