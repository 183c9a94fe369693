// SPDX-License-Identifier: GPL-2.0
/* The table for people, laid out as perf's. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "run/child.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"
#include "metric.h"
#include "print.h"

#define COUNT_WIDTH 18
#define NAME_WIDTH 32
#define METRIC_WIDTH 36

char *print_table_count(const struct printer *printer, const struct selected_event *selected,
			enum figure_state state, long double count)
{
	if (state != FIGURE_COUNTED)
		return xstrdup(figure_excuse(state));
	return xasprintf(printer->config->plain_numbers ? "%.*Lf" : "%'.*Lf",
			 selected->scale > floor(selected->scale) ? 2 : print_decimals(selected),
			 selected_scale(selected, count) * selected->scale);
}

const char *print_table_unit(const struct selected_event *selected)
{
	return *selected->unit ? selected->unit : selected_unit(selected);
}

struct scaled print_scaled(const struct selected_event *selected, enum figure_state state,
			   long double count)
{
	struct scaled excuse = { .unit = "" };

	if (state == FIGURE_COUNTED)
		return selected_is_in_msec(selected) ? scale_time((double)count) :
						       scale_bytes((double)count);
	snprintf(excuse.number, sizeof(excuse.number), "%s", figure_excuse(state));
	return excuse;
}

static int unit_width(const struct selection *selection)
{
	size_t width = 0;

	for (size_t i = 0; i < selection->nr_events; i++)
		width = MAX(width, strlen(selected_is_resource(&selection->events[i]) ?
						  "MiB" :
						  print_table_unit(&selection->events[i])));
	return (int)width;
}

static char *metric_text(const struct metric *metric)
{
	if (!metric->unit)
		return xstrdup("");
	return xasprintf(" # %*.*f%s %s", 5 + metric->decimals, metric->decimals, metric->value,
			 metric->percent       ? "%" :
			 metric->decimals == 2 ? " " :
						 "",
			 metric->unit);
}

char *print_table_remarks(const struct printer *printer, const struct line *line)
{
	const struct sheet *sheet = printer->sheet;
	const double error = part_relative_error(sheet, line->part, line->index);
	const bool from_family = line->selected->source == SOURCE_FAMILY;
	char *text;
	size_t length;
	FILE *stream = xopen_memstream(&text, &length);

	if (sheet->nr_runs - line->figure->nr_unknown > 1 && line->figure->state == FIGURE_COUNTED)
		fprintf(stream, "  ( +-%6.2f%% )", error);
	if (from_family && !figure_is_whole(line->figure))
		fprintf(stream, "  (%.2f%%)", figure_share(line->figure));
	if (from_family && sheet->tasks_lost)
		fputs("  (at least: tasks were lost)", stream);
	xclose_memstream(stream);
	return text;
}

void print_table_start(const struct printer *printer, const struct line *line, bool scaled)
{
	const struct figure *figure = line->figure;
	const int width = unit_width(printer->sheet->selection);
	FILE *file = printer->file;

	if (printer->config->interval_ns) {
		print_timestamp(printer);
		fputc(' ', file);
	}
	if (line->cpu >= 0)
		fprintf(file, "CPU%-7d ", line->cpu);
	else if (printer->config->split == SPLIT_CPU)
		fprintf(file, "%-10s ", line->part->label ?: WHOLE_LABEL);
	if (scaled) {
		const struct scaled size =
			print_scaled(line->selected, figure->state, figure->count.value);

		fprintf(file, "%*s %-*s ", COUNT_WIDTH, size.number, width, size.unit);
		return;
	}

	char *count =
		print_table_count(printer, line->selected, figure->state, figure->count.value);

	text_put_terminal(file, count, COUNT_WIDTH);
	fprintf(file, " %-*s ", width, print_table_unit(line->selected));
	free(count);
}

void print_table_line(const struct printer *printer, const struct line *line)
{
	const struct metric metric = metric_derive(printer->sheet, line->part, line->index);
	char *derived = metric_text(&metric);
	char *remarks = print_table_remarks(printer, line);
	FILE *file = printer->file;

	print_table_start(printer, line, selected_is_resource(line->selected));
	text_put_terminal(file, line->selected->name, *derived || *remarks ? -NAME_WIDTH : 0);
	fprintf(file, "%-*s%s\n", *remarks ? METRIC_WIDTH : 0, derived, remarks);
	free(remarks);
	free(derived);
}

static char *describe_target(const struct stat_config *config)
{
	if (config->no_argv && !target_is_running(&config->target))
		return xasprintf("'%s'", config->target.command[0]);
	return target_describe(&config->target);
}

void print_table_title(const struct printer *printer)
{
	char *target = describe_target(printer->config);
	const uint64_t nr_runs = printer->sheet->nr_runs;

	fputs("\n Performance counter stats for ", printer->file);
	text_put_terminal(printer->file, target, 0);
	if (nr_runs > 1)
		fprintf(printer->file, " (%" PRIu64 " runs)", nr_runs);
	fputs(":\n\n", printer->file);
	free(target);
}

void print_table_heading(const struct printer *printer)
{
	fprintf(printer->file, "#           time %s%*s %*s events\n",
		printer->config->split == SPLIT_CPU ? "CPU        " : "", COUNT_WIDTH, "counts",
		unit_width(printer->sheet->selection), "unit");
}

static void print_remark(FILE *file, const char *remark)
{
	fprintf(file, " %17s (%s)\n", "", remark);
}

static void print_usage(FILE *file, const struct sheet *sheet)
{
	fprintf(file, "\n %17.9Lf seconds user\n %17.9Lf seconds sys\n",
		sheet->user_time.value / NSEC_PER_SEC, sheet->system_time.value / NSEC_PER_SEC);
	if (!sheet->usage_differs)
		return;
	print_remark(file, "only the command and the children it waited for, from start to end");
	fprintf(file, " %17.9f seconds of CPU time in the tasks and the time that were counted\n",
		(double)sheet->cpu_time / NSEC_PER_SEC);
}

/* On stderr, run_report() has just said it. */
static void print_ending(const struct printer *printer)
{
	const struct stat_config *config = printer->config;

	if (!WIFSIGNALED(printer->sheet->wait_status) ||
	    (!config->output_path && config->log_fd < 0))
		return;

	char *signal = child_describe_signal(printer->sheet->wait_status);

	fprintf(printer->file, "\n The command was ended by %s.\n", signal);
	free(signal);
}

static void print_elapsed(FILE *file, const struct sheet *sheet)
{
	const double seconds = (double)sheet->elapsed.value / NSEC_PER_SEC;
	const double error = mean_error(&sheet->elapsed, sheet->nr_runs) / NSEC_PER_SEC;

	if (sheet->nr_runs == 1) {
		fprintf(file, " %17.9f seconds time elapsed\n", seconds);
		return;
	}

	/* Three digits of the error. */
	const int decimals = (int)fmax(0, fmin(9, ceil(-log10(error)) + 2));

	fprintf(file, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", decimals, seconds,
		decimals, error, mean_relative_error(&sheet->elapsed, sheet->nr_runs));
}

static void print_mean(FILE *file, const struct mean *mean)
{
	fprintf(file, " %17.*Lf", mean->value > floorl(mean->value), mean->value);
}

static void print_tasks(FILE *file, const struct mean *tasks, const char *what)
{
	print_mean(file, tasks);
	fprintf(file, " task%s %s\n", tasks->value < 1 || tasks->value > 1 ? "s" : "", what);
}

static void print_turns(const struct printer *printer)
{
	fprintf(printer->file,
		"\n Events took turns on the counters. A percentage is the share of the time that was\n"
		" counted, and its count %s. For exact counts, name fewer events with -e.\n",
		config_scales(printer->config) ? "is an estimate" : "is of that time alone");
}

void print_table_footer(const struct printer *printer)
{
	const struct sheet *sheet = printer->sheet;
	FILE *file = printer->file;

	if (sheet_has_turns(sheet))
		print_turns(printer);
	fputc('\n', file);
	print_elapsed(file, sheet);
	if (sheet->has_usage && sheet->nr_runs == 1)
		print_usage(file, sheet);
	print_ending(printer);
	fputc('\n', file);
	if (target_is_running(&printer->config->target))
		print_tasks(file, &sheet->adopted, "adopted");
	print_tasks(file, &sheet->born, "born");
	if (printer->config->target.cgroup) {
		print_tasks(file, &sheet->moved_in, "moved in");
		print_tasks(file, &sheet->moved_out, "moved out");
	}
	print_mean(file, &sheet->peak_members);
	fputs(" most alive at once\n", file);
	if (sheet->was_paused)
		print_remark(file, "perhaps while counting was off");
	fputc('\n', file);
}
