// SPDX-License-Identifier: GPL-2.0
#include "cgroup_source.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "run/cgroup.h"
#include "run/unit.h"

void cgroup_source_start(struct cgroup_source *source, const char *name)
{
	*source = (struct cgroup_source){
		.name = name,
		.directory = cgroup_directory(name),
		.slices = -1,
	};
	if (unit_is_name(name) && !cgroup_exists(source->directory)) {
		free(source->directory);
		source->directory = NULL;
	}
}

/* What the slices have told of since they were last read. */
struct tidings {
	bool may_have_come;
	bool has_gone;
};

static void read_slices(const struct cgroup_source *source, struct tidings *tidings)
{
	alignas(struct inotify_event) char buffer[4096];
	const struct inotify_event *event;
	ssize_t length;

	while ((length = read(source->slices, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < length; at += (ssize_t)(sizeof(*event) + event->len)) {
			event = (const void *)(buffer + at);

			const bool is_unit = event->len &&
					     unit_has_entry(source->name, event->name);
			const bool overflowed = event->mask & IN_Q_OVERFLOW;

			tidings->may_have_come |= overflowed || is_unit ||
						  (event->len && unit_is_holder(event->name));
			tidings->has_gone |= overflowed || (is_unit && event->mask & IN_DELETE);
		}
	}
}

static void forget_absence(struct cgroup_source *source)
{
	free(source->absence);
	source->absence = NULL;
}

/*
 * Returns the inotify fd to wait on from now. A search makes the watches all anew, since slices come
 * and go, and first, for no gap.
 */
static int seek_unit(struct cgroup_source *source, struct finding *finding)
{
	struct tidings tidings = { .may_have_come = source->slices < 0 };

	read_slices(source, &tidings);
	if (!tidings.may_have_come)
		return source->slices;

	const int slices = unit_watch_slices();

	if (slices < 0)
		finding_add_error(finding,
				  "cannot watch for the unit: %s; raise the limits in the sysctl "
				  "fs.inotify, or name the cgroup by its path",
				  strerror(errno));
	source->directory = unit_trusted_directory(source->name);
	forget_absence(source);
	read_slices(source, &tidings);
	if (tidings.has_gone)
		finding_add_error(finding, "its cgroup " FOLLOWER_UNSEEN);
	return slices;
}

static void follow(struct cgroup_source *source, struct kinperf_family *family,
		   struct finding *finding)
{
	source->follower = source->follower ?: follower_new(source->directory, source->has_waited);

	const struct follower_history *history = follower_history(source->follower);
	const struct follower_history before = *history;
	struct kinperf_error error;

	if (follower_update(source->follower, family, &error) < 0)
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

bool cgroup_source_attach(struct cgroup_source *source, struct kinperf_family *family,
			  struct finding *finding)
{
	const int slices = source->directory ? -1 : seek_unit(source, finding);

	/* Closing an inotify fd takes a while, so attaching comes first. */
	if (source->directory)
		follow(source, family, finding);
	if (source->slices != slices)
		stop_watching(source->slices);
	source->slices = source->directory ? -1 : slices;
	stop_watching(source->directory ? slices : -1);
	source->has_waited = true;

	const bool attached = source->follower && follower_history(source->follower)->attached;

	if (attached) {
		finding_explain(finding, "cgroup '%s' is empty", cgroup_path(source->directory));
	} else if (source->follower && follower_history(source->follower)->attachments) {
		finding_explain(finding, "cgroup '%s' has been removed",
				cgroup_path(source->directory));
	} else {
		source->absence = source->absence ?: unit_explain_absence(source->name);
		finding_explain(finding, "%s", source->absence);
	}
	return attached && cgroup_is_populated(source->directory);
}

void cgroup_source_free(struct cgroup_source *source)
{
	stop_watching(source->slices);
	follower_free(source->follower);
	free(source->directory);
	forget_absence(source);
}
