// SPDX-License-Identifier: GPL-2.0
/* kinperf stat: the runs, and when their sheets are printed. */
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "breakdown/breakdown.h"
#include "commands.h"
#include "family/family.h"
#include "family/health.h"
#include "run/child.h"
#include "util/message.h"
#include "util/output.h"
#include "budget.h"
#include "collect.h"
#include "print.h"

struct session {
	struct stat_config config;
	struct selection selection;
	struct output output;
	struct printer printer;
	struct sheet *mean; /* of the runs so far */
	int exit_code;
};

/* What one run's hooks share. */
struct measurement {
	struct session *session;
	struct collector *collector;
	struct budget budget;
	uint64_t nr_intervals;
	bool failure_reported;
};

static void open_output(struct session *session)
{
	const struct stat_config *config = &session->config;
	const time_t now = time(NULL);

	if (config->output_path)
		output_open_path(&session->output, config->output_path, config->append);
	else if (config->log_fd >= 0)
		output_open_fd(&session->output, config->log_fd, "--log-fd");
	else
		output_open_fd(&session->output, STDERR_FILENO, "standard error");
	session->printer = (struct printer){ .file = session->output.file, .config = config };
	if (config->output_path && config->format != FORMAT_JSON)
		fprintf(session->output.file, "# started on %s\n", ctime(&now));
}

/* What a file cannot take goes to stderr, so that a long run is not lost to a full disk. */
static void publish(struct session *session, const struct sheet *sheet)
{
	if (!session->output.failed) {
		print_sheet(&session->printer, sheet);
		if (output_flush(&session->output))
			return;
		print_note("the counts follow here instead");
		session->printer.file = stderr;
	}
	print_sheet(&session->printer, sheet);
}

static bool intervals_are_done(const struct measurement *measurement)
{
	const uint64_t wanted = measurement->session->config.interval_count;

	return wanted && measurement->nr_intervals >= wanted;
}

static enum run_verdict on_interval(struct run *run)
{
	struct measurement *measurement = run->context;
	struct sheet *sheet = collector_take(measurement->collector);

	publish(measurement->session, sheet);
	sheet_free(sheet);
	measurement->nr_intervals++;

	/* Nobody is reading any more, and no COMMAND of the user's is at stake. */
	const bool unread = measurement->session->output.failed && ferror(stderr) &&
			    target_is_running(run->target);

	return intervals_are_done(measurement) || unread ? RUN_STOP : RUN_CONTINUE;
}

static enum run_verdict on_records(struct run *run)
{
	collector_feed(((struct measurement *)run->context)->collector);
	return RUN_CONTINUE;
}

static enum run_verdict on_attached(struct run *run)
{
	if (run->target->nr_roots)
		budget_refuse_self(&((struct measurement *)run->context)->budget);
	return on_records(run);
}

static enum run_verdict on_budget_timer(struct run *run)
{
	return budget_check(&((struct measurement *)run->context)->budget);
}

/* Intervals and budgets are acted on as they go, so the end would be too late to say it. */
static enum run_verdict on_failure(struct run *run)
{
	struct measurement *measurement = run->context;
	const struct stat_config *config = &measurement->session->config;

	if (measurement->failure_reported || (!config->interval_ns && !config->nr_budgets))
		return RUN_CONTINUE;
	measurement->failure_reported = true;
	health_report(run->family);
	if (config->nr_budgets)
		print_warning("--limit sees only what is counted, so it may now act late or never");
	return RUN_CONTINUE;
}

static const struct run_hooks hooks = {
	.attached = on_attached,
	.records = on_records,
	.tick = on_interval,
	.failure = on_failure,
	.input = on_budget_timer,
};

static bool run_shell(const char *flag, const char *command)
{
	char *const argv[] = { "/bin/sh", "-c", (char *)command, NULL };
	int status;

	if (!command)
		return true;

	const pid_t pid = child_spawn(argv);

	if (pid < 0 || waitpid(pid, &status, 0) < 0) {
		print_error("%s could not be run; check that /bin/sh works", flag);
		return false;
	}
	if (status)
		print_error("%s '%s' ended with status %d; fix it, or add '|| true'", flag, command,
			    child_exit_code(status));
	return !status;
}

static struct kinperf_family *create_family(const struct session *session)
{
	const enum stat_split split = session->config.split;
	struct kinperf_options options = { .ring_size = session->config.ring_size };

	target_shape_family(&session->config.target, &options);
	if (config_has_breakdown(&session->config))
		breakdown_configure(&options, split == SPLIT_COMM || split == SPLIT_TREE);
	return family_create(session->selection.family_events, &options);
}

/* A run that failed or was cut short would spoil the mean, so it is shown only if it is alone. */
static void keep_run(struct session *session, struct sheet *sheet, bool complete)
{
	if (!session->mean) {
		session->mean = sheet;
		return;
	}
	if (complete)
		sheet_add_run(session->mean, sheet);
	else
		print_note("the mean leaves out that run");
	sheet_free(sheet);
}

/* Returns whether another run may follow. */
static bool conclude(struct measurement *measurement, struct run *run, uint64_t number)
{
	struct session *session = measurement->session;
	const struct stat_config *config = &session->config;
	struct sheet *sheet = collector_take(measurement->collector);

	if (config->interval_ns && !intervals_are_done(measurement))
		publish(session, sheet);
	if (budget_finish(&measurement->budget))
		session->exit_code = EXIT_OVER_BUDGET;
	run_report(run);

	const bool complete = !session->exit_code && !run->interrupt;

	if (!complete && config->repeat > 1)
		print_warning("stopped at run %" PRIu64 ", which ended with status %d", number,
			      session->exit_code);
	if (config->interval_ns)
		sheet_free(sheet);
	else
		keep_run(session, sheet, complete);
	if (!run_shell("--post", config->post_command)) {
		session->exit_code = session->exit_code ?: EXIT_OWN_FAILURE;
		return false;
	}
	return complete;
}

static bool run_once(struct session *session, uint64_t number)
{
	const struct stat_config *config = &session->config;
	struct measurement measurement = { .session = session };

	if (!run_shell("--pre", config->pre_command)) {
		session->exit_code = EXIT_OWN_FAILURE;
		return false;
	}

	struct run run = {
		.target = &config->target,
		.family = create_family(session),
		.hooks = &hooks,
		.context = &measurement,
		.tick_ns = config->interval_ns,
	};

	/* Only now, so that a refused event does not empty an earlier file. */
	if (number == 1) {
		open_output(session);
		if (!output_flush(&session->output))
			die("nothing was run");
	}
	measurement.collector = collector_new(config, &session->selection, &run);
	budget_start(&measurement.budget, config, &session->selection, run.family);
	run.input_fd = measurement.budget.timer_fd;
	session->exit_code = run_target(&run);

	const bool go_on = run.began && conclude(&measurement, &run, number);

	collector_free(measurement.collector);
	kinperf_close(run.family);
	return go_on;
}

static void explain_missing_usage(const struct session *session)
{
	if (!session->config.interval_ns && !target_is_running(&session->config.target))
		return;
	for (size_t i = 0; i < session->selection.nr_events; i++) {
		const struct selected_event *selected = &session->selection.events[i];

		if (selected->source == SOURCE_TOOL &&
		    selected->event.config != KINPERF_TOOL_DURATION_TIME)
			print_warning(
				"'%s' is known only for the whole of a COMMAND; with -I, -p, -t "
				"or -G use task-clock",
				selected->name);
	}
}

int stat_main(int argc, char **argv)
{
	struct session session = {};
	uint64_t number = 1;

	stat_config_parse(&session.config, argc, argv);
	selection_make(&session.selection, &session.config);
	explain_missing_usage(&session);
	if (session.config.format == FORMAT_TABLE)
		setlocale(LC_NUMERIC, "");

	while (run_once(&session, number) && number < session.config.repeat)
		number++;
	if (session.mean)
		publish(&session, session.mean);
	if (session.output.file && !output_close(&session.output))
		session.exit_code = EXIT_OWN_FAILURE;

	sheet_free(session.mean);
	selection_free(&session.selection);
	stat_config_free(&session.config);
	return session.exit_code;
}
