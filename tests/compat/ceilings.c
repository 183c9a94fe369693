// SPDX-License-Identifier: GPL-2.0
/*
 * The library's advice says how far each limit can be changed, which the module does not tell it.
 * This asks for the advice on each, and tries it on the loaded module.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "limit.h"
#include "tap.h"

#define PARAMETERS "/sys/module/kinperf/parameters/"
#define SINCE ", since "

struct advice {
	char parameter[64];
	unsigned int ceiling; /* 0 if it names none */
};

static uint64_t value_of(enum kinperf_limit limit)
{
	struct kinperf_info info = { .size = sizeof(info) };

	CHECK_EQ(kinperf_query(&info, NULL), 0);
	return info.limits[limit];
}

/* Returns an errno. */
static int set(const char *parameter, unsigned long long value)
{
	char path[128];
	int fd, code;

	snprintf(path, sizeof(path), PARAMETERS "%s", parameter);
	fd = open(path, O_WRONLY);
	if (fd < 0)
		return errno;
	code = dprintf(fd, "%llu", value) < 0 ? errno : 0;
	close(fd);
	return code;
}

/* For a limit that is already as loose as can be. The parameter is empty for an unknown one. */
static struct advice advice_on(enum kinperf_limit limit)
{
	const struct kinperf_refusal refusal = { .limit = limit, .value = UINT32_MAX };
	struct kinperf_error error;
	struct advice advice = {};
	const char *name;

	lkp_explain_limit(&error, &refusal, 0, "test");
	name = strstr(error.message, SINCE);
	if (name)
		advice.ceiling = strtoul(strrchr(name, ' '), NULL, 10);
	name = name ? name + strlen(SINCE) : strrchr(error.message, '/') + 1;
	snprintf(advice.parameter, sizeof(advice.parameter), "%.*s", (int)strcspn(name, " "), name);
	return advice;
}

static void check_limit(enum kinperf_limit limit)
{
	const struct advice advice = advice_on(limit);
	const unsigned int loosest = advice.ceiling ?: INT_MAX;
	const uint64_t before = value_of(limit);

	if (!*advice.parameter) {
		/* Every limit that the module has is above 0 by default. */
		CHECK_EQ(before, 0);
		return;
	}
	printf("# %s: %u\n", advice.parameter, loosest);
	CHECK_EQ(set(advice.parameter, loosest), 0);
	CHECK_EQ(value_of(limit), loosest);
	if (advice.ceiling)
		CHECK_EQ(set(advice.parameter,
			     limit == KINPERF_LIMIT_PUBLISH_US ? loosest - 1 : loosest + 1),
			 EINVAL);
	CHECK_EQ(set(advice.parameter, before), 0);
}

static void the_library_knows_each_limits_parameter_and_ceiling(void)
{
	for (int limit = KINPERF_LIMIT_NONE + 1; limit < KINPERF_LIMIT_SLOTS; limit++)
		check_limit(limit);
}

int main(void)
{
	RUN(the_library_knows_each_limits_parameter_and_ceiling);
	return tap_done();
}
