// SPDX-License-Identifier: GPL-2.0
#include "invocation.h"

#include <string.h>

#include "family/family.h"
#include "util/clock.h"
#include "util/proc_arguments.h"

/* Some 500 compiler commands a CPU. */
#define RING_SIZE (1U << 20)
/* Arguments are cut at an eighth of a ring. */
#define SMALLEST_RING_SIZE (8 * KINPERF_MAX_ARGUMENTS_SIZE)

static bool is_privileged(void)
{
	return module_info()->rights & KINPERF_RIGHT_PRIVILEGED;
}

/* Leave half of what the user may lock to other families. */
static uint32_t roomy_ring_size(void)
{
	const struct kinperf_info *info = module_info();
	uint64_t size = RING_SIZE;

	while (size > SMALLEST_RING_SIZE && !(info->rights & KINPERF_RIGHT_LOCK_MEMORY) &&
	       2 * size * info->nr_cpus > info->lockable)
		size /= 2;
	return size;
}

bool invocations_configure(struct kinperf_options *options)
{
	if (!(module_info()->features & KINPERF_FEATURE_ARGUMENTS))
		return false;
	options->records |= KINPERF_RECORDS_ARGUMENTS;
	if (!options->ring_size)
		options->ring_size = roomy_ring_size();
	return true;
}

bool invocations_are_recorded(const struct kinperf_family *family)
{
	struct kinperf_options options = { .size = sizeof(options) };

	kinperf_get_options(family, &options);
	return options.records & KINPERF_RECORDS_ARGUMENTS;
}

void invocation_clear(struct invocation *invocation)
{
	command_line_put(invocation->line);
	*invocation = (struct invocation){};
}

static void set(struct invocation *invocation, enum invocation_source source,
		struct command_line *line, const char name[KINPERF_NAME_SIZE], uint64_t time)
{
	command_line_put(invocation->line);
	invocation->line = line;
	invocation->source = source;
	invocation->as_of = time;
	memmove(invocation->name, name, KINPERF_NAME_SIZE);
}

void invocation_inherit(struct invocation *child, const struct invocation *parent, uint64_t time)
{
	if (parent->line && parent->as_of <= time)
		set(child, INVOCATION_PARENT, command_line_get(parent->line), parent->name,
		    parent->as_of);
}

void invocation_end(struct invocation *invocation, uint64_t time)
{
	if (invocation->as_of > time)
		invocation_clear(invocation);
}

void invocation_begin(struct invocation *invocation, const char name[KINPERF_NAME_SIZE],
		      uint64_t time)
{
	set(invocation, INVOCATION_EXEC, NULL, name, time);
}

void invocation_take_arguments(struct invocation *invocation,
			       const struct kinperf_arguments_record *record)
{
	struct command_line *line = command_line_new((const char *)(record + 1), record->length,
						     record->length < record->whole_length);

	set(invocation, INVOCATION_EXEC, line, invocation->name,
	    kinperf_record_time(&record->header));
}

/* Not by the records that announce losses: those may come after the exit of the task concerned. */
static bool lost_since(struct loss_watch *losses, uint64_t time)
{
	const uint64_t nr_lost = kinperf_lost_records(losses->family);

	if (nr_lost != losses->nr_lost) {
		losses->nr_lost = nr_lost;
		losses->noticed_at = now_ns();
	}
	return losses->noticed_at > time;
}

/* A line that was the process's own stays as long as its name does. */
void invocation_check(struct invocation *invocation, const char name[KINPERF_NAME_SIZE],
		      struct loss_watch *losses)
{
	if (invocation->source == INVOCATION_UNKNOWN || !lost_since(losses, invocation->as_of))
		return;
	if (!invocation->line)
		invocation->source = INVOCATION_UNKNOWN; /* its arguments may never come */
	else if (invocation->source == INVOCATION_PARENT || strcmp(invocation->name, name) != 0)
		invocation_clear(invocation);
}

void invocation_look_up(struct invocation *invocation, const struct kinperf_member *member)
{
	struct command_line *line;

	if (invocation->asked_proc || invocation->source == INVOCATION_EXEC)
		return;
	invocation->asked_proc = true;
	line = command_line_from_proc(member, !is_privileged());
	if (line)
		set(invocation, INVOCATION_PROC, line, member->name, now_ns());
}
