// SPDX-License-Identifier: GPL-2.0
/* Brings a ledger up to date from a family's records and from listings of its members. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "family/family.h"
#include "family/rings.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "ledger.h"

/* About 2,000 records a CPU. */
#define RING_SIZE (256 * 1024)
/* A ring holds the counts of this many, however many events there are. */
#define FEWEST_EXITS 256
/* Stints that are over and may wait to be forgotten, beyond one for each living member. */
#define SWEEP_BATCH 512

struct breakdown {
	const struct run *run;
	enum breakdown_keep keep;
	uint64_t adopted; /* as of the last census */
	uint64_t lost_records; /* as of the last warning */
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
	if (!fwrite(member, member_size(member), 1, stream))
		out_of_memory();
	return 0;
}

static void list_members(struct kinperf_family *family, struct listing *listing)
{
	FILE *stream = xopen_memstream(&listing->bytes, &listing->size);

	family_visit_members(family, copy_member, stream);
	xclose_memstream(stream);
}

static void note_listed(struct breakdown *breakdown, const struct listing *listing, bool leaders)
{
	for (size_t offset = 0; offset < listing->size;) {
		const struct kinperf_member *member = (const void *)(listing->bytes + offset);

		if ((member->tid == member->pid) == leaders)
			ledger_note_listed(&breakdown->ledger, member);
		offset += member_size(member);
	}
}

static void read_records(struct breakdown *breakdown)
{
	const struct perf_event_header *header;

	while ((header = family_next_record(breakdown->run->family))) {
		if (header->type == KINPERF_RECORD_MEMBER_BIRTH ||
		    header->type == KINPERF_RECORD_MEMBER_EXEC ||
		    header->type == KINPERF_RECORD_MEMBER_EXIT)
			ledger_note_record(&breakdown->ledger, (const void *)header);
		else if (header->type == KINPERF_RECORD_ARGUMENTS)
			ledger_note_arguments(&breakdown->ledger, (const void *)header);
	}
}

/*
 * Records are read after the listing, so that a member which it missed has its exit among them.
 * They are noted before it, and leaders before their threads, so that each user of a pid is met
 * in turn.
 */
static void take_census(struct breakdown *breakdown)
{
	const uint64_t time = breakdown->run->end_ns ?: now_ns();
	struct listing listing = {};

	breakdown->ledger.census++;
	list_members(breakdown->run->family, &listing);
	read_records(breakdown);
	breakdown->ledger.now = time;
	breakdown->ledger.run = (struct life){ breakdown->run->start_ns, time };
	note_listed(breakdown, &listing, true);
	note_listed(breakdown, &listing, false);
	free(listing.bytes);
	ledger_book_idle_times(&breakdown->ledger);
	ledger_sweep(&breakdown->ledger, breakdown->keep);
}

void breakdown_feed(struct breakdown *breakdown)
{
	if (breakdown->interval_ended)
		ledger_begin_interval(&breakdown->ledger);
	breakdown->interval_ended = false;
	read_records(breakdown);

	const struct kinperf_status status = family_status(breakdown->run->family);
	const bool forgets = breakdown->keep == BREAKDOWN_KEEP_NAMES ||
			     breakdown->keep == BREAKDOWN_KEEP_COMMANDS;
	const bool crowded = forgets &&
			     breakdown->ledger.nr_stints > 2 * status.members + SWEEP_BATCH;

	/* Adoption writes no records. List newcomers now, before they can lose their parents. */
	if (crowded || status.adopted != breakdown->adopted) {
		breakdown->adopted = status.adopted;
		take_census(breakdown);
	}
}

void breakdown_update(struct breakdown *breakdown, const struct reading *reading)
{
	breakdown_feed(breakdown);
	take_census(breakdown);
	ledger_balance(&breakdown->ledger, reading);
	breakdown->interval_ended = true;
}

void breakdown_warn_of_losses(struct breakdown *breakdown)
{
	const uint64_t lost = kinperf_lost_records(breakdown->run->family);

	if (lost == breakdown->lost_records)
		return;
	warn_of_lost_records(lost - breakdown->lost_records);
	if (!breakdown->lost_records)
		print_note(
			"the totals are whole, but what those records held is in the row " BREAKDOWN_LOST_NAME
			" or in another program's");
	breakdown->lost_records = lost;
}

bool breakdown_ask_for_commands(struct kinperf_options *options)
{
	return invocations_configure(options);
}

void breakdown_configure(struct kinperf_options *options, bool by_program)
{
	options->flags |= KINPERF_CREATE_OWN_COUNTS;
	options->records |= KINPERF_RECORDS_MEMBER;
	/* Whole lives need them too, for the peak of a program that an exec ends. */
	if (module_info()->features & KINPERF_FEATURE_EXEC_COUNTS)
		options->records |= KINPERF_RECORDS_EXEC_COUNTS;
	else if (by_program)
		print_warning(
			"the loaded module is too old to split counts at an exec, so all of a "
			"task's go to its last program; load this release's module");
	if (!options->ring_size)
		options->ring_size = RING_SIZE;
}

void breakdown_enlarge_rings(struct kinperf_options *options, size_t nr_events)
{
	const bool has_turns = options->flags & KINPERF_CREATE_SHARE_PMU;
	const size_t counts_size = (has_turns ? 3 : 1) * nr_events * sizeof(uint64_t);

	if (has_turns)
		options->ring_size = MAX(options->ring_size, 2 * RING_SIZE);
	while (options->ring_size < MIN(FEWEST_EXITS * counts_size, KINPERF_MAX_RING_SIZE))
		options->ring_size *= 2;
}

struct breakdown *breakdown_new(const struct run *run, enum breakdown_keep keep)
{
	struct breakdown *breakdown = xcalloc(1, sizeof(*breakdown));

	breakdown->run = run;
	breakdown->keep = keep;
	ledger_init(&breakdown->ledger, run->family);
	return breakdown;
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
