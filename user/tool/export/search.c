// SPDX-License-Identifier: GPL-2.0
#include "search.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "family/family.h"

/*
 * Nothing tells when a process takes another name or user, so outsiders are read again. Nearly all
 * such changes come soon after birth. Older processes take turns, which bounds the cost of a look.
 */
#define YOUTH_SECONDS 5
#define REVIEWS_A_LOOK 64
/* A tree that grows as fast as it is attached must not keep other targets waiting. */
#define MAX_PASSES 8

struct look {
	struct search *search;
	struct kinperf_family *family;
	struct finding *finding;
	bool births_join; /* no member's child can have been left out */
	bool has_attached; /* in this pass */
};

static bool is_wanted(const struct search *search, const struct process *process)
{
	if (search->name ? strcmp(search->name, process->stat.name) != 0 :
			   !process_is_of(process, search->user))
		return false;
	return process->pid != getpid();
}

/* The parent, if that belongs to the target. */
static const struct roster_entry *parent_inside(const struct search *search,
						const struct process *process)
{
	const struct roster_entry *parent = roster_find(&search->roster, process->stat.parent);

	if (!parent || parent->process.stat.start_ticks > process->stat.start_ticks)
		return NULL;
	return parent->state == ENTRY_TAKEN || parent->state == ENTRY_REFUSED ? parent : NULL;
}

static void attach(struct look *look, struct roster_entry *entry)
{
	switch (process_attach(&entry->process, KINPERF_SCOPE_PROCESS, look->family,
			       look->finding)) {
	case ATTACH_DONE:
		entry->state = ENTRY_TAKEN;
		entry->taken_at = look->search->pass;
		look->has_attached = true;
		break;
	case ATTACH_GONE:
		entry->state = ENTRY_IGNORED;
		break;
	case ATTACH_TOO_LATE:
		entry->state = ENTRY_NEW;
		break;
	case ATTACH_FAILED:
		entry->state = ENTRY_REFUSED;
		break;
	}
}

static void judge(struct look *look, struct roster_entry *entry)
{
	const struct search *search = look->search;
	const bool is_new = entry->state == ENTRY_NEW;

	errno = 0;
	if (!process_read(&entry->process)) {
		if (process_is_unreadable(errno))
			finding_add_error(look->finding, "cannot read /proc: %s; check 'ulimit -n'",
					  strerror(errno));
		else
			entry->state = ENTRY_IGNORED;
		return;
	}

	const struct roster_entry *parent = parent_inside(search, &entry->process);

	if (entry->process.stat.is_kernel_thread) {
		entry->state = ENTRY_IGNORED;
	} else if (is_new && look->births_join && parent && parent->state == ENTRY_TAKEN &&
		   parent->taken_at + 1 < search->pass) {
		/* A listing since its parent joined did not have it, so it joined at birth. */
		entry->state = ENTRY_TAKEN;
		entry->taken_at = parent->taken_at;
	} else if (parent || is_wanted(search, &entry->process)) {
		attach(look, entry);
	} else {
		entry->state = ENTRY_OUTSIDE;
	}
}

static bool may_change(const struct roster_entry *entry)
{
	return entry->state == ENTRY_OUTSIDE || entry->state == ENTRY_REFUSED;
}

/* The start time of a process that is no longer young, in the ticks of /proc. */
static unsigned long long end_of_youth(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec > YOUTH_SECONDS ? (now.tv_sec - YOUTH_SECONDS) * sysconf(_SC_CLK_TCK) : 0;
}

static void review(struct look *look)
{
	struct search *search = look->search;
	const struct roster *roster = &search->roster;
	const unsigned long long old = end_of_youth();
	const size_t first = search->next_review;
	size_t turns = REVIEWS_A_LOOK;

	for (size_t i = 0; i < roster->count; i++) {
		const size_t index = (first + i) % roster->count;
		struct roster_entry *entry = &roster->entries[index];
		const bool is_young = entry->process.stat.start_ticks >= old;

		if (!may_change(entry) || (!is_young && !turns))
			continue;
		if (!is_young) {
			turns--;
			search->next_review = index + 1;
		}
		judge(look, entry);
	}
}

/* What a process creates while it is being attached either joins at birth or is in the next pass. */
static bool run_pass(struct look *look)
{
	struct search *search = look->search;

	if (!roster_update(&search->roster)) {
		finding_add_error(look->finding, "cannot read /proc: %s; check that it is mounted",
				  strerror(errno));
		return false;
	}
	search->pass++;
	look->has_attached = false;
	for (size_t i = 0; i < search->roster.count; i++) {
		struct roster_entry *entry = &search->roster.entries[i];

		if (entry->state == ENTRY_NEW ||
		    (entry->state == ENTRY_OUTSIDE && parent_inside(search, &entry->process)))
			judge(look, entry);
	}
	return look->has_attached;
}

void search_attach(struct search *search, struct kinperf_family *family, struct finding *finding)
{
	const struct kinperf_status status = family_status(family);
	struct look look = {
		.search = search,
		.family = family,
		.finding = finding,
		.births_join = status.members && !status.lost_tasks && !status.left_tasks,
	};

	/* What the last family had taken is not in this one. */
	for (size_t i = 0; i < search->roster.count && !status.adopted; i++)
		if (search->roster.entries[i].state == ENTRY_TAKEN)
			search->roster.entries[i].state = ENTRY_NEW;
	review(&look);
	for (int passes = 0; passes < MAX_PASSES && run_pass(&look); passes++)
		continue;
}

const char *search_similar_name(const struct search *search)
{
	for (size_t i = 0; i < search->roster.count; i++) {
		const struct roster_entry *entry = &search->roster.entries[i];

		if (entry->state == ENTRY_OUTSIDE &&
		    strcmp(entry->process.stat.name, search->name) != 0 &&
		    !strcasecmp(entry->process.stat.name, search->name))
			return entry->process.stat.name;
	}
	return NULL;
}
