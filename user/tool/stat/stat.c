// SPDX-License-Identifier: GPL-2.0
/* kinperf stat: the runs, and when their sheets are printed. */
#include <inttypes.h>
#include <locale.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "breakdown/breakdown.h"
#include "commands.h"
#include "family/family.h"
#include "family/health.h"
#include "run/child.h"
#include "run/interrupt.h"
#include "run/supervisor.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/stall.h"
#include "budget.h"
#include "collect.h"
#include "publish.h"
#include "usage.h"

/* A wait for the reader that is shorter than this is no stall worth acting on. */
#define LONG_STALL_NS NSEC_PER_SEC

struct session {
	struct stat_config config;
	struct selection selection;
	struct publisher publisher;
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

static bool intervals_are_done(const struct measurement *measurement)
{
	const uint64_t wanted = measurement->session->config.interval_count;

	return wanted && measurement->nr_intervals >= wanted;
}

static enum run_verdict on_interval(struct run *run)
{
	struct measurement *measurement = run->context;
	struct session *session = measurement->session;
	struct sheet *sheet = collector_take(measurement->collector);
	const uint64_t start = now_ns();
	const bool published = publish(&session->publisher, sheet);
	const uint64_t taken = now_ns() - start;

	sheet_free(sheet);
	measurement->nr_intervals++;
	if (taken > MAX(session->config.interval_ns, LONG_STALL_NS))
		print_note("the output was held up for %.1f s, so the next interval is longer",
			   (double)taken / NSEC_PER_SEC);

	/* Nobody is reading any more, and no COMMAND of the user's is at stake. */
	const bool unread = !published && target_is_running(run->target);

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

/* A stall keeps intervals from being printed and counted, but not from passing. */
static bool intervals_are_overdue(const struct run *run, const struct stat_config *config)
{
	if (!config->interval_count || stall_duration() < LONG_STALL_NS)
		return false;

	const uint64_t start = run->start_ns + run->target->delay_ns;

	return (MAX(now_ns(), start) - start) / config->interval_ns >= config->interval_count;
}

static enum run_verdict guard(struct run *run, bool last)
{
	struct measurement *measurement = run->context;
	const struct stat_config *config = &measurement->session->config;
	const enum run_verdict verdict =
		config->nr_budgets ? budget_check(&measurement->budget, last) : RUN_CONTINUE;

	return verdict == RUN_CONTINUE && intervals_are_overdue(run, config) ? RUN_STOP : verdict;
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
	.guard = guard,
};

/* Returns 0, or the status to exit with. */
static int run_shell(const char *flag, const char *command)
{
	char *const argv[] = { "/bin/sh", "-c", (char *)command, NULL };
	int status;

	if (!command)
		return 0;
	if (!supervisor_run_aside(argv, &status)) {
		print_error("%s could not be run; check that /bin/sh works", flag);
		return EXIT_OWN_FAILURE;
	}
	if (!status)
		return 0;
	if (WIFSIGNALED(status) && WTERMSIG(status) == supervisor_interrupt())
		return child_exit_code(status);
	print_error("%s '%s' ended with status %d; fix it, or add '|| true'", flag, command,
		    child_exit_code(status));
	return EXIT_OWN_FAILURE;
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

	/* The last interval may have been taken just after the run's end, and left nothing. */
	if (config->interval_ns && !intervals_are_done(measurement) &&
	    (sheet->elapsed.value > 0 || !measurement->nr_intervals))
		publish(&session->publisher, sheet);
	if (budget_report(&measurement->budget))
		session->exit_code = EXIT_OVER_BUDGET;
	run_report(run);
	if (sheet->usage_differs)
		usage_warn_of_difference(&session->selection);

	const bool complete = !session->exit_code && !run->interrupt;

	if (!complete && config->repeat > 1)
		print_warning("stopped at run %" PRIu64 ", which ended with status %d", number,
			      session->exit_code);
	if (config->interval_ns)
		sheet_free(sheet);
	else
		keep_run(session, sheet, complete);

	const int post_status = run_shell("--post", config->post_command);

	session->exit_code = session->exit_code ?: post_status;
	return complete && !post_status;
}

static bool run_once(struct session *session, uint64_t number)
{
	const struct stat_config *config = &session->config;
	struct measurement measurement = { .session = session };

	session->exit_code = interrupt_last() ? interrupt_exit_code(interrupt_last()) :
						run_shell("--pre", config->pre_command);
	if (session->exit_code)
		return false;

	struct run run = {
		.target = &config->target,
		.family = create_family(session),
		.hooks = &hooks,
		.context = &measurement,
		.tick_ns = config->interval_ns,
	};

	/* Only now, so that a refused event does not empty an earlier file. */
	if (number == 1)
		publisher_open(&session->publisher, config);
	measurement.collector = collector_new(config, &session->selection, &run);
	run.guard_ns = budget_start(&measurement.budget, config, &session->selection, &run);
	if (!run.guard_ns && config->interval_count)
		run.guard_ns = LONG_STALL_NS;
	session->exit_code = run_target(&run);

	const bool go_on = run.began && conclude(&measurement, &run, number);

	budget_free(&measurement.budget);
	collector_free(measurement.collector);
	kinperf_close(run.family);
	return go_on;
}

int stat_main(int argc, char **argv)
{
	struct session session = {};
	uint64_t number = 1;

	stat_config_parse(&session.config, argc, argv);
	selection_make(&session.selection, &session.config);
	usage_warn_if_unknown(&session.selection, &session.config);
	if (session.config.format == FORMAT_TABLE)
		setlocale(LC_NUMERIC, "");

	while (run_once(&session, number) && number < session.config.repeat)
		number++;
	if (session.mean)
		publish(&session.publisher, session.mean);
	if (!publisher_close(&session.publisher))
		session.exit_code = EXIT_OWN_FAILURE;

	sheet_free(session.mean);
	selection_free(&session.selection);
	stat_config_free(&session.config);
	return session.exit_code;
}
