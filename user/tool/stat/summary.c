// SPDX-License-Identifier: GPL-2.0
/*
 * Each run becomes a JSON object at once. The median and the minimum are made from those objects,
 * and have their shape. In json-c, NULL stands for null.
 */
#include "summary.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "run/child.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/compare.h"
#include "util/json_output.h"
#include "util/text.h"

struct summary {
	const struct stat_config *config;
	const struct selection *selection;
	char **keys; /* for each event */
	struct json_object *ending; /* the last run's */
	struct json_object *estimated; /* over all runs */
	struct json_object *runs;
	struct json_object *counted; /* those of them that the mean covers */
};

/* Of @count values, which are in order. */
typedef double statistic_fn(const double *values, size_t count);

static void copy_members(struct json_object *to, struct json_object *from)
{
	json_object_object_foreach(from, key, value)
		json_set_or_null(to, key, json_object_get(value));
}

/* json-c would write 0.1 with 17 digits. */
static struct json_object *new_number(double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", value);
	return must_have(json_object_new_double_s(value, text));
}

static struct json_object *new_ending(const struct run *run, const struct selected_event *passed)
{
	const int status = run->wait_status;
	const bool exited = run->has_status && WIFEXITED(status);
	char *signal = WIFSIGNALED(status) ? signal_name(WTERMSIG(status)) : NULL;
	struct json_object *ending = json_new();

	json_set_or_null(ending, "exit-status", exited ? new_number(WEXITSTATUS(status)) : NULL);
	json_set_or_null(ending, "signal", signal ? json_new_text(signal) : NULL);
	json_set_or_null(ending, "limit", passed ? json_new_text(passed->budget_text) : NULL);
	json_set_bool(ending, "stopped", run->stopped);
	free(signal);
	return ending;
}

struct summary *summary_new(const struct stat_config *config, const struct selection *selection)
{
	struct summary *summary = xcalloc(1, sizeof(*summary));

	*summary = (struct summary){
		.config = config,
		.selection = selection,
		.keys = xcalloc(selection->nr_events, sizeof(*summary->keys)),
		.ending = new_ending(&(struct run){}, NULL),
		.estimated = json_new(),
		.runs = json_new_array(),
		.counted = json_new_array(),
	};
	for (size_t i = 0; i < selection->nr_events; i++)
		summary->keys[i] = text_as_utf8(selection->events[i].name);
	return summary;
}

void summary_note_ending(struct summary *summary, const struct run *run,
			 const struct selected_event *passed)
{
	json_object_put(summary->ending);
	summary->ending = new_ending(run, passed);
}

/* The share of each event that is an estimate. Returns @shares, in which the lowest are kept. */
static struct json_object *add_estimates(const struct summary *summary, const struct sheet *sheet,
					 struct json_object *shares)
{
	for (size_t i = 0; i < summary->selection->nr_events; i++) {
		const struct figure *figure = &sheet->whole.figures[i];
		const double share = round(100 * figure_share(figure)) / 100;
		struct json_object *known = json_object_object_get(shares, summary->keys[i]);

		if (figure->is_estimate && (!known || share < json_object_get_double(known)))
			json_set(shares, summary->keys[i], new_number(share));
	}
	return shares;
}

/* A bare number cannot say that it is only a part of the truth, so such a count is null. */
static struct json_object *new_values(const struct summary *summary, const struct sheet *sheet,
				      const struct part *part)
{
	struct json_object *values = json_new();

	for (size_t i = 0; i < summary->selection->nr_events; i++) {
		const struct selected_event *selected = &summary->selection->events[i];
		const struct figure *figure = &part->figures[i];
		const bool lacks_tasks = sheet->tasks_lost && selected->source == SOURCE_FAMILY;
		const double value = (double)selected_scale(selected, figure->count.value);

		if (figure->state != FIGURE_ABSENT)
			json_set_or_null(values, summary->keys[i],
					 figure_stands_for_all(figure) && !lacks_tasks ?
						 new_number(value) :
						 NULL);
	}
	return values;
}

/* Two rows may read the same, as when a task calls itself "(lost)". The later gets an apostrophe. */
static char *unused_key(struct json_object *rows, const char *label)
{
	char *key = text_as_utf8(label);

	while (json_object_object_get_ex(rows, key, NULL)) {
		char *longer = xasprintf("%s'", key);

		free(key);
		key = longer;
	}
	return key;
}

static struct json_object *new_rows(const struct summary *summary, const struct sheet *sheet)
{
	struct json_object *rows = json_new();

	for (size_t i = 0; i < sheet->nr_parts; i++) {
		char *key = unused_key(rows, sheet->parts[i].label);

		json_set(rows, key, new_values(summary, sheet, &sheet->parts[i]));
		free(key);
	}
	return rows;
}

static bool has_rows(const struct summary *summary)
{
	return config_splits_by_name(summary->config) && !summary->config->interval_ns;
}

void summary_add_run(struct summary *summary, const struct sheet *sheet, bool complete)
{
	struct json_object *run = json_new();

	json_set(run, "elapsed", new_number((double)(sheet->elapsed.value / NSEC_PER_MSEC)));
	json_set(run, "births", new_number((double)sheet->born.value));
	json_set(run, "values", new_values(summary, sheet, &sheet->whole));
	json_set(run, "estimated", add_estimates(summary, sheet, json_new()));
	add_estimates(summary, sheet, summary->estimated);
	if (has_rows(summary))
		json_set(run, "rows", new_rows(summary, sheet));
	copy_members(run, summary->ending);
	json_set_bool(run, "complete", complete);
	if (complete || !json_object_array_length(summary->runs))
		json_append(summary->counted, json_object_get(run));
	json_append(summary->runs, run);
}

/* An array with the member @key of each of @objects that has it. */
static struct json_object *pluck(struct json_object *objects, const char *key)
{
	struct json_object *members = json_new_array(), *member;

	for (size_t i = 0; i < json_object_array_length(objects); i++)
		if (json_object_object_get_ex(json_object_array_get_idx(objects, i), key, &member))
			json_append(members, json_object_get(member));
	return members;
}

static int compare_doubles(const void *left, const void *right)
{
	return compare_reals(*(const double *)left, *(const double *)right);
}

/* Give @result the statistic of the member @key of @objects. Zeros make those up to @count. */
static void reduce(struct json_object *result, const char *key, struct json_object *objects,
		   size_t count, statistic_fn *statistic)
{
	struct json_object *numbers = pluck(objects, key);
	const size_t nr_numbers = json_object_array_length(numbers);
	double *values = xcalloc(count, sizeof(*values));
	bool known = true;

	for (size_t i = 0; i < nr_numbers; i++) {
		known &= json_object_array_get_idx(numbers, i) != NULL;
		values[i] = json_object_get_double(json_object_array_get_idx(numbers, i));
	}
	qsort(values, count, sizeof(*values), compare_doubles);
	if (nr_numbers)
		json_set_or_null(result, key, known ? new_number(statistic(values, count)) : NULL);
	free(values);
	json_object_put(numbers);
}

/* Runs that lack a row count as they do for the mean: as zeros, but not for its levels. */
static void reduce_values(const struct summary *summary, struct json_object *result,
			  const char *key, struct json_object *objects, statistic_fn *statistic)
{
	struct json_object *present = pluck(objects, key), *values = json_new();

	for (size_t i = 0; i < summary->selection->nr_events; i++) {
		const bool is_level = kinperf_event_is_level(&summary->selection->events[i].event);

		reduce(values, summary->keys[i], present,
		       json_object_array_length(is_level ? present : objects), statistic);
	}
	json_set(result, key, values);
	json_object_put(present);
}

static struct json_object *reduce_rows(const struct summary *summary, statistic_fn *statistic)
{
	struct json_object *tables = pluck(summary->counted, "rows"), *rows = json_new();

	for (size_t i = 0; i < json_object_array_length(tables); i++) {
		json_object_object_foreach(json_object_array_get_idx(tables, i), name, values)
		{
			if (values && !json_object_object_get_ex(rows, name, NULL))
				reduce_values(summary, rows, name, tables, statistic);
		}
	}
	json_object_put(tables);
	return rows;
}

static struct json_object *reduce_runs(const struct summary *summary, statistic_fn *statistic)
{
	const size_t nr_runs = json_object_array_length(summary->counted);
	struct json_object *result;

	if (!nr_runs)
		return NULL;
	result = json_new();
	reduce(result, "elapsed", summary->counted, nr_runs, statistic);
	reduce(result, "births", summary->counted, nr_runs, statistic);
	reduce_values(summary, result, "values", summary->counted, statistic);
	if (has_rows(summary))
		json_set(result, "rows", reduce_rows(summary, statistic));
	return result;
}

static double median(const double *values, size_t count)
{
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double minimum(const double *values, size_t count)
{
	return values[0];
}

struct json_object *summary_finish(struct summary *summary, int exit_code)
{
	struct json_object *result = json_new(), *units = json_new();

	json_set_number(result, "status", exit_code);
	copy_members(result, summary->ending);
	json_set_or_null(result, "median", reduce_runs(summary, median));
	json_set_or_null(result, "minimum", reduce_runs(summary, minimum));
	for (size_t i = 0; i < summary->selection->nr_events; i++) {
		if (summary->selection->events[i].source != SOURCE_LEFT_OUT)
			json_set_text(units, summary->keys[i],
				      selected_unit(&summary->selection->events[i]));
		free(summary->keys[i]);
	}
	json_set(result, "units", units);
	json_set(result, "estimated", summary->estimated);
	json_set(result, "runs", summary->runs);
	json_object_put(summary->counted);
	json_object_put(summary->ending);
	free(summary->keys);
	free(summary);
	return result;
}
