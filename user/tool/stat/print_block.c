// SPDX-License-Identifier: GPL-2.0
/* --resources for people: where the members' time went, their memory, and their bytes. */
#include <stdlib.h>

#include "util/alloc.h"
#include "util/array.h"
#include "print.h"

#define WORDS_WIDTH 16

static struct line line_of(const struct printer *printer, enum resource resource)
{
	const struct sheet *sheet = printer->sheet;
	const size_t index = sheet->selection->resources[resource];

	return (struct line){
		.part = &sheet->whole,
		.index = index,
		.selected = &sheet->selection->events[index],
		.figure = &sheet->whole.figures[index],
		.cpu = -1,
	};
}

/* Such as "3.80 s". The caller frees it. */
static char *amount_of(const struct printer *printer, enum resource resource)
{
	const struct line line = line_of(printer, resource);

	return scaled_text("", print_scaled(line.selected, line.figure->state,
					    line.figure->count.value));
}

/* The sum of the four times, or 0 if that is not wholly known. */
static long double sum_of_lives(const struct printer *printer)
{
	static const enum resource times[] = { RESOURCE_RUNNING, RESOURCE_QUEUED, RESOURCE_BLOCKED,
					       RESOURCE_ASLEEP };
	long double sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		const struct figure *figure = line_of(printer, times[i]).figure;

		if (!figure_is_whole(figure))
			return 0;
		sum += figure->count.value;
	}
	return printer->sheet->tasks_lost ? 0 : sum;
}

static void print_amount(const struct printer *printer, enum resource resource, const char *words,
			 const char *detail)
{
	const struct line line = line_of(printer, resource);
	char *remarks = print_table_remarks(printer, &line);

	print_table_start(printer, &line, true);
	fprintf(printer->file, "%-*s%s  (%s)\n", WORDS_WIDTH, words, remarks, detail);
	free(remarks);
}

static void print_time(const struct printer *printer, enum resource resource, const char *detail)
{
	const long double time = line_of(printer, resource).figure->count.value;
	const long double lives = sum_of_lives(printer);
	char *words = lives > 0 ? xasprintf("%-8s %5.1Lf%%", resource_word(resource),
					    100 * time / lives) :
				  xstrdup(resource_word(resource));

	print_amount(printer, resource, words, detail);
	free(words);
}

static void print_running(const struct printer *printer)
{
	char *user = amount_of(printer, RESOURCE_USER);
	char *system = amount_of(printer, RESOURCE_SYSTEM);
	char *detail = xasprintf("%s user, %s system", user, system);

	print_time(printer, RESOURCE_RUNNING, detail);
	free(detail);
	free(system);
	free(user);
}

static void print_bytes(const struct printer *printer, enum resource resource,
			enum resource on_disk, const char *direction)
{
	char *amount = amount_of(printer, on_disk);
	char *detail = xasprintf("%s %s storage", amount, direction);

	print_amount(printer, resource, resource_word(resource), detail);
	free(detail);
	free(amount);
}

static bool follows_lines(const struct printer *printer)
{
	const struct selection *selection = printer->sheet->selection;

	for (size_t i = 0; i < selection->nr_events; i++)
		if (!selection->events[i].in_block)
			return true;
	return printer->config->split == SPLIT_CPU;
}

void print_block(const struct printer *printer)
{
	if (follows_lines(printer) && !printer->config->interval_ns)
		fputc('\n', printer->file);
	print_running(printer);
	print_time(printer, RESOURCE_QUEUED, "ready, and waiting for a CPU");
	print_time(printer, RESOURCE_BLOCKED, "on I/O, or uninterruptibly");
	print_time(printer, RESOURCE_ASLEEP, "other waits, also for children");
	print_amount(printer, RESOURCE_PEAK, "peak memory", "shared pages count in each process");
	if (printer->sheet->has_members || printer->config->interval_ns)
		print_amount(printer, RESOURCE_MEMORY, "memory now",
			     "of the processes still alive");
	print_bytes(printer, RESOURCE_READ, RESOURCE_DISK_READ, "from");
	print_bytes(printer, RESOURCE_WRITTEN, RESOURCE_DISK_WRITTEN, "to");
}
