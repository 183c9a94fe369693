// SPDX-License-Identifier: GPL-2.0
/* kinperf stat: the runs, and when their sheets are printed. */
#include <inttypes.h>
#include <locale.h>
#include <sys/param.h>

#include "commands.h"
#include "family/health.h"
#include "run/interrupt.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/stall.h"
#include "average.h"
#include "budget.h"
#include "collect.h"
#include "fit.h"
#include "publish.h"
#include "shell.h"
#include "summary.h"
#include "usage.h"

/* A wait for the reader that is shorter than this is no stall worth acting on. */
#define LONG_STALL_NS NSEC_PER_SEC

struct session {
	struct stat_config config;
	struct selection selection;
	struct publisher publisher;
	struct sheet *mean; /* of the runs so far */
	struct summary *summary; /* NULL without --summary */
	int exit_code;
};

/* What one run's hooks share. */
struct measurement {
	struct session *session;
	struct collector *collector;
	struct budget budget;
	bool is_warmup;
	uint64_t nr_intervals;
	bool failure_reported;
};

static bool intervals_are_done(const struct measurement *measurement)
{
	const uint64_t wanted = measurement->session->config.interval_count;

	return wanted && measurement->nr_intervals >= wanted;
}

static bool publish_interval(const struct measurement *measurement)
{
	struct session *session = measurement->session;
	struct sheet *sheet = collector_take(measurement->collector);
	const uint64_t start = now_ns();
	const bool published = publish(&session->publisher, sheet);
	const uint64_t taken = now_ns() - start;

	sheet_free(sheet);
	if (taken > MAX(session->config.interval_ns, LONG_STALL_NS))
		print_note("the output was held up for %.1f s, so the next interval is longer",
			   (double)taken / NSEC_PER_SEC);
	return published;
}

static enum run_verdict on_interval(struct run *run)
{
	struct measurement *measurement = run->context;
	const bool published = measurement->is_warmup || publish_interval(measurement);
	/* Nobody is reading any more, and no COMMAND of the user's is at stake. */
	const bool unread = !published && target_is_running(run->target);

	measurement->nr_intervals++;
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

/* A run that failed or was cut short would spoil the mean, so it is shown only if it is alone. */
static void keep_run(struct session *session, struct sheet *sheet, bool complete)
{
	if (!session->mean) {
		session->mean = sheet;
		return;
	}
	if (complete)
		average_add(session->mean, sheet, &session->config);
	else
		print_note("the mean leaves out that run");
	sheet_free(sheet);
}

/* Says how the run ended, and returns whether it was complete. */
static bool report_ending(struct measurement *measurement, const struct run *run)
{
	struct session *session = measurement->session;

	if (budget_report(&measurement->budget))
		session->exit_code = EXIT_OVER_BUDGET;

	const bool complete = !session->exit_code && !run->interrupt;

	if (!measurement->is_warmup || !complete)
		run_report(run);
	return complete;
}

/* These two return whether the run was complete. */
static bool conclude_warmup(struct measurement *measurement, const struct run *run, uint64_t number)
{
	const bool complete = report_ending(measurement, run);

	if (!complete)
		print_warning("stopped at warm-up run %" PRIu64
			      ", which ended with status %d, so nothing was measured",
			      number, measurement->session->exit_code);
	return complete;
}

static bool conclude(struct measurement *measurement, const struct run *run, uint64_t number)
{
	struct session *session = measurement->session;
	const struct stat_config *config = &session->config;
	struct sheet *sheet = collector_take(measurement->collector);

	/* The last interval may have been taken just after the run's end, and left nothing. */
	if (config->interval_ns && !intervals_are_done(measurement) &&
	    (sheet->elapsed.value > 0 || !measurement->nr_intervals))
		publish(&session->publisher, sheet);
	if (config->interval_ns) {
		sheet_free(sheet);
		sheet = collector_sum_intervals(measurement->collector);
	}

	const bool complete = report_ending(measurement, run);

	if (sheet->usage_differs)
		usage_warn_of_difference(&session->selection);
	if (!complete && config->repeat > 1)
		print_warning("stopped at run %" PRIu64 ", which ended with status %d", number,
			      session->exit_code);
	if (session->summary)
		summary_add_run(session->summary, sheet, complete);
	if (config->interval_ns)
		sheet_free(sheet);
	else
		keep_run(session, sheet, complete);
	return complete;
}

/* @number counts from 1, and includes the runs for warming up. Returns whether more may follow. */
static bool run_once(struct session *session, uint64_t number)
{
	const struct stat_config *config = &session->config;
	const bool is_warmup = number <= config->warmup;
	struct measurement measurement = { .session = session, .is_warmup = is_warmup };
	bool go_on = false;

	session->exit_code = interrupt_last() ? interrupt_exit_code(interrupt_last()) :
						run_shell("--pre", config->pre_command);
	if (session->exit_code)
		return false;

	struct run run = {
		.target = &config->target,
		.family = fit_create_family(&session->selection, config),
		.hooks = &hooks,
		.context = &measurement,
		.tick_ns = config->interval_ns,
	};

	/* Only now, so that a refused event does not empty an earlier file. */
	publisher_open(&session->publisher, config);
	measurement.collector = collector_new(config, &session->selection, &run);
	run.guard_ns = budget_start(&measurement.budget, config, &session->selection, &run);
	if (!run.guard_ns && config->interval_count)
		run.guard_ns = LONG_STALL_NS;
	session->exit_code = run_target(&run);
	if (session->summary)
		summary_note_ending(session->summary, &run, measurement.budget.passed);
	if (run.began) {
		const bool complete = is_warmup ?
					      conclude_warmup(&measurement, &run, number) :
					      conclude(&measurement, &run, number - config->warmup);
		const int post_status = run_shell("--post", config->post_command);

		session->exit_code = session->exit_code ?: post_status;
		go_on = complete && !post_status;
	}
	budget_free(&measurement.budget);
	collector_free(measurement.collector);
	kinperf_close(run.family);
	return go_on;
}

int stat_main(int argc, char **argv)
{
	struct session session = {};
	const struct stat_config *config = &session.config;
	uint64_t number = 1;

	stat_config_parse(&session.config, argc, argv);
	selection_make(&session.selection, &session.config);
	usage_warn_if_unknown(&session.selection, config);
	if (config->format == FORMAT_TABLE)
		setlocale(LC_NUMERIC, "");
	if (config->summary)
		session.summary = summary_new(config, &session.selection);

	while (run_once(&session, number) && number - MIN(number, config->warmup) < config->repeat)
		number++;
	/* If no run got that far, an earlier file must still not pass for this one's result. */
	publisher_open(&session.publisher, config);
	if (session.mean) {
		average_finish(session.mean, config);
		publish(&session.publisher, session.mean);
	}
	if (session.summary)
		publish_summary(&session.publisher,
				summary_finish(session.summary, session.exit_code));
	if (!publisher_close(&session.publisher))
		session.exit_code = EXIT_OWN_FAILURE;

	sheet_free(session.mean);
	selection_free(&session.selection);
	stat_config_free(&session.config);
	return session.exit_code;
}
