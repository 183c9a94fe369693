// SPDX-License-Identifier: GPL-2.0
/* The walk over a command line, and --help. option_values.c reads the values. */
#include "options.h"

#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "names/nearest.h"
#include "alloc.h"
#include "message.h"

#define HELP_COLUMN 28

/* One of kinperf's options, or with @advice one of perf's that is refused. */
struct known_option {
	struct option_spec spec;
	const struct option_group *group;
	const char *advice;
};

struct parser {
	const char *subcommand;
	const struct command_syntax *syntax;
	struct known_option *known;
	size_t nr_known;
};

static bool has_letter(const struct option_spec *spec)
{
	return spec->key > 0 && spec->key < OPTION_LONG_ONLY;
}

static void add_known(struct parser *parser, struct known_option option)
{
	for (size_t i = 0; i < parser->nr_known; i++) {
		const struct option_spec *earlier = &parser->known[i].spec;

		if (has_letter(earlier) && earlier->key == option.spec.key)
			return;
		if (earlier->name && option.spec.name && !strcmp(earlier->name, option.spec.name))
			return;
	}
	parser->known = xreallocarray(parser->known, parser->nr_known + 1, sizeof(option));
	parser->known[parser->nr_known++] = option;
}

static void collect_known(struct parser *parser, const struct option_group *groups, size_t count)
{
	const struct foreign_option *foreign = parser->syntax->foreign;

	for (size_t i = 0; i < count; i++)
		for (const struct option_spec *spec = groups[i].specs; spec->key; spec++)
			add_known(parser,
				  (struct known_option){ .spec = *spec, .group = &groups[i] });
	add_known(parser, (struct known_option){ .spec = { 'h', "help", NULL, "show this" } });
	for (; foreign && foreign->advice; foreign++) {
		struct option_spec spec = { .key = foreign->letter, .name = foreign->name };

		add_known(parser, (struct known_option){ .spec = spec, .advice = foreign->advice });
	}
}

static _Noreturn void print_help(const struct parser *parser)
{
	printf("Usage: kinperf %s %s\n%s\n\n", parser->subcommand, parser->syntax->usage,
	       parser->syntax->summary);
	for (size_t i = 0; i < parser->nr_known; i++) {
		const struct option_spec *spec = &parser->known[i].spec;

		if (!spec->help)
			continue;

		int width = has_letter(spec) ?
				    printf("  -%c%s", spec->key, spec->name ? ", " : "") :
				    printf("      ");

		if (spec->name)
			width += printf("--%s", spec->name);
		if (spec->value_name)
			width += printf(" %s", spec->value_name);
		if (width >= HELP_COLUMN) {
			putchar('\n');
			width = 0;
		}
		printf("%*s%s\n", HELP_COLUMN - width, "", spec->help);
	}
	exit(0);
}

/* getopt_long() gives a long option as OPTION_LONG_ONLY plus its index. */
static const struct known_option *find_known(const struct parser *parser, int code)
{
	if (code >= OPTION_LONG_ONLY)
		return &parser->known[code - OPTION_LONG_ONLY];
	for (size_t i = 0; code && i < parser->nr_known; i++)
		if (parser->known[i].spec.key == code)
			return &parser->known[i];
	return NULL;
}

static char *flag_text(const struct known_option *option, int code)
{
	return code >= OPTION_LONG_ONLY ? xasprintf("--%s", option->spec.name) :
					  xasprintf("-%c", code);
}

static _Noreturn void refuse_unknown(const struct parser *parser, const char *word)
{
	if (optopt >= OPTION_LONG_ONLY)
		die("--%s takes no value; leave out the '='",
		    find_known(parser, optopt)->spec.name);
	if (optopt)
		die("%s has no option -%c; 'kinperf %s --help' lists those it has",
		    parser->subcommand, optopt, parser->subcommand);

	const char *name = xstrndup(word + 2, strcspn(word + 2, "="));
	struct lkp_nearest nearest = { .wanted = name };

	for (size_t i = 0; i < parser->nr_known; i++) {
		const struct option_spec *spec = &parser->known[i].spec;

		if (spec->name && spec->help)
			lkp_nearest_consider(&nearest, spec->name);
	}
	if (*nearest.name)
		die("%s has no option --%s; the nearest is --%s, and 'kinperf %s --help' lists them all",
		    parser->subcommand, name, nearest.name, parser->subcommand);
	die("%s has no option --%s; 'kinperf %s --help' lists those it has", parser->subcommand,
	    name, parser->subcommand);
}

static void take_option(const struct parser *parser, int code)
{
	bool lacks_value = code == ':';

	if (lacks_value)
		code = optopt;

	const struct known_option *option = find_known(parser, code);
	char *flag = flag_text(option, code);

	if (lacks_value)
		die("%s needs a value; write %s %s", flag, flag, option->spec.value_name);
	if (option->advice)
		die("perf's %s is not in kinperf %s; %s", flag, parser->subcommand, option->advice);
	if (!option->group)
		print_help(parser);
	option->group->take(&(struct given_option){ option->spec.key, flag, optarg },
			    option->group->context);
	free(flag);
}

/* All of it is in brackets, unlike "[ADDR:]PORT". */
static bool has_optional_value(const struct option_spec *spec)
{
	const char *name = spec->value_name;

	return name && *name == '[' && name[strlen(name) - 1] == ']';
}

static void describe_to_getopt(const struct parser *parser, char *letters, struct option *names)
{
	/* Stop at the COMMAND, and tell a missing value from an unknown option. */
	letters = stpcpy(letters, "+:");
	for (size_t i = 0; i < parser->nr_known; i++) {
		const struct option_spec *spec = &parser->known[i].spec;
		int argument = spec->value_name ? required_argument : no_argument;

		if (parser->known[i].advice || has_optional_value(spec))
			argument = optional_argument;
		if (has_letter(spec)) {
			*letters++ = (char)spec->key;
			if (spec->value_name)
				letters =
					stpcpy(letters, argument == optional_argument ? "::" : ":");
		}
		if (spec->name)
			*names++ = (struct option){ spec->name, argument, NULL,
						    OPTION_LONG_ONLY + (int)i };
	}
}

char **parse_options(int argc, char **argv, const struct command_syntax *syntax,
		     const struct option_group *groups, size_t nr_groups)
{
	struct parser parser = { .subcommand = argv[0], .syntax = syntax };
	int code;

	collect_known(&parser, groups, nr_groups);

	char *letters = xcalloc(parser.nr_known + 1, 3);
	struct option *names = xcalloc(parser.nr_known + 1, sizeof(*names));

	describe_to_getopt(&parser, letters, names);
	while ((code = getopt_long(argc, argv, letters, names, NULL)) != -1) {
		if (code == '?')
			refuse_unknown(&parser, argv[optind - 1]);
		take_option(&parser, code);
	}
	free(names);
	free(letters);
	free(parser.known);
	return argv + optind;
}
