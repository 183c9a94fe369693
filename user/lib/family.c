// SPDX-License-Identifier: LGPL-2.1-or-later
/* A family's life: creating, mapping and closing it, and the calls that act on the whole of it. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "family.h"
#include "sized.h"

static int read_layout(int fd, struct kinperf_mapping *layout)
{
	struct kinperf_mapping *mapped = mmap(NULL, sizeof(*mapped), PROT_READ, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return -errno;
	*layout = *mapped;
	munmap(mapped, sizeof(*mapped));
	return 0;
}

/* Populated, so that reading it adds no page fault to the counts of a caller that is a member. */
static int map_part(int fd, char *base, size_t offset, size_t length, int protection)
{
	int flags = MAP_SHARED | MAP_FIXED | MAP_POPULATE;

	if (length && mmap(base + offset, length, protection, flags, fd, offset) == MAP_FAILED)
		return -errno;
	return 0;
}

/* The read-only part and the tails go side by side, so that every offset counts from one base. */
static int map_family(struct kinperf_family *family)
{
	struct kinperf_mapping layout = {};
	int result = read_layout(family->fd, &layout);
	uint64_t length = layout.tail_offset + layout.tail_length;
	char *base;

	if (result)
		return result;
	if (length > PTRDIFF_MAX)
		return -ENOMEM;
	base = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (base == MAP_FAILED)
		return -errno;
	family->layout = (const void *)base;
	family->mapping_length = length;
	family->status = lkp_mapped(family, layout.status_offset);

	result = map_part(family->fd, base, 0, layout.length, PROT_READ);
	if (result)
		return result;
	return map_part(family->fd, base, layout.tail_offset, layout.tail_length,
			PROT_READ | PROT_WRITE);
}

ino_t lkp_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

static int set_up(struct kinperf_family *family, const struct kinperf_events *events,
		  const struct kinperf_options *caller_options, struct kinperf_error *error)
{
	struct kinperf_options options = {};
	int result = 0;

	if (caller_options)
		result = lkp_copy_in(&options, sizeof(options), caller_options, "kinperf_options",
				     error);
	if (result)
		return result;
	family->fd = lkp_device_create(events, &options, error);
	if (family->fd < 0)
		return family->fd;
	result = map_family(family);
	if (result)
		return lkp_fail_system(error, -result, "map the family");

	family->nr_events = events->count;
	family->sample_parts = options.sample_parts;
	family->pid_namespace = lkp_pid_namespace();
	family->events = lkp_events_copy(events);
	if (!family->events || lkp_totals_init(family) || lkp_budgets_init(family) ||
	    lkp_merge_init(family))
		return lkp_fail_system(error, ENOMEM, "create a family");
	return 0;
}

static struct kinperf_family *fail_with(int result)
{
	errno = -result;
	return NULL;
}

struct kinperf_family *kinperf_create(const struct kinperf_events *events,
				      const struct kinperf_options *options,
				      struct kinperf_error *error)
{
	struct kinperf_family *family = calloc(1, sizeof(*family));
	int result;

	if (!family)
		return fail_with(lkp_fail_system(error, ENOMEM, "create a family"));
	family->fd = -1;
	result = set_up(family, events, options, error);
	if (result) {
		kinperf_close(family);
		return fail_with(result);
	}
	return family;
}

static int parse_for_caller(struct kinperf_events *events, const char *text,
			    struct kinperf_error *error)
{
	struct kinperf_info info = { .size = sizeof(info) };
	int result = kinperf_events_parse(events, text, error);

	if (result < 0)
		return result;
	result = kinperf_query(&info, error);
	if (!result && !(info.rights & KINPERF_RIGHT_PRIVILEGED))
		kinperf_events_restrict_to_user(events);
	return result;
}

struct kinperf_family *kinperf_open(const char *events, const struct kinperf_options *options,
				    struct kinperf_error *error)
{
	struct kinperf_events *list = kinperf_events_new();
	struct kinperf_family *family = NULL;
	int result;

	if (!list)
		return fail_with(lkp_fail_system(error, ENOMEM, "create a family"));
	result = parse_for_caller(list, events, error);
	if (!result) {
		family = kinperf_create(list, options, error);
		result = -errno;
	}
	kinperf_events_free(list);
	return family ? family : fail_with(result);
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
	free(family->budgets);
	free(family->merge.rings);
	free(family->merge.heap);
	free(family);
}

int kinperf_fd(const struct kinperf_family *family)
{
	return family->fd;
}

const struct kinperf_events *kinperf_family_events(const struct kinperf_family *family)
{
	return family->events;
}

const struct kinperf_mapping *kinperf_layout(const struct kinperf_family *family)
{
	return family->layout;
}

static int command(const struct kinperf_family *family, unsigned long request)
{
	return ioctl(family->fd, request, 0UL) ? -errno : 0;
}

int kinperf_enable(struct kinperf_family *family)
{
	return command(family, KINPERF_IOC_ENABLE);
}

int kinperf_disable(struct kinperf_family *family)
{
	return command(family, KINPERF_IOC_DISABLE);
}

int kinperf_ack(struct kinperf_family *family)
{
	return command(family, KINPERF_IOC_ACK);
}
