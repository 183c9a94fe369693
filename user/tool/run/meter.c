// SPDX-License-Identifier: GPL-2.0
#include "meter.h"

#include <string.h>

#include "family/family.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/thread.h"

/* Covers the times of any meter. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void meter_start(struct meter *meter, uint64_t start_ns)
{
	pthread_mutex_lock(&lock);
	*meter = (struct meter){ .since_ns = start_ns };
	pthread_mutex_unlock(&lock);
}

static void count_tasks(struct meter *meter, const struct kinperf_status *status)
{
	meter->tasks.adopted = status->adopted;
	meter->tasks.peak_members = status->peak_members;
	if (!meter->since_ns)
		return;
	meter->tasks.born += status->born - meter->status_since.born;
	meter->tasks.moved_in += status->moved_in - meter->status_since.moved_in;
	meter->tasks.moved_out += status->moved_out - meter->status_since.moved_out;
}

void meter_switch(struct meter *meter, struct kinperf_family *family, bool enabled)
{
	const uint64_t before = now_ns();
	const int result = enabled ? kinperf_enable(family) : kinperf_disable(family);
	const struct kinperf_status status = family_status(family);

	if (result < 0)
		die("cannot %s the family: %s; see 'dmesg' for the cause",
		    enabled ? "enable" : "disable", strerror(-result));
	pthread_mutex_lock(&lock);
	if (enabled && !meter->since_ns) {
		meter->since_ns = before;
		meter->status_since = status;
	} else if (!enabled && meter->since_ns) {
		count_tasks(meter, &status);
		meter->enabled_ns += now_ns() - meter->since_ns;
		meter->since_ns = 0;
	} else if (!enabled && !meter->enabled_ns) {
		count_tasks(meter, &status);
	}
	pthread_mutex_unlock(&lock);
}

uint64_t meter_elapsed(const struct meter *meter)
{
	pthread_mutex_lock(&lock);

	const uint64_t elapsed =
		meter->enabled_ns + (meter->since_ns ? now_ns() - meter->since_ns : 0);

	pthread_mutex_unlock(&lock);
	return elapsed;
}
