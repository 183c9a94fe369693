// SPDX-License-Identifier: GPL-2.0
#include "family.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/message.h"
#include "diagnosis.h"

static _Noreturn void cannot_start(const struct kinperf_error *error)
{
	die("%s", diagnose(error));
}

const struct kinperf_info *module_info(void)
{
	static struct kinperf_info info;
	struct kinperf_error error;

	if (!info.size) {
		info.size = sizeof(info);
		if (kinperf_query(&info, &error) < 0)
			cannot_start(&error);
	}
	return &info;
}

static bool past_locked_limit(const struct kinperf_error *error)
{
	return error->code == EDQUOT && error->refusal.limit == KINPERF_LIMIT_USER_LOCKED_KB;
}

struct kinperf_family *family_create(const struct kinperf_events *events,
				     struct kinperf_options *options)
{
	const uint32_t wanted = options->ring_size;
	struct kinperf_error error;

	options->size = sizeof(*options);

	struct kinperf_family *family = kinperf_create(events, options, &error);

	while (!family && past_locked_limit(&error) && options->ring_size > sysconf(_SC_PAGESIZE)) {
		struct kinperf_error smaller;

		options->ring_size /= 2;
		options->watermark /= 2;
		family = kinperf_create(events, options, &smaller);
		/* If the ring has become too small, the limit is still the cause. */
		if (family || smaller.code == EMSGSIZE)
			break;
		error = smaller;
	}
	if (!family)
		cannot_start(&error);
	if (options->ring_size != wanted)
		print_note(
			"shrank the rings from %u to %u KiB a CPU to fit the locked-memory limit; "
			"if records are lost, raise 'ulimit -l' or the module's max_user_locked_kb",
			wanted / 1024, options->ring_size / 1024);
	return family;
}

int family_attach(struct kinperf_family *family, pid_t pid, enum kinperf_scope scope,
		  struct kinperf_attached *attached, struct kinperf_error *error)
{
	int result = -EAGAIN;

	for (int tries = 0; result == -EAGAIN && tries < 100; tries++) {
		struct kinperf_attached pass = {};

		result = kinperf_attach(family, pid, scope, &pass, error);
		attached->joined += pass.joined;
		attached->denied = pass.denied;
	}
	return result;
}

struct kinperf_status family_status(const struct kinperf_family *family)
{
	struct kinperf_status status = { .size = sizeof(status) };

	kinperf_get_status(family, &status);
	return status;
}

void family_visit_members(struct kinperf_family *family, kinperf_member_fn *visit, void *context)
{
	const int result = kinperf_list_members(family, visit, context);

	if (result < 0)
		die("cannot list the members: %s; free some memory, and try again",
		    strerror(-result));
}
