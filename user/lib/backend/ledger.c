// SPDX-License-Identifier: LGPL-2.1-or-later
/* Memory comes from mmap(), since a signal handler or an allocator may make a system call. */
#include "ledger.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define NR_CHAINS 4096
#define BLOCK_ENTRIES 4096
/* For 16 times as many fds as the kernel allows by default. Events past those never move. */
#define NR_BLOCKS 4096

static struct ledger {
	struct lkp_entry *blocks[NR_BLOCKS];
	LIST_HEAD(chain, lkp_entry) chains[LKP_NR_INDEXES][NR_CHAINS];
} * ledger;

bool lkp_copy_attr(struct perf_event_attr *copy, const struct perf_event_attr *attr)
{
	const size_t size = attr->size ?: PERF_ATTR_SIZE_VER0;

	memset(copy, 0, sizeof(*copy));
	memcpy(copy, attr, MIN(size, sizeof(*copy)));
	copy->size = sizeof(*copy);
	for (size_t i = sizeof(*copy); i < size; i++)
		if (((const char *)attr)[i])
			return false;
	return true;
}

pid_t lkp_task_of(pid_t pid)
{
	return pid ?: gettid();
}

bool lkp_could_share_ring(const struct lkp_entry *one, const struct lkp_entry *other)
{
	return one->cpu == other->cpu && (one->cpu >= 0 || one->pid == other->pid);
}

bool lkp_are_copies(const struct lkp_entry *one, const struct lkp_entry *other)
{
	return one->cpu >= 0 && other->cpu >= 0 && one->pid == other->pid &&
	       !memcmp(&one->attr, &other->attr, sizeof(one->attr));
}

static uint64_t hash_of_copies(const struct lkp_entry *entry)
{
	uint64_t hash = entry->pid;

	for (size_t i = 0; i < sizeof(entry->attr); i++)
		hash = hash * 31 + ((const unsigned char *)&entry->attr)[i];
	return hash;
}

static uint64_t key_of(enum lkp_index index, const struct lkp_entry *entry)
{
	switch (index) {
	case LKP_BY_GROUP:
		return entry->leader_id;
	case LKP_BY_RING:
	case LKP_NATIVE_BY_RING:
		return entry->cpu < 0 ? entry->pid : entry->cpu;
	case LKP_BY_COPY:
		return hash_of_copies(entry);
	default:
		return 0;
	}
}

static struct chain *chain_of(enum lkp_index index, const struct lkp_entry *entry)
{
	/* The modulus is odd, so that ids and pids that come in even steps still use every chain. */
	return &ledger->chains[index][key_of(index, entry) % (NR_CHAINS - 3)];
}

struct lkp_entry *lkp_ledger_first(enum lkp_index index, const struct lkp_entry *like)
{
	return ledger ? LIST_FIRST(chain_of(index, like)) : NULL;
}

void lkp_ledger_link(struct lkp_entry *entry, enum lkp_index index)
{
	struct chain *chain = chain_of(index, entry);

	LIST_INSERT_HEAD(chain, entry, links[index]);
}

void lkp_ledger_unlink(struct lkp_entry *entry, enum lkp_index index)
{
	if (!entry->links[index].le_prev)
		return;
	LIST_REMOVE(entry, links[index]);
	entry->links[index].le_prev = NULL;
}

void lkp_ledger_forget(struct lkp_entry *entry)
{
	for (enum lkp_index index = 0; index < LKP_NR_INDEXES; index++)
		lkp_ledger_unlink(entry, index);
}

static void *map_zeros(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static struct lkp_entry *entry_of(int fd)
{
	struct lkp_entry **block;

	ledger = ledger ?: map_zeros(sizeof(*ledger));
	if (!ledger || fd / BLOCK_ENTRIES >= NR_BLOCKS)
		return NULL;
	block = &ledger->blocks[fd / BLOCK_ENTRIES];
	*block = *block ?: map_zeros(BLOCK_ENTRIES * sizeof(**block));
	return *block ? *block + fd % BLOCK_ENTRIES : NULL;
}

struct lkp_entry *lkp_ledger_add(int fd, const struct lkp_request *request)
{
	struct lkp_entry *entry = entry_of(fd);

	if (!entry)
		return NULL;
	lkp_ledger_forget(entry);
	*entry = (struct lkp_entry){ .fd = fd,
				     .cpu = request->cpu,
				     .pid = lkp_task_of(request->pid) };
	entry->must_stay = !lkp_copy_attr(&entry->attr, request->attr) ||
			   request->flags & PERF_FLAG_FD_OUTPUT;
	return entry;
}
