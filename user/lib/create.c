// SPDX-License-Identifier: LGPL-2.1-or-later
/* The ways to come by a family, and closing it. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "family.h"
#include "sized.h"

/* It takes @events, which is NULL if there was no memory for it, also on failure. */
static struct kinperf_family *new_family(struct kinperf_events *events)
{
	struct kinperf_family *family = events ? calloc(1, sizeof(*family)) : NULL;

	if (!family) {
		kinperf_events_free(events);
		return NULL;
	}
	family->fd = -1;
	family->events = events;
	return family;
}

void kinperf_close(struct kinperf_family *family)
{
	if (!family)
		return;
	if (family->layout)
		munmap((void *)family->layout, family->mapping_length);
	if (family->fd >= 0)
		close(family->fd);
	kinperf_events_free(family->events);
	free(family->baseline_times);
	free(family->baseline_totals);
	free(family->baseline_turns);
	free(family->value_biases);
	free(family->budgets);
	free(family->merge.rings);
	free(family->merge.heap);
	free(family);
}

static int fail_memory(struct kinperf_error *error)
{
	return lkp_fail_system(error, ENOMEM, "create a family");
}

/* The family has its fd, events and options. */
static int set_up(struct kinperf_family *family, struct kinperf_error *error)
{
	int result = lkp_map(family);

	if (result)
		return lkp_fail_system(error, -result, "map the family");
	family->status = lkp_mapped(family, family->layout->status_offset);
	family->nr_events = family->events->count;
	if (lkp_totals_init(family) || lkp_budgets_init(family) || lkp_merge_init(family))
		return fail_memory(error);
	return 0;
}

static struct kinperf_family *family_or_errno(struct kinperf_family *family, int result)
{
	if (!result)
		return family;
	kinperf_close(family);
	errno = -result;
	return NULL;
}

static int create(struct kinperf_family *family, const struct kinperf_options *options,
		  bool may_restrict, struct kinperf_error *error)
{
	int result = options ? lkp_copy_in(&lkp_options_shape, &family->options, options, error) :
			       0;
	struct lkp_device device;

	if (!result)
		result = lkp_device_open(&device, error);
	if (result)
		return result;
	if (may_restrict && !(device.info.rights & KINPERF_RIGHT_PRIVILEGED))
		kinperf_events_restrict_to_user(family->events);
	family->fd = lkp_device_create(&device, family->events, &family->options, error);
	close(device.fd);
	if (family->fd < 0)
		return family->fd;
	family->pid_namespace = lkp_pid_namespace();
	return set_up(family, error);
}

struct kinperf_family *kinperf_create(const struct kinperf_events *events,
				      const struct kinperf_options *options,
				      struct kinperf_error *error)
{
	struct kinperf_family *family =
		new_family(events ? lkp_events_copy(events) : kinperf_events_new());

	return family_or_errno(family,
			       family ? create(family, options, false, error) : fail_memory(error));
}

struct kinperf_family *kinperf_open(const char *events, const struct kinperf_options *options,
				    struct kinperf_error *error)
{
	struct kinperf_family *family = new_family(kinperf_events_new());
	int result = family ? kinperf_events_parse(family->events, events, error) :
			      fail_memory(error);

	if (family && result >= 0)
		result = create(family, options, true, error);
	return family_or_errno(family, result);
}

static int take_fd(struct kinperf_family *family, int fd, struct kinperf_error *error)
{
	int result = lkp_describe_family(fd, family->events, &family->options, error);

	if (result)
		return result;
	family->from_fd = true;
	family->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (family->fd < 0)
		return lkp_fail_system(error, errno, "duplicate the family's fd");
	return set_up(family, error);
}

struct kinperf_family *kinperf_from_fd(int fd, struct kinperf_error *error)
{
	struct kinperf_family *family = new_family(kinperf_events_new());

	return family_or_errno(family, family ? take_fd(family, fd, error) : fail_memory(error));
}
