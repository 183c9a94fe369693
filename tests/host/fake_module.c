// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fake_module.h"

/* Offsets and strides are unlike the module's, to catch a library that assumes them. */
#define PADDING 24

struct fake_module fake = { .device = -1, .fd = -1 };

static void *at(uint64_t offset)
{
	return (char *)fake.layout + offset;
}

static void unmap(void)
{
	if (fake.layout)
		munmap(fake.layout, fake.layout->length + fake.layout->tail_length);
}

void fake_reset(void)
{
	unmap();
	fake = (struct fake_module){
		.nr_cpus = 2,
		.abi_version = KINPERF_ABI_VERSION,
		.rights = KINPERF_RIGHT_PRIVILEGED,
		.refusal = { .event = -1, .cpu = -1 },
		.device = -1,
		.fd = -1,
	};
}

struct kinperf_slot *fake_slot(unsigned int cpu)
{
	return at(fake.layout->slot_offset + cpu * fake.layout->slot_stride);
}

uint64_t *fake_values(unsigned int cpu)
{
	return (void *)((char *)fake_slot(cpu) + fake.layout->slot_values_offset);
}

uint64_t *fake_turns(unsigned int cpu)
{
	return (void *)((char *)fake_slot(cpu) + fake.layout->slot_turns_offset);
}

struct kinperf_gap *fake_gaps(unsigned int cpu)
{
	return (void *)((char *)fake_slot(cpu) + fake.layout->slot_gaps_offset);
}

struct kinperf_event_status *fake_event_status(unsigned int event)
{
	return at(fake.layout->event_status_offset + event * fake.layout->event_status_stride);
}

struct kinperf_ring_state *fake_ring_state(unsigned int cpu)
{
	return at(fake.layout->ring_state_offset + cpu * fake.layout->ring_state_stride);
}

uint64_t *fake_tail(unsigned int cpu)
{
	return at(fake.layout->tail_offset + cpu * fake.layout->tail_stride);
}

void fake_ring_write(unsigned int cpu, uint64_t position, const void *data, size_t size)
{
	size_t ring_size = fake.layout->ring_size, start = position % ring_size;
	char *ring = at(fake.layout->ring_offset + cpu * fake.layout->ring_stride);
	size_t first = MIN(size, ring_size - start);

	/* Twice, as the module maps each ring twice. */
	for (char *view = ring; view < ring + 2 * ring_size; view += ring_size) {
		memcpy(view + start, data, first);
		memcpy(view, (const char *)data + first, size - first);
	}
}

static struct kinperf_mapping lay_out(const struct kinperf_create *request)
{
	size_t events = request->nr_events, cpus = fake.nr_cpus, page = getpagesize();
	struct kinperf_mapping layout = {
		.size = sizeof(layout),
		.abi_version = KINPERF_ABI_VERSION,
		.nr_events = events,
		.nr_cpus = cpus,
		.publish_interval = KINPERF_DEFAULT_PUBLISH_INTERVAL,
		.status_offset = sizeof(layout) + PADDING,
		.event_status_stride = sizeof(struct kinperf_event_status) + PADDING,
		.slot_values_offset = sizeof(struct kinperf_slot) + PADDING,
		.ring_state_stride = sizeof(struct kinperf_ring_state) + PADDING,
		.ring_size = request->ring_size,
		.ring_stride = 2 * request->ring_size + page,
		.tail_stride = PADDING,
		.tail_length = request->ring_size ? roundup(cpus * PADDING, page) : 0,
		.user_regs_mask = 0x1c1,
	};

	layout.event_status_offset = layout.status_offset + sizeof(struct kinperf_status) + PADDING;
	layout.slot_offset = layout.event_status_offset + events * layout.event_status_stride;
	layout.slot_gaps_offset = layout.slot_values_offset + events * sizeof(uint64_t) + PADDING;
	layout.slot_stride =
		layout.slot_gaps_offset + events * sizeof(struct kinperf_gap) + PADDING;
	if (request->flags & KINPERF_CREATE_SHARE_PMU) {
		layout.slot_turns_offset = layout.slot_stride;
		layout.slot_stride += events * sizeof(uint64_t) + PADDING;
	}
	layout.ring_state_offset = layout.slot_offset + cpus * layout.slot_stride;
	layout.ring_offset =
		roundup(layout.ring_state_offset + cpus * layout.ring_state_stride, page);
	layout.length = layout.ring_offset + (request->ring_size ? cpus * layout.ring_stride : 0);
	layout.tail_offset = layout.length;
	return layout;
}

static int fail(int code)
{
	errno = code;
	return -1;
}

static int create(struct kinperf_create *request)
{
	struct kinperf_mapping layout = lay_out(request);
	size_t length = layout.length + layout.tail_length;

	request->refusal = fake.refusal;
	request->reason = fake.reason;
	request->pmu_errno = fake.pmu_errno;
	if (fake.refusal_errno)
		return fail(fake.refusal_errno);
	if (request->ring_size < fake.least_ring)
		return fail(EMSGSIZE);
	if (fake.lockable_ring && request->ring_size > fake.lockable_ring) {
		request->refusal.limit = KINPERF_LIMIT_USER_LOCKED_KB;
		return fail(EDQUOT);
	}
	unmap();
	fake.fd = memfd_create("family", MFD_CLOEXEC);
	if (fake.fd < 0 || ftruncate(fake.fd, length))
		err(1, "memfd");
	fake.layout = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fake.fd, 0);
	if (fake.layout == MAP_FAILED)
		err(1, "mmap");
	*fake.layout = layout;
	fake.status = at(layout.status_offset);
	fake.status->size = sizeof(*fake.status);
	fake.created = *request;
	memcpy(fake.events, (const void *)(uintptr_t)request->events,
	       MIN(request->nr_events, FAKE_MAX_EVENTS) * sizeof(fake.events[0]));
	return fake.fd;
}

static bool is_family(int fd)
{
	struct stat asked, family;

	return !fstat(fd, &asked) && !fstat(fake.fd, &family) && asked.st_ino == family.st_ino &&
	       asked.st_dev == family.st_dev;
}

/* As a later module, whose events have one more field. */
static int describe(struct kinperf_create *request)
{
	const struct kinperf_create asked = *request;
	char *array = (char *)(uintptr_t)asked.events;
	const size_t stride = array ? *(uint32_t *)array : 0;

	*request = fake.created;
	request->events = asked.events;
	if (array && asked.nr_events < request->nr_events)
		return fail(EMSGSIZE);
	for (size_t i = 0; array && i < request->nr_events; i++) {
		struct {
			struct kinperf_event known;
			uint64_t newer;
		} event = { fake.events[i], fake.newer_event_field };

		event.known.size = MIN(stride, sizeof(event));
		memcpy(array + i * stride, &event, event.known.size);
	}
	return 0;
}

static int attach(struct kinperf_attach *request)
{
	request->refusal = fake.refusal;
	if (fake.refusal_errno)
		return fail(fake.refusal_errno);
	request->joined = 1;
	request->denied = 2;
	if (!fake.attach_retries)
		return 0;
	fake.attach_retries--;
	return fail(EAGAIN);
}

struct kinperf_family *fake_family(unsigned int nr_events, uint32_t ring_size,
				   uint32_t sample_parts)
{
	const struct kinperf_options options = { .size = sizeof(options),
						 .flags = fake.family_flags,
						 .ring_size = ring_size,
						 .sample_parts = sample_parts };
	struct kinperf_events *events = kinperf_events_new();
	struct kinperf_family *family;
	struct kinperf_error error;

	while (nr_events--)
		kinperf_events_parse(events, "faults", NULL);
	family = kinperf_create(events, &options, &error);
	if (!family)
		errx(1, "%s", error.message);
	kinperf_events_free(events);
	return family;
}

static int list_members(struct kinperf_members *request)
{
	static struct kinperf_member members[16];
	static unsigned int count;
	char *page = (char *)(uintptr_t)request->buffer;

	request->stride = sizeof(members[0]) + PADDING;
	if (request->buffer_size < request->stride)
		return fail(EMSGSIZE);
	if (!request->cursor[1]++)
		count = fake.members(members);
	request->nr_members =
		MIN(count - MIN(count, request->cursor[0]), request->buffer_size / request->stride);
	for (size_t i = 0; i < request->nr_members; i++)
		memcpy(page + i * request->stride, &members[request->cursor[0]++],
		       sizeof(members[0]));
	/* The module fills a page that has room only by searching to the end. */
	fake.searched_to_end = request->nr_members < request->buffer_size / request->stride;
	return 0;
}

int __wrap_open(const char *path, int flags, mode_t mode)
{
	if (strcmp(path, KINPERF_DEVICE) != 0)
		return __real_open(path, flags, mode);
	if (fake.open_errno)
		return fail(fake.open_errno);
	fake.device_opens++;
	fake.device = __real_open("/dev/null", flags, 0);
	return fake.device;
}

int __wrap_access(const char *path, int mode)
{
	if (strcmp(path, "/sys/module/kinperf") != 0)
		return __real_access(path, mode);
	return fake.unloaded ? fail(ENOENT) : 0;
}

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	struct kinperf_info *info = argument;
	struct kinperf_sync *sync = argument;

	switch (request) {
	case KINPERF_IOC_INFO:
		info->abi_version = fake.abi_version;
		info->rights = fake.rights;
		info->features = fake.features;
		strcpy(info->version, "9.9.9");
		return 0;
	case KINPERF_IOC_CREATE:
		return create(argument);
	case KINPERF_IOC_ATTACH:
		return attach(argument);
	case KINPERF_IOC_ACK:
		fake.new_failures -= fake.new_failures > 0;
		return 0;
	case KINPERF_IOC_DESCRIBE:
		return is_family(fd) && !fake.lacks_describe ? describe(argument) : fail(ENOTTY);
	case KINPERF_IOC_SYNC:
		if (fake.sync_errno || !is_family(fd))
			return fail(fake.sync_errno ?: ENOTTY);
		sync->time = fake.sync ? fake.sync() : UINT64_MAX;
		return 0;
	case KINPERF_IOC_MEMBERS:
		return list_members(argument);
	default:
		return __real_ioctl(fd, request, argument);
	}
}

/* Returns their length. */
static size_t put_turns(uint64_t *turns, size_t room)
{
	const size_t length = fake.layout->nr_events * sizeof(*turns);

	if (!fake.layout->slot_turns_offset || room < length)
		return 0;
	memset(turns, 0, length);
	for (unsigned int cpu = 0; cpu < fake.nr_cpus; cpu++)
		for (size_t i = 0; i < fake.layout->nr_events; i++)
			turns[i] += fake_turns(cpu)[i];
	return length;
}

ssize_t __wrap_read(int fd, void *buffer, size_t size)
{
	struct kinperf_totals *header = buffer;
	struct kinperf_total *totals;
	size_t length;

	if (fd != fake.fd)
		return __real_read(fd, buffer, size);
	if (fake.new_failures)
		return fail(ENODATA);
	length = sizeof(*header) + PADDING + fake.layout->nr_events * sizeof(*totals);
	if (size < length)
		return fail(EMSGSIZE);
	memset(buffer, 0, length);
	header->size = sizeof(*header) + PADDING;
	header->nr_events = fake.layout->nr_events;
	totals = (void *)((char *)buffer + header->size);
	for (unsigned int cpu = 0; cpu < fake.nr_cpus; cpu++) {
		uint64_t time = fake_slot(cpu)->time_enabled;

		header->time_enabled += time;
		for (size_t i = 0; i < header->nr_events; i++) {
			totals[i].value += fake_values(cpu)[i];
			totals[i].time_running += time - fake_gaps(cpu)[i].time;
		}
	}
	return length + put_turns((void *)((char *)buffer + length), size - length);
}
