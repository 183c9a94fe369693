// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding the parts of one record. */
#include <errno.h>

#include "family.h"
#include "record.h"
#include "sized.h"

const struct kinperf_record_trailer *kinperf_record_trailer(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE ? NULL : lkp_record_trailer(record);
}

uint64_t kinperf_record_time(const struct perf_event_header *record)
{
	return lkp_record_time(record);
}

/* What is left of a sample. Past its end, takes give NULL or 0, and set @overrun. */
struct words {
	const uint64_t *next;
	size_t left;
	bool overrun;
};

static const uint64_t *take_words(struct words *words, uint64_t count)
{
	const uint64_t *first = words->next;

	if (count > words->left) {
		words->overrun = true;
		return NULL;
	}
	words->next += count;
	words->left -= count;
	return first;
}

static uint64_t take_word(struct words *words)
{
	const uint64_t *word = take_words(words, 1);

	return word ? *word : 0;
}

static void take_user_stack(struct words *words, uint64_t regs_mask,
			    struct kinperf_sample_parts *parts)
{
	uint64_t room;

	parts->regs_abi = take_word(words);
	if (parts->regs_abi)
		parts->regs = take_words(words, __builtin_popcountll(regs_mask));
	room = take_word(words);
	if (!room)
		return;
	parts->stack = take_words(words, room / 8);
	parts->stack_size = take_word(words);
	if (room % 8 || parts->stack_size > room)
		words->overrun = true;
}

int kinperf_parse_sample(const struct kinperf_family *family, const struct kinperf_sample *sample,
			 struct kinperf_sample_parts *parts)
{
	struct kinperf_sample_parts found = {};
	struct words words = {};

	if (lkp_copy_out(&lkp_sample_parts_shape, parts, &found))
		return -EINVAL;
	if (sample->header.type != PERF_RECORD_SAMPLE || sample->header.size < sizeof(*sample))
		return -EINVAL;
	words.next = (const uint64_t *)(sample + 1);
	words.left = (sample->header.size - sizeof(*sample)) / 8;

	if (family->options.sample_parts & KINPERF_SAMPLE_TOTALS) {
		found.nr_totals = take_word(&words);
		found.totals = take_words(&words, found.nr_totals);
	}
	if (family->options.sample_parts &
	    (KINPERF_SAMPLE_KERNEL_CHAIN | KINPERF_SAMPLE_USER_CHAIN)) {
		found.chain_length = take_word(&words);
		found.chain = take_words(&words, found.chain_length);
	}
	if (family->options.sample_parts & KINPERF_SAMPLE_USER_STACK)
		take_user_stack(&words, family->layout->user_regs_mask, &found);
	return words.overrun ? -EINVAL : lkp_copy_out(&lkp_sample_parts_shape, parts, &found);
}
