// SPDX-License-Identifier: GPL-2.0
#include "cgroup_locator.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "run/cgroup.h"
#include "run/unit.h"

void cgroup_locator_start(struct cgroup_locator *locator, const char *name)
{
	*locator = (struct cgroup_locator){
		.name = name,
		.directory = cgroup_directory(name),
		.slices = -1,
	};
	if (unit_is_name(name) && !cgroup_exists(locator->directory)) {
		free(locator->directory);
		locator->directory = NULL;
	}
}

/* What the slices have told of since they were last read. */
struct tidings {
	bool may_have_come;
	bool has_gone;
};

static void read_slices(const struct cgroup_locator *locator, struct tidings *tidings)
{
	alignas(struct inotify_event) char buffer[4096];
	const struct inotify_event *event;
	ssize_t length;

	while ((length = read(locator->slices, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < length; at += (ssize_t)(sizeof(*event) + event->len)) {
			event = (const void *)(buffer + at);

			const bool is_unit = event->len &&
					     unit_has_entry(locator->name, event->name);
			const bool overflowed = event->mask & IN_Q_OVERFLOW;

			tidings->may_have_come |= overflowed || is_unit ||
						  (event->len && unit_is_holder(event->name));
			tidings->has_gone |= overflowed || (is_unit && event->mask & IN_DELETE);
		}
	}
}

static void forget_absence(struct cgroup_locator *locator)
{
	free(locator->absence);
	locator->absence = NULL;
}

/*
 * Returns the inotify fd to wait on from now. A search makes the watches all anew, since slices come
 * and go, and first, for no gap.
 */
static int seek_unit(struct cgroup_locator *locator, struct finding *finding)
{
	struct tidings tidings = { .may_have_come = locator->slices < 0 };

	read_slices(locator, &tidings);
	if (!tidings.may_have_come)
		return locator->slices;

	const int slices = unit_watch_slices();

	if (slices < 0)
		finding_add_error(finding,
				  "cannot watch for the unit: %s; raise the limits in the sysctl "
				  "fs.inotify, or name the cgroup by its path",
				  strerror(errno));
	locator->directory = unit_trusted_directory(locator->name);
	forget_absence(locator);
	read_slices(locator, &tidings);
	if (tidings.has_gone)
		finding_add_error(finding, "its cgroup " FOLLOWER_UNSEEN);
	return slices;
}

static void follow(struct cgroup_locator *locator, struct kinperf_family *family,
		   struct finding *finding)
{
	locator->follower = locator->follower ?:
						follower_new(locator->directory, locator->has_waited);

	const struct follower_history *history = follower_history(locator->follower);
	const struct follower_history before = *history;
	struct kinperf_error error;

	if (follower_update(locator->follower, family, &error) < 0)
		finding_add_error(finding, "%s", error.message);
	if (history->unseen > before.unseen)
		finding_add_error(finding, "its cgroup " FOLLOWER_UNSEEN);
	finding->is_late = history->late > before.late;
	finding->missed_ns = history->missed_ns - before.missed_ns;
}

static void stop_watching(int slices)
{
	if (slices >= 0)
		close(slices);
}

bool cgroup_locator_attach(struct cgroup_locator *locator, struct kinperf_family *family,
			   struct finding *finding)
{
	const int slices = locator->directory ? -1 : seek_unit(locator, finding);

	/* Closing an inotify fd takes a while, so attaching comes first. */
	if (locator->directory)
		follow(locator, family, finding);
	if (locator->slices != slices)
		stop_watching(locator->slices);
	locator->slices = locator->directory ? -1 : slices;
	stop_watching(locator->directory ? slices : -1);
	locator->has_waited = true;

	const bool attached = locator->follower && follower_history(locator->follower)->attached;

	if (attached) {
		finding_explain(finding, "cgroup '%s' is empty", cgroup_path(locator->directory));
	} else if (locator->follower && follower_history(locator->follower)->attachments) {
		finding_explain(finding, "cgroup '%s' has been removed",
				cgroup_path(locator->directory));
	} else {
		locator->absence = locator->absence ?: unit_explain_absence(locator->name);
		finding_explain(finding, "%s", locator->absence);
	}
	return attached && cgroup_is_populated(locator->directory);
}

void cgroup_locator_free(struct cgroup_locator *locator)
{
	stop_watching(locator->slices);
	follower_free(locator->follower);
	free(locator->directory);
	forget_absence(locator);
}
