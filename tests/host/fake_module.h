/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stand-in for the module, behind the library's system calls, for one family at a time. The
 * family's fd is a memfd that the library really maps, and a test writes it as the kernel would.
 */
#ifndef FAKE_MODULE_H
#define FAKE_MODULE_H

#include <libkinperf.h>

#define FAKE_MAX_EVENTS 16

struct fake_module {
	/* For tests to set, after fake_reset(): */
	unsigned int nr_cpus;
	uint32_t abi_version;
	uint32_t rights;
	uint32_t features;
	uint32_t family_flags; /* for fake_family() */
	bool unloaded;
	int open_errno;
	int refusal_errno; /* of CREATE and ATTACH */
	struct kinperf_refusal refusal;
	uint32_t reason, pmu_errno; /* of CREATE */
	unsigned int attach_retries; /* so many ATTACHes take one task, and then give EAGAIN */
	unsigned int new_failures; /* so many read()s give ENODATA, each until ACK */
	uint32_t lockable_ring; /* CREATE refuses a larger ring for its memory, unless this is 0 */
	uint32_t least_ring; /* and a smaller one for its samples */
	int sync_errno;
	bool lacks_describe;
	uint64_t newer_event_field; /* in what DESCRIBE gives */
	uint64_t (*sync)(void);
	/* Returns how many members it wrote: at most 16. */
	unsigned int (*members)(struct kinperf_member *members);

	/* The latest family: */
	int device;
	unsigned int device_opens; /* since fake_reset() */
	int fd;
	bool searched_to_end; /* in the latest call of MEMBERS */
	struct kinperf_create created;
	struct kinperf_event events[FAKE_MAX_EVENTS];
	struct kinperf_mapping *layout;
	struct kinperf_status *status;
};

extern struct fake_module fake;

void fake_reset(void);
/* With so many events, or the program ends. */
struct kinperf_family *fake_family(unsigned int nr_events, uint32_t ring_size,
				   uint32_t sample_parts);

struct kinperf_slot *fake_slot(unsigned int cpu);
uint64_t *fake_values(unsigned int cpu);
uint64_t *fake_turns(unsigned int cpu);
struct kinperf_gap *fake_gaps(unsigned int cpu);
struct kinperf_event_status *fake_event_status(unsigned int event);
struct kinperf_ring_state *fake_ring_state(unsigned int cpu);
uint64_t *fake_tail(unsigned int cpu);
/* Copies into a ring from @position on, round its end. It leaves the head alone. */
void fake_ring_write(unsigned int cpu, uint64_t position, const void *data, size_t size);

/* The linker's names for the calls that it redirects to the fake. */
int __real_open(const char *path, int flags, mode_t mode);
int __real_access(const char *path, int mode);
int __real_ioctl(int fd, unsigned long request, void *argument);
ssize_t __real_read(int fd, void *buffer, size_t size);

#endif
