// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * perf's syntax for a list of events:
 *
 *   list  = item {"," item}
 *   item  = event | [label] "{" event {"," event} "}" [":" modifiers]
 *   event = name [":" modifiers] | name "/" terms "/" [[":"] modifiers]
 *
 * Spare commas are skipped, since scripts that put lists together leave them behind.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"

#define SPACES " \t\n\v\f\r"
#define PUNCTUATION ",:/={}"

struct parser {
	const char *text; /* as the caller gave it */
	const char *at; /* in a copy without spaces */
	struct kinperf_events *events;
	struct kinperf_error *error;
};

static int fail_syntax(const struct parser *parser, const char *problem)
{
	return lkp_fail(parser->error, EINVAL, "cannot parse the events '%.200s': %s", parser->text,
			problem);
}

/* Spaces may stand around punctuation, and inside quotes. */
static int copy_without_spaces(const struct parser *parser, char *copy)
{
	const char *at = parser->text;
	bool quoted = false;
	char last = ',';

	while (*at) {
		size_t spaces = quoted ? 0 : strspn(at, SPACES);

		at += spaces;
		if (!*at)
			break;
		if (spaces && !strchr(PUNCTUATION, last) && !strchr(PUNCTUATION, *at))
			return fail_syntax(
				parser,
				"a space splits a word; put commas between events, and 'quotes' around a name= with spaces");
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			return fail_syntax(parser, "there is a control character; remove it");
		quoted ^= *at == '\'';
		last = *at++;
		*copy++ = last;
	}
	*copy = '\0';
	return quoted ? fail_syntax(parser, "a quote is not closed; add a '") : 0;
}

static int apply_modifiers(const struct parser *parser, size_t first, const char *modifiers,
			   size_t length)
{
	return lkp_apply_modifiers(parser->events, first, modifiers, length, parser->text,
				   parser->error);
}

/* The first byte of @stops that is not in quotes, or the end. */
static const char *find_unquoted(const char *text, const char *stops)
{
	for (bool quoted = false; *text && (quoted || !strchr(stops, *text)); text++)
		quoted ^= *text == '\'';
	return text;
}

/* An event's text, and a copy of it that is cut into the pieces that the spec points to. */
struct pieces {
	struct lkp_spec spec;
	const char *modifiers;
	char text[LKP_NAME_SIZE];
	char cut[LKP_NAME_SIZE];
};

static void cut_at_slashes(struct pieces *pieces, char *open)
{
	char *close = (char *)find_unquoted(open + 1, "/");

	*open = '\0';
	*close = '\0';
	pieces->spec.terms = open + 1;
	pieces->modifiers = close + 1 + (close[1] == ':');
}

static bool only_takes_modifiers(const char *name)
{
	struct kinperf_event event;

	/* L1D and ITLB alone are also the start of libpfm4's names. */
	return lkp_find_generic(name, &event) &&
	       (event.type != PERF_TYPE_HW_CACHE || strchr(name, '-'));
}

/* A colon also follows a tracepoint's subsystem, and stands before libpfm4's unit masks. */
static void cut_at_colon(struct pieces *pieces, char *colon)
{
	*colon = '\0';
	if (lkp_are_modifiers(colon + 1) || only_takes_modifiers(pieces->cut))
		pieces->modifiers = colon + 1;
	else
		*colon = ':';
}

static int take_event(struct parser *parser, struct pieces *pieces)
{
	const char *end = find_unquoted(parser->at, ",{}/"), *slash = NULL;
	size_t length;

	if (end == parser->at)
		return fail_syntax(parser,
				   "an event is missing; give names such as task-clock,faults");
	if (*end == '/') {
		slash = end;
		end = find_unquoted(slash + 1, "/");
		if (!*end)
			return fail_syntax(parser, "a / is not closed; write pmu/term=value,.../");
		end = find_unquoted(end + 1, ",{}");
	}
	length = end - parser->at;
	if (length >= LKP_NAME_SIZE)
		return lkp_fail(parser->error, EINVAL,
				"the event '%.32s...' is longer than %d bytes; shorten it",
				parser->at, LKP_NAME_SIZE - 1);
	if (end[-1] == ':')
		return fail_syntax(parser,
				   "nothing follows a colon; write :u, :k or SUBSYSTEM:NAME");

	memcpy(pieces->text, parser->at, length);
	memcpy(pieces->cut, parser->at, length);
	if (slash)
		cut_at_slashes(pieces, pieces->cut + (slash - parser->at));
	else if (strchr(pieces->cut, ':'))
		cut_at_colon(pieces, strrchr(pieces->cut, ':'));
	pieces->spec.suffix = pieces->text + strlen(pieces->cut);
	parser->at = end;
	return 0;
}

static int add_pfm(struct pieces *pieces)
{
	struct lkp_spec spec = pieces->spec;
	int result;

	if (*spec.suffix != ':' || lkp_are_sure_modifiers(pieces->modifiers))
		return lkp_add_pfm(&spec);
	/* What looks like perf's modifiers may be a unit mask, as in L2_LINES_IN:S. */
	spec.name = spec.text;
	spec.suffix = "";
	result = lkp_add_pfm(&spec);
	if (!result || result == -EINVAL)
		return lkp_add_pfm(&pieces->spec);
	pieces->modifiers = "";
	return result;
}

static int fail_unknown(const struct lkp_spec *spec)
{
	const char *colon = strchr(spec->name, ':');
	int result = 0;

	/* With a dot before the colon, it is a vendor's name and no tracepoint. */
	if (colon && colon[1] != ':' && !memchr(spec->name, '.', colon - spec->name))
		result = lkp_check_tracefs(spec);
	else if (*spec->suffix == '/' && !strchr(spec->name, '.'))
		result = lkp_fail_unknown_pmu(spec);
	return result ? result : lkp_fail_unknown_event(spec);
}

static int add_by_name(struct pieces *pieces)
{
	const struct lkp_spec *spec = &pieces->spec;
	struct kinperf_event event;
	int result = 0;

	if (lkp_find_generic(spec->name, &event))
		return lkp_append_with_terms(spec, event, spec->text);
	if (!strncasecmp(spec->name, "mem:", strlen("mem:")))
		return lkp_fail(
			spec->error, EOPNOTSUPP,
			"'%.128s' is a breakpoint, which kinperf does not have; use perf for it",
			spec->text);
	if (*spec->suffix == '/')
		result = lkp_add_pmu_terms(spec);
	if (!result)
		result = strchr(spec->name, ':') ? lkp_add_tracepoints(spec) :
						   lkp_add_pmu_alias(spec);
	if (!result)
		result = add_pfm(pieces);
	return result ? result : fail_unknown(spec);
}

static int parse_event(struct parser *parser)
{
	size_t first = parser->events->count;
	struct pieces pieces = {
		.spec = { .text = pieces.text,
			  .name = pieces.cut,
			  .terms = "",
			  .events = parser->events,
			  .error = parser->error },
		.modifiers = "",
	};
	int result = take_event(parser, &pieces);

	if (!result)
		result = add_by_name(&pieces);
	if (result < 0)
		return result;
	return apply_modifiers(parser, first, pieces.modifiers, strlen(pieces.modifiers));
}

static bool take(struct parser *parser, char wanted)
{
	if (*parser->at != wanted)
		return false;
	parser->at++;
	return true;
}

static void skip_commas(struct parser *parser)
{
	parser->at += strspn(parser->at, ",");
}

/* Whether commas come next, and then something other than @end. */
static bool has_next(struct parser *parser, char end)
{
	if (*parser->at != ',')
		return false;
	skip_commas(parser);
	return *parser->at != end;
}

static int parse_group(struct parser *parser)
{
	size_t first = parser->events->count, length;
	int result;

	skip_commas(parser);
	do {
		if (*find_unquoted(parser->at, ",{}/") == '{')
			return fail_syntax(parser, "groups do not nest; remove the inner braces");
		result = parse_event(parser);
	} while (!result && has_next(parser, '}'));
	if (result)
		return result;
	if (!take(parser, '}'))
		return fail_syntax(parser, "a { is not closed; add a }");
	for (size_t i = first + 1; i < parser->events->count; i++)
		parser->events->array[i].flags |= KINPERF_EVENT_GROUPED;
	if (!take(parser, ':'))
		return 0;
	length = strcspn(parser->at, ",");
	if (!length)
		return fail_syntax(parser, "nothing follows a colon; write :u or :k");
	parser->at += length;
	return apply_modifiers(parser, first, parser->at - length, length);
}

static int parse_list(struct parser *parser)
{
	int result;

	skip_commas(parser);
	do {
		const char *brace = find_unquoted(parser->at, ",{}/:");

		if (*brace == '{') {
			parser->at = brace + 1;
			result = parse_group(parser);
		} else {
			result = parse_event(parser);
		}
	} while (!result && has_next(parser, '\0'));
	if (result || !*parser->at)
		return result;
	return fail_syntax(parser, "a brace is out of place; write groups as {a,b}:u,c");
}

int kinperf_events_parse(struct kinperf_events *events, const char *text,
			 struct kinperf_error *error)
{
	struct parser parser = { .text = text ? text : "", .events = events, .error = error };
	char *copy = malloc(strlen(parser.text) + 1);
	size_t first = events->count;
	int result;

	if (!copy)
		return lkp_fail_system(error, ENOMEM, "parse the events");
	parser.at = copy;
	result = copy_without_spaces(&parser, copy);
	if (!result)
		result = parse_list(&parser);
	free(copy);
	if (result)
		lkp_events_truncate(events, first);
	return result ? result : (int)(events->count - first);
}
