// SPDX-License-Identifier: GPL-2.0
#include "config.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zstd.h>

#include "family/events.h"
#include "family/family.h"
#include "family/rings.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/message.h"
#include "util/text.h"
#include "rate.h"
#include "sampling.h"

#define DEFAULT_STACK_SIZE 8192
/* Stacks are large, so a ring grows to hold this many: a tenth of a second at the default rate. */
#define STACKS_A_RING 512
#define MAX_DEFAULT_RING_SIZE (16U << 20)
#define MAX_PERIOD ((UINT64_C(1) << 62) - 1)

enum {
	OPTION_CALL_GRAPH = OPTION_LONG_ONLY,
	OPTION_OFF_CPU,
	OPTION_BUILDID_DIR,
	OPTION_ALL_USER,
	OPTION_ALL_KERNEL,
	OPTION_NO_ARGV,
	OPTION_IGNORED
};

struct parser {
	struct record_config *config;
	struct sampling sampling;
};

static const struct option_spec specs[] = {
	{ 'e', "event", "EVENT,...", "what to sample (default: cpu-clock)" },
	{ OPTION_OFF_CPU, "off-cpu", NULL,
	  "also sample where tasks wait (offcpu-time); implies -g" },
	{ 'F', "freq", "HZ", "samples a second, or 'max' (default: 4000)" },
	{ 'c', "count", "N", "a sample every N events; for times, nanoseconds" },
	{ 'g', NULL, NULL, "record call chains, by frame pointers" },
	{ OPTION_CALL_GRAPH, "call-graph", "fp|dwarf[,SIZE]",
	  "how; dwarf copies SIZE bytes of stack (default: 8192)" },
	{ 'm', "mmap-pages", "PAGES", RING_OPTION_HELP },
	{ 'o', "output", "FILE", "where to write, or - for a pipe (default: perf.data)" },
	{ 'z', "compression-level", "[N]", "compress with zstd; -z5 gives a level (default: 1)" },
	{ 'N', "no-buildid-cache", NULL, "do not copy programs to perf's build-id cache" },
	{ 'B', "no-buildid", NULL, "do not record the programs' build ids either" },
	{ OPTION_BUILDID_DIR, "buildid-dir", "DIR", "that cache (default: perf's, ~/.debug)" },
	{ OPTION_ALL_USER, "all-user", NULL, "sample only user mode" },
	{ OPTION_ALL_KERNEL, "all-kernel", NULL, "sample only kernel mode" },
	{ OPTION_NO_ARGV, "no-argv", NULL,
	  "leave COMMAND's arguments out of the file, since they can hold secrets" },
	{ 'q', "quiet", NULL, "leave out the closing line" },
	/* These ask perf for what kinperf does anyway. */
	{ 'k', "clockid", "CLOCK", NULL },
	{ 'T', "timestamp", NULL, NULL },
	{ 'P', "period", NULL, NULL },
	{ 'd', "data", NULL, NULL },
	{ OPTION_IGNORED, "no-bpf-event", NULL, NULL },
	{ OPTION_IGNORED + 1, "sample-cpu", NULL, NULL },
	{ OPTION_IGNORED + 2, "buildid-all", NULL, NULL },
	{ OPTION_IGNORED + 3, "buildid-mmap", NULL, NULL },
	{},
};

static const struct foreign_option foreign[] = {
	{ 'C', "cpu", "record on every CPU, then use 'perf report --cpu'" },
	{ 'u', "uid", "use -G with the user's slice, or -p" },
	{ 'b', "branch-any", "use -g for call chains" },
	{ 'j', "branch-filter", "use -g for call chains" },
	{ 's', "stat", "use 'kinperf stat --per-thread'" },
	{ 0, "per-thread", "use -t, or -i" },
	{ 0, "switch-output", "use --timeout, and record again" },
	{},
};

static const struct command_syntax syntax = {
	.usage = "[OPTION...] [-p PID | -t TID | -G CGROUP] [--] [COMMAND [ARG...]]",
	.summary = "Sample a process tree into a file for 'perf report' and 'perf script'.",
	.foreign = foreign,
};

static void take_call_graph(struct kinperf_options *options, const struct given_option *option)
{
	static const char *const methods[] = { "fp", "dwarf", NULL };
	const char *comma = strchr(option->value, ',');
	char *name = xstrndup(option->value, strcspn(option->value, ","));
	struct given_option part = { .flag = option->flag, .value = name };
	const bool dwarf = option_choice(&part, methods) == 1;

	free(name);
	options->sample_parts = dwarf ? KINPERF_SAMPLE_USER_STACK : KINPERF_SAMPLE_USER_CHAIN;
	options->stack_size = dwarf ? DEFAULT_STACK_SIZE : 0;
	if (!comma)
		return;
	if (!dwarf)
		die("--call-graph fp takes no size; use 'perf report --max-stack' to cut chains");
	part.value = comma + 1;
	options->stack_size = (option_size(&part, 1, KINPERF_MAX_STACK_SIZE) + 7) & ~UINT64_C(7);
	if (!options->stack_size)
		die("--call-graph dwarf needs some stack to unwind; try dwarf,%d",
		    DEFAULT_STACK_SIZE);
}

static uint64_t frequency_of(const struct given_option *option)
{
	char *word = text_trimmed(option->value);
	const bool highest = !strcasecmp(word, "max");

	free(word);
	return highest ? HIGHEST_FREQUENCY : option_count(option, 1, MAX_PERIOD);
}

static void check_clock(const struct given_option *option)
{
	static const char *const names[] = { "mono", "monotonic", "CLOCK_MONOTONIC", "1", NULL };
	char *word = text_trimmed(option->value);
	const char *const *name = names;

	while (*name && strcasecmp(word, *name) != 0)
		name++;
	if (!*name)
		die("%s %s: kinperf's times are always CLOCK_MONOTONIC; give 'mono', or leave it out",
		    option->flag, word);
	free(word);
}

static void take_option(const struct given_option *option, void *context)
{
	struct parser *parser = context;
	struct record_config *config = parser->config;

	switch (option->key) {
	case 'e':
		events_append(&config->events, option->value);
		break;
	case 'F':
		parser->sampling.frequency = frequency_of(option);
		break;
	case 'c':
		parser->sampling.period = option_count(option, 1, MAX_PERIOD);
		break;
	case OPTION_OFF_CPU:
		parser->sampling.off_cpu = true;
		/* fallthrough */
	case 'g':
		if (!config->options.sample_parts)
			config->options.sample_parts = KINPERF_SAMPLE_USER_CHAIN;
		break;
	case OPTION_CALL_GRAPH:
		take_call_graph(&config->options, option);
		break;
	case 'm':
		config->options.ring_size = ring_size_of(option);
		break;
	case 'o':
		config->path = option->value;
		break;
	case 'z':
		config->compression_level =
			option->value ? (int)option_number(option, 0, ZSTD_maxCLevel()) : 1;
		break;
	case 'B':
		config->build_ids = config->fills_cache = false;
		break;
	case 'N':
		config->fills_cache = false;
		break;
	case OPTION_BUILDID_DIR:
		config->cache = option->value;
		break;
	case OPTION_ALL_USER:
		parser->sampling.excluded |= KINPERF_EVENT_EXCLUDE_KERNEL;
		break;
	case OPTION_ALL_KERNEL:
		parser->sampling.excluded |= KINPERF_EVENT_EXCLUDE_USER;
		break;
	case OPTION_NO_ARGV:
		config->no_argv = true;
		break;
	case 'k':
		check_clock(option);
		break;
	case 'q':
		config->quiet = true;
		break;
	}
}

static uint32_t default_ring_size(uint32_t stack_size)
{
	uint32_t size = DEFAULT_RING_SIZE;

	while (size < STACKS_A_RING * stack_size && size < MAX_DEFAULT_RING_SIZE)
		size *= 2;
	return size;
}

static void shape_family(struct record_config *config)
{
	const struct kinperf_info *info = module_info();
	struct kinperf_options *options = &config->options;

	options->records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM;
	if (info->features & KINPERF_FEATURE_MMAP_RECORDS)
		options->records |= KINPERF_RECORDS_MMAP;
	/* They tell of tasks that come into the cgroup from outside. */
	if (config->target.cgroup)
		options->records |= KINPERF_RECORDS_MEMBER;
	if (options->sample_parts && info->rights & KINPERF_RIGHT_PRIVILEGED)
		options->sample_parts |= KINPERF_SAMPLE_KERNEL_CHAIN;
	if (!options->ring_size)
		options->ring_size = default_ring_size(options->stack_size);
	target_shape_family(&config->target, options);
}

void record_config_parse(struct record_config *config, int argc, char **argv)
{
	struct parser parser = { .config = config };
	const struct option_group groups[] = {
		{ specs, take_option, &parser },
		target_options(&config->target),
	};

	*config = (struct record_config){ .path = "perf.data",
					  .build_ids = true,
					  .fills_cache = true };
	target_finish(&config->target,
		      parse_options(argc, argv, &syntax, groups, ARRAY_SIZE(groups)));
	if (parser.sampling.period && parser.sampling.frequency)
		die("-c and -F both set how often to sample; give one of them");
	if (!config->events)
		events_append(&config->events, "cpu-clock");
	sampling_apply(&parser.sampling, config->events);
	events_prepare(config->events, NULL);
	shape_family(config);
}

void record_config_free(struct record_config *config)
{
	kinperf_events_free(config->events);
	target_free(&config->target);
}
