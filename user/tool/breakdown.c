// SPDX-License-Identifier: GPL-2.0
/* Brings a ledger up to date from a family's records and from listings of its members. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ledger.h"
#include "message.h"

/* About 2,000 records a CPU. */
#define RING_SIZE (256 * 1024)
/* Dead tasks that may wait to be forgotten, beyond one for each living member. */
#define SWEEP_BATCH 1024

struct breakdown {
	struct kinperf_family *family;
	enum breakdown_keep keep;
	uint64_t adopted; /* as of the last census */
	bool interval_ended;
	struct ledger ledger;
};

/* Copies of the members, one after another, each with its counts. */
struct listing {
	char *bytes;
	size_t size;
};

static size_t member_size(const struct kinperf_member *member)
{
	return member->size + member->nr_counts * sizeof(uint64_t);
}

static int copy_member(const struct kinperf_member *member, void *stream)
{
	return fwrite(member, member_size(member), 1, stream) ? 0 : -ENOMEM;
}

static int list_members(struct kinperf_family *family, struct listing *listing)
{
	FILE *stream = open_memstream(&listing->bytes, &listing->size);
	int result;

	if (!stream)
		return -ENOMEM;
	result = kinperf_list_members(family, copy_member, stream);
	return fclose(stream) ? -ENOMEM : result;
}

static int note_listed(struct ledger *ledger, const struct listing *listing, bool leaders)
{
	for (size_t offset = 0; offset < listing->size;) {
		const struct kinperf_member *member = (const void *)(listing->bytes + offset);

		if ((member->tid == member->pid) == leaders && ledger_note(ledger, member, false))
			return -ENOMEM;
		offset += member_size(member);
	}
	return 0;
}

static int read_records(struct breakdown *breakdown)
{
	const struct perf_event_header *header;

	while ((header = kinperf_next_record(breakdown->family))) {
		const struct kinperf_member_record *record = (const void *)header;
		const bool is_exit = header->type == KINPERF_RECORD_MEMBER_EXIT;

		if (!is_exit && header->type != KINPERF_RECORD_MEMBER_BIRTH &&
		    header->type != KINPERF_RECORD_MEMBER_EXEC)
			continue;
		if (ledger_note(&breakdown->ledger, &record->member, is_exit))
			return -ENOMEM;
	}
	return 0;
}

/*
 * Records are read after the listing, so that a member which it missed has its exit among them.
 * They are noted before it, and leaders before their threads, so that each user of a pid is met
 * in turn.
 */
static int take_census(struct breakdown *breakdown)
{
	struct ledger *ledger = &breakdown->ledger;
	struct listing listing = {};
	int result;

	ledger->census++;
	result = list_members(breakdown->family, &listing);
	if (!result)
		result = read_records(breakdown);
	if (!result)
		result = note_listed(ledger, &listing, true);
	if (!result)
		result = note_listed(ledger, &listing, false);
	free(listing.bytes);
	return result ?: ledger_sweep(ledger, breakdown->keep);
}

int breakdown_feed(struct breakdown *breakdown)
{
	struct kinperf_status status = { .size = sizeof(status) };
	bool crowded;
	int result;

	if (breakdown->interval_ended)
		ledger_begin_interval(&breakdown->ledger);
	breakdown->interval_ended = false;

	result = read_records(breakdown);
	if (result)
		return result;

	kinperf_get_status(breakdown->family, &status);
	crowded = breakdown->keep == BREAKDOWN_KEEP_NAMES &&
		  breakdown->ledger.nr_tasks > 2 * status.members + SWEEP_BATCH;
	/* Adoption writes no records. List newcomers now, before they can lose their parents. */
	if (!crowded && status.adopted == breakdown->adopted)
		return 0;
	breakdown->adopted = status.adopted;
	return take_census(breakdown);
}

int breakdown_update(struct breakdown *breakdown, const struct kinperf_total *totals,
		     uint64_t time_enabled)
{
	const int result = breakdown_feed(breakdown) ?: take_census(breakdown);

	if (result)
		return result;
	ledger_balance(&breakdown->ledger, totals, time_enabled);
	breakdown->interval_ended = true;
	return 0;
}

void breakdown_check(int result)
{
	if (result)
		die("cannot keep each member's counts: %s; kinperf stat --per-comm needs least memory",
		    strerror(-result));
}

void breakdown_configure(struct kinperf_options *options)
{
	options->flags |= KINPERF_CREATE_OWN_COUNTS;
	options->records |= KINPERF_RECORDS_MEMBER;
	if (!options->ring_size)
		options->ring_size = RING_SIZE;
}

struct breakdown *breakdown_new(struct kinperf_family *family, enum breakdown_keep keep)
{
	struct breakdown *breakdown = calloc(1, sizeof(*breakdown));
	int result;

	if (!breakdown)
		return NULL;
	breakdown->family = family;
	breakdown->keep = keep;
	result = ledger_init(&breakdown->ledger, kinperf_layout(family)->nr_events) ?:
			 breakdown_feed(breakdown);
	if (!result)
		return breakdown;
	breakdown_free(breakdown);
	errno = -result;
	return NULL;
}

void breakdown_free(struct breakdown *breakdown)
{
	if (breakdown)
		ledger_clear(&breakdown->ledger);
	free(breakdown);
}

const struct ledger *breakdown_ledger(const struct breakdown *breakdown)
{
	return &breakdown->ledger;
}
