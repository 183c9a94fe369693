// SPDX-License-Identifier: GPL-2.0
/* The formats for scripts, -x and -j, with perf's fields in perf's order. */
#include <inttypes.h>

#include "util/clock.h"
#include "util/json_output.h"
#include "util/text.h"
#include "metric.h"
#include "print.h"

/* No field can say "at least", so counts that lack whole tasks are withheld. */
static struct figure shown_figure(const struct printer *printer, const struct line *line)
{
	if (printer->sheet->tasks_lost && line->selected->source == SOURCE_FAMILY)
		return (struct figure){ .state = FIGURE_NOT_COUNTED };
	return *line->figure;
}

static double shown_error(const struct printer *printer, const struct line *line)
{
	if (shown_figure(printer, line).state != FIGURE_COUNTED)
		return 0;
	return part_relative_error(printer->sheet, line->part, line->index);
}

static bool shows_error(const struct stat_config *config)
{
	return config->repeat > 1 && !config->interval_ns;
}

static struct figure shown_inclusive(const struct printer *printer, const struct line *line)
{
	struct line inclusive = *line;

	if (line->part->inclusive)
		inclusive.figure = &line->part->inclusive[line->index];
	return shown_figure(printer, &inclusive);
}

/* Whether the share of the row's @own figure would not do for its @inclusive one. */
static bool needs_own_share(const struct figure *inclusive, const struct figure *own)
{
	return inclusive->turn_time || (figure_is_whole(own) && !figure_is_whole(inclusive));
}

static void put_csv_count(FILE *file, const struct line *line, enum figure_state state,
			  long double count)
{
	if (state == FIGURE_COUNTED)
		fprintf(file, "%.*Lf", print_decimals(line->selected),
			selected_scale(line->selected, count));
	else
		fputs(figure_excuse(state), file);
}

static void put_csv_prefix(const struct printer *printer, const struct line *line)
{
	const struct stat_config *config = printer->config;

	if (config->interval_ns) {
		print_timestamp(printer);
		fputs(config->separator, printer->file);
	}
	if (line->cpu >= 0)
		fprintf(printer->file, "CPU%d", line->cpu);
	else if (config->split)
		text_put_csv(printer->file, line->part->label ?: WHOLE_LABEL, config->separator);
	if (config->split)
		fputs(config->separator, printer->file);
}

void print_csv_line(const struct printer *printer, const struct line *line)
{
	const struct stat_config *config = printer->config;
	const struct sheet *sheet = printer->sheet;
	const struct figure figure = shown_figure(printer, line);
	const struct metric metric = metric_derive(sheet, line->part, line->index);
	const char *separator = config->separator;
	FILE *file = printer->file;

	put_csv_prefix(printer, line);
	put_csv_count(file, line, figure.state, figure.count.value);
	fprintf(file, "%s%s%s", separator, selected_unit(line->selected), separator);
	text_put_csv(file, line->selected->name, separator);
	if (config->target.cgroup) {
		fputs(separator, file);
		text_put_csv(file, config->target.cgroup, separator);
	}
	if (shows_error(config))
		fprintf(file, "%s%.2f%%", separator, shown_error(printer, line));
	fprintf(file, "%s%" PRIu64 "%s%.2f%s", separator, figure.time_running / sheet->nr_runs,
		separator, figure_share(&figure), separator);
	if (metric.unit)
		fprintf(file, "%.*f", metric.decimals, metric.value);
	fprintf(file, "%s%s", separator, metric.unit ?: "");
	if (config->split == SPLIT_TREE) {
		const struct figure inclusive = shown_inclusive(printer, line);

		fprintf(file, "%s%u%s%" PRIu64 "%s", separator, line->part->depth, separator,
			(uint64_t)line->part->merged.value, separator);
		put_csv_count(file, line, inclusive.state, inclusive.count.value);
		if (needs_own_share(&inclusive, &figure))
			fprintf(file, "%s%.2f", separator, figure_share(&inclusive));
	}
	fputc('\n', file);
}

/* json-c writes each text. The spacing around it is perf's, since scripts also match on that. */
static void put_json_text(FILE *file, const char *key, const char *text)
{
	fprintf(file, "\"%s\" : ", key);
	json_print(file, json_new_text(text));
	fputs(", ", file);
}

static void put_json_count(FILE *file, const char *key, const struct line *line,
			   enum figure_state state, long double count)
{
	if (state == FIGURE_COUNTED)
		fprintf(file, "\"%s\" : \"%Lf\", ", key, selected_scale(line->selected, count));
	else
		put_json_text(file, key, figure_excuse(state));
}

/* What a row of a breakdown has beside its counts. */
static void put_json_row(const struct printer *printer, const struct part *row)
{
	struct json_object *command = json_new();
	FILE *file = printer->file;

	fprintf(file, ", \"wall-time\" : %Lf, \"time-with-children\" : %Lf",
		row->wall.value / NSEC_PER_MSEC, row->with_children.value / NSEC_PER_MSEC);
	if (shows_error(printer->config))
		fprintf(file, ", \"in-runs\" : %" PRIu64, row->nr_runs);
	json_set_command_line(command, row->command);
	json_object_object_foreach(command, key, value)
	{
		fprintf(file, ", \"%s\" : ", key);
		json_print(file, json_object_get(value));
	}
	json_object_put(command);
}

void print_json_line(const struct printer *printer, const struct line *line)
{
	const struct stat_config *config = printer->config;
	const struct sheet *sheet = printer->sheet;
	const struct figure figure = shown_figure(printer, line);
	const struct metric metric = metric_derive(sheet, line->part, line->index);
	FILE *file = printer->file;

	fputc('{', file);
	if (config->interval_ns)
		fprintf(file, "\"interval\" : %.9Lf, ",
			(long double)sheet->timestamp / NSEC_PER_SEC);
	if (line->cpu >= 0)
		fprintf(file, "\"cpu\" : \"%d\", ", line->cpu);
	else if (config->split == SPLIT_CPU)
		put_json_text(file, "cpu", line->part->label);
	else if (config->split)
		put_json_text(file, "thread", line->part->label ?: WHOLE_LABEL);
	put_json_count(file, "counter-value", line, figure.state, figure.count.value);
	put_json_text(file, "unit", selected_unit(line->selected));
	put_json_text(file, "event", line->selected->name);
	if (config->target.cgroup)
		put_json_text(file, "cgroup", config->target.cgroup);
	if (shows_error(config))
		fprintf(file, "\"variance\" : %.2f, ", shown_error(printer, line));
	if (config->split == SPLIT_TREE) {
		const struct figure inclusive = shown_inclusive(printer, line);

		fprintf(file, "\"depth\" : %u, \"processes\" : %" PRIu64 ", ", line->part->depth,
			(uint64_t)line->part->merged.value);
		put_json_count(file, "inclusive-value", line, inclusive.state,
			       inclusive.count.value);
		if (needs_own_share(&inclusive, &figure))
			fprintf(file, "\"inclusive-pcnt-running\" : %.2f, ",
				figure_share(&inclusive));
	}
	fprintf(file, "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f, ",
		figure.time_running / sheet->nr_runs, figure_share(&figure));
	fprintf(file, "\"metric-value\" : %f, \"metric-unit\" : \"%s\"", metric.value,
		metric.unit ?: "");
	if (config_has_breakdown(config) && line->part->label && !line->part->lost)
		put_json_row(printer, line->part);
	fputs("}\n", file);
}
