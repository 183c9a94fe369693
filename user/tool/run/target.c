// SPDX-License-Identifier: GPL-2.0
#include "target.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"
#include "cgroup.h"
#include "unit.h"

enum {
	OPTION_SCOPE = OPTION_LONG_ONLY,
	OPTION_CONTROL,
	OPTION_WAIT_ALL,
	OPTION_TIMEOUT,
};

static const struct option_spec specs[] = {
	{ 'p', "pid", "PID,...", "attach running processes, with all their descendants" },
	{ 't', "tid", "TID,...", "attach running threads alone" },
	{ OPTION_SCOPE, "scope", "SCOPE", "tree (the default), process (as perf's -p) or thread" },
	{ 'G', "cgroup", "CGROUP", "follow a cgroup and those below it: a path or a unit" },
	{ 'a', "all-cpus", NULL, NULL },
	{ 'i', "no-inherit", NULL, "leave out new threads and children" },
	{ 'D', "delay", "MS", "start this much later; -1 waits for --control" },
	{ OPTION_CONTROL, "control", "fifo:CTL[,ACK]",
	  "obey enable, disable, stop and ping; also fd:" },
	{ OPTION_WAIT_ALL, "wait-all", NULL, "go on until the last member has exited" },
	{ OPTION_TIMEOUT, "timeout", "MS", "stop after this long, and send COMMAND a SIGTERM" },
	{},
};

static const char *const scope_names[] = {
	[KINPERF_SCOPE_THREAD] = "thread",
	[KINPERF_SCOPE_PROCESS] = "process",
	[KINPERF_SCOPE_TREE] = "tree",
	NULL,
};

/* Where an id belongs, people also type the name of a program, of its unit or of its pidfile. */
static void refuse_name(const char *flag, const char *word)
{
	if (strchr(word, '/'))
		die("%s takes ids, and '%s' is a path; use -p \"$(cat '%s')\" for a pidfile, "
		    "or -G for a cgroup",
		    flag, word, word);
	if (!isalpha((unsigned char)*word))
		return;
	if (unit_is_name(word))
		die("%s takes ids, and '%s' is a unit; use -G '%s'", flag, word, word);

	const char *unit = xasprintf("%s.service", word);

	if (cgroup_is_mounted() && unit_directory(unit))
		die("%s takes ids, and '%s' is a name; use -G '%s', or -p \"$(pidof '%s')\"", flag,
		    word, unit, word);
	die("%s takes ids, and '%s' is a name; use -p \"$(pidof '%s')\"", flag, word, word);
}

/* White space separates too, so that the output of pidof or pgrep can be passed. */
static void add_roots(struct target *target, const struct given_option *option)
{
	static const char separators[] = ", \t\r\n";
	const size_t before = target->nr_roots;
	char *list = xstrdup(option->value);
	char *rest = list;

	for (const char *word; (word = strtok_r(rest, separators, &rest));) {
		const struct given_option id = { .flag = option->flag, .value = word };

		refuse_name(option->flag, word);
		target->roots =
			xreallocarray(target->roots, target->nr_roots + 1, sizeof(*target->roots));
		target->roots[target->nr_roots++] = (struct target_root){
			.pid = (pid_t)option_number(&id, 1, INT_MAX),
			.thread = option->key == 't',
		};
	}
	free(list);
	if (target->nr_roots == before)
		die("%s was given no id; check that the process is running", option->flag);
}

static void set_delay(struct target *target, const struct given_option *option)
{
	char *text = text_trimmed(option->value);

	target->start_disabled = !strcmp(text, "-1");
	target->delay_ns = target->start_disabled ? 0 : option_duration(option, NSEC_PER_MSEC, 0);
	free(text);
}

static void take_option(const struct given_option *option, void *context)
{
	struct target *target = context;

	switch (option->key) {
	case 'p':
	case 't':
		add_roots(target, option);
		break;
	case OPTION_SCOPE:
		target->scope = option_choice(option, scope_names);
		target->scope_given = true;
		break;
	case 'G':
		if (target->cgroup && strcmp(target->cgroup, option->value) != 0)
			die("-G takes one cgroup; name a common parent, or run kinperf for each");
		if (!option->value[strspn(option->value, " \t\r\n")])
			die("-G was given no cgroup; name one, such as cron.service");
		target->cgroup = option->value;
		break;
	case 'a':
		target->all_cpus = true;
		break;
	case 'i':
		target->no_inherit = true;
		break;
	case 'D':
		set_delay(target, option);
		break;
	case OPTION_CONTROL:
		target->control_spec = option->value;
		break;
	case OPTION_WAIT_ALL:
		target->wait_all = true;
		break;
	default:
		target->timeout_ns = option_duration(option, NSEC_PER_MSEC, NSEC_PER_MSEC);
	}
}

struct option_group target_options(struct target *target)
{
	return (struct option_group){ specs, take_option, target };
}

static void check_combination(const struct target *target)
{
	if (target->all_cpus && !target->cgroup)
		die("perf's -a (--all-cpus) is not in kinperf, which follows tasks; "
		    "use -G / for every process, or 'kinperf stat -A' for counts by CPU");
	if (!target->command && !target_is_running(target))
		die("there is nothing to measure; give a COMMAND, -p PID, -t TID or -G CGROUP");
	if (target->cgroup && (target->nr_roots || target->scope_given || target->no_inherit))
		die("-G takes all that is in the cgroup; leave out -p, -t, --scope and -i");
	if (target->start_disabled && !target->control_spec)
		die("with -D -1 nothing would ever be measured; add --control, or give a delay");
	for (size_t i = 0; i < target->nr_roots; i++) {
		if (target->roots[i].thread != target->roots[0].thread)
			die("-p follows new tasks and -t does not; give only one of the two");
		if (target->roots[i].thread && target->scope != KINPERF_SCOPE_THREAD)
			die("-t takes threads alone; use -p with --scope");
	}
}

static char *find_cgroup(const char *typed)
{
	char *directory = cgroup_directory(typed);

	if (cgroup_exists(directory))
		return directory;
	free(directory);

	char *name = text_trimmed(typed);

	directory = unit_is_name(name) ? unit_directory(name) : NULL;
	if (!directory)
		die("-G: %s", unit_explain_absence(name));
	free(name);
	return directory;
}

void target_finish(struct target *target, char **words)
{
	const bool threads = target->nr_roots && target->roots[0].thread;

	target->command = words[0] ? words : NULL;
	if (!target->scope_given)
		target->scope = threads ? KINPERF_SCOPE_THREAD : KINPERF_SCOPE_TREE;
	check_combination(target);
	if (target->cgroup)
		target->cgroup_directory = find_cgroup(target->cgroup);
	if (target->control_spec)
		target->control = control_open(target->control_spec);
}

void target_free(struct target *target)
{
	control_close(target->control);
	free(target->cgroup_directory);
	free(target->roots);
}

bool target_is_running(const struct target *target)
{
	return target->nr_roots || target->cgroup;
}

void target_shape_family(const struct target *target, struct kinperf_options *options)
{
	if (target_is_running(target) || target->start_disabled || target->delay_ns)
		options->flags |= KINPERF_CREATE_DISABLED;
	else
		options->flags |= KINPERF_CREATE_ENABLE_ON_EXEC;

	if (target->no_inherit || target->scope == KINPERF_SCOPE_THREAD)
		options->follow = KINPERF_FOLLOW_NONE;
	else if (target->scope == KINPERF_SCOPE_PROCESS)
		options->follow = KINPERF_FOLLOW_THREADS;
	else
		options->follow = KINPERF_FOLLOW_ALL;
}

char *target_describe(const struct target *target)
{
	char *text;
	size_t length;
	FILE *stream = must_have(open_memstream(&text, &length));

	if (target->cgroup) {
		fprintf(stream, "cgroup '%s", target->cgroup);
	} else if (target->nr_roots) {
		fputs(target->roots[0].thread ? "thread id " : "process id ", stream);
		for (size_t i = 0; i < target->nr_roots; i++)
			fprintf(stream, "%c%d", i ? ',' : '\'', target->roots[i].pid);
	} else {
		for (size_t i = 0; target->command[i]; i++)
			fprintf(stream, "%c%s", i ? ' ' : '\'', target->command[i]);
	}
	fputc('\'', stream);
	fclose(stream);
	return must_have(text);
}
