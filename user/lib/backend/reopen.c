// SPDX-License-Identifier: LGPL-2.1-or-later
#include "reopen.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ledger.h"

/* The backend makes none larger. */
#define MAX_GROUP_SIZE 64

struct group {
	unsigned int size, nr_replacements;
	struct lkp_entry *members[MAX_GROUP_SIZE]; /* in the order in which they were opened */
	int replacements[MAX_GROUP_SIZE];
};

static struct kinperf_perf_state state_of(int device, int fd)
{
	struct kinperf_perf_state state = { .size = sizeof(state), .fd = fd };

	return ioctl(device, KINPERF_IOC_PERF_STATE, &state) ? (struct kinperf_perf_state){} :
							       state;
}

uint64_t lkp_backend_id(int device, int fd)
{
	return state_of(device, fd).id;
}

static uint64_t native_id(int fd)
{
	uint64_t id = 0;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) ? 0 : id;
}

/* Not ksymbol or bpf_event: perf has a thread that reads those from rings of its own. */
static bool writes_records(const struct perf_event_attr *attr)
{
	return attr->sample_period || attr->task || attr->comm || attr->mmap || attr->mmap2 ||
	       attr->mmap_data || attr->context_switch || attr->namespaces || attr->cgroup ||
	       attr->text_poke;
}

void lkp_note_served(int fd, const struct lkp_request *request, uint64_t id, uint64_t leader_id)
{
	struct lkp_entry *entry = lkp_ledger_add(fd, request);

	if (!entry)
		return;
	entry->id = id;
	entry->leader_id = leader_id ?: id;
	lkp_ledger_link(entry, LKP_BY_GROUP);
	lkp_ledger_link(entry, LKP_BY_RING);
	if (entry->cpu >= 0)
		lkp_ledger_link(entry, LKP_BY_COPY);
}

static void mark_native(struct lkp_entry *entry, bool takes_copies)
{
	lkp_ledger_forget(entry);
	if (!takes_copies && !writes_records(&entry->attr))
		return;
	entry->id = native_id(entry->fd);
	lkp_ledger_link(entry, LKP_FRESH);
	if (writes_records(&entry->attr))
		lkp_ledger_link(entry, LKP_NATIVE_BY_RING);
}

void lkp_note_native(int fd, const struct lkp_request *request)
{
	struct lkp_entry *entry = lkp_ledger_add(fd, request);

	if (entry)
		mark_native(entry, false);
}

static bool is_open_natively(const struct lkp_entry *entry)
{
	return entry->id && native_id(entry->fd) == entry->id;
}

bool lkp_has_native_partner(const struct lkp_request *request)
{
	const struct lkp_entry like = { .cpu = request->cpu, .pid = lkp_task_of(request->pid) };
	struct lkp_entry *entry, *next;

	for (entry = lkp_ledger_first(LKP_NATIVE_BY_RING, &like); entry; entry = next) {
		next = lkp_ledger_next(entry, LKP_NATIVE_BY_RING);
		if (!lkp_could_share_ring(entry, &like))
			continue;
		if (is_open_natively(entry))
			return true;
		lkp_ledger_forget(entry);
	}
	return false;
}

/*
 * Finds the members that are still open. Returns whether all can move, the leader is one, and none
 * lives on under another number or in another process.
 */
static bool gather(struct group *group, int device, uint64_t leader_id)
{
	const struct lkp_entry like = { .leader_id = leader_id };
	struct lkp_entry *entry, *next, *newest_first[MAX_GROUP_SIZE];
	unsigned int count = 0, whole_size = 0;

	for (entry = lkp_ledger_first(LKP_BY_GROUP, &like); entry; entry = next) {
		struct kinperf_perf_state state;

		next = lkp_ledger_next(entry, LKP_BY_GROUP);
		if (entry->leader_id != leader_id)
			continue;
		state = state_of(device, entry->fd);
		if (state.id != entry->id) {
			lkp_ledger_forget(entry);
			continue;
		}
		if (!(state.flags & KINPERF_PERF_UNUSED) || entry->must_stay ||
		    count == MAX_GROUP_SIZE)
			return false;
		newest_first[count++] = entry;
		whole_size = state.group_size;
	}
	while (count)
		group->members[group->size++] = newest_first[--count];
	return group->size && group->size == whole_size && group->members[0]->id == leader_id;
}

/* What fcntl() can have set on an event that is still unused. */
static int copy_settings(int from, int to)
{
	struct f_owner_ex owner;

	if (fcntl(to, F_SETFL, fcntl(from, F_GETFL)) ||
	    fcntl(to, F_SETSIG, fcntl(from, F_GETSIG)) || fcntl(from, F_GETOWN_EX, &owner))
		return -1;
	return owner.pid ? fcntl(to, F_SETOWN_EX, &owner) : 0;
}

/* The caller can cure EMFILE, as perf does. Any other error would be about the wrong event. */
static int open_replacements(struct group *group, const struct lkp_policy *policy)
{
	for (unsigned int i = 0; i < group->size; i++) {
		const struct lkp_entry *entry = group->members[i];
		struct perf_event_attr attr = entry->attr;
		const struct lkp_request request = { &attr, entry->pid, entry->cpu,
						     i ? group->replacements[0] : -1,
						     PERF_FLAG_FD_CLOEXEC };
		const int fd = lkp_open_natively(policy, &request);

		if (fd < 0)
			return fd == -EMFILE ? fd : -EOPNOTSUPP;
		group->replacements[group->nr_replacements++] = fd;
		if (copy_settings(entry->fd, fd))
			return -EOPNOTSUPP;
	}
	return 0;
}

static void close_replacements(const struct group *group)
{
	for (unsigned int i = 0; i < group->nr_replacements; i++)
		close(group->replacements[i]);
}

static void report_reopening(const struct lkp_policy *policy, struct lkp_entry *entry, int group_fd,
			     bool for_ring)
{
	const struct lkp_request request = { &entry->attr, entry->pid, entry->cpu, group_fd, 0 };
	const struct lkp_outcome outcome =
		lkp_outcome_of(LKP_REOPENED, for_ring ? "ring" : "group_fd", entry->fd);

	if (policy->report)
		policy->report(&request, &outcome);
}

static void install_replacements(const struct group *group, const struct lkp_policy *policy,
				 bool for_ring)
{
	for (unsigned int i = 0; i < group->size; i++) {
		struct lkp_entry *entry = group->members[i];

		dup3(group->replacements[i], entry->fd,
		     fcntl(entry->fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
		close(group->replacements[i]);
		mark_native(entry, for_ring);
		report_reopening(policy, entry, i ? group->members[0]->fd : -1, for_ring);
	}
}

int lkp_reopen_with_sibling(const struct lkp_policy *policy, int device,
			    const struct lkp_request *request)
{
	struct lkp_request sibling = *request;
	struct group group = {};
	int result;

	if (!gather(&group, device, lkp_backend_id(device, request->group_fd)))
		return -EOPNOTSUPP;
	result = open_replacements(&group, policy);
	if (!result) {
		sibling.group_fd = group.replacements[0];
		sibling.flags |= PERF_FLAG_FD_CLOEXEC;
		result = lkp_open_natively(policy, &sibling);
	}
	if (result < 0)
		close_replacements(&group);
	else
		install_replacements(&group, policy, false);
	return result;
}

/* A group that cannot move is not tried again for this entry, which keeps the work linear. */
static int reopen_group_of(struct lkp_entry *entry, const struct lkp_policy *policy, int device)
{
	struct group group = {};
	int result = -EOPNOTSUPP;

	if (lkp_backend_id(device, entry->fd) != entry->id)
		lkp_ledger_forget(entry);
	else if (gather(&group, device, entry->leader_id))
		result = open_replacements(&group, policy);
	if (result)
		close_replacements(&group);
	else
		install_replacements(&group, policy, true);
	if (result == -EMFILE)
		return result;
	lkp_ledger_unlink(entry, LKP_BY_RING);
	lkp_ledger_unlink(entry, LKP_BY_COPY);
	return 0;
}

/* A served event that should become native because @native is, or NULL. */
static struct lkp_entry *find_follower(const struct lkp_entry *native)
{
	struct lkp_entry *entry = NULL;

	if (writes_records(&native->attr))
		entry = lkp_ledger_first(LKP_BY_RING, native);
	while (entry && !lkp_could_share_ring(entry, native))
		entry = lkp_ledger_next(entry, LKP_BY_RING);
	if (entry)
		return entry;
	entry = lkp_ledger_first(LKP_BY_COPY, native);
	while (entry && !lkp_are_copies(entry, native))
		entry = lkp_ledger_next(entry, LKP_BY_COPY);
	return entry;
}

int lkp_reopen_partners(const struct lkp_policy *policy)
{
	struct lkp_entry *native;
	int device = -1, result = 0;

	while (!result && (native = lkp_ledger_first(LKP_FRESH, NULL))) {
		struct lkp_entry *follower = find_follower(native);

		if (follower && device < 0)
			device = open(KINPERF_DEVICE, O_RDWR | O_CLOEXEC);
		if (follower && device < 0 && errno == EMFILE)
			result = -EMFILE;
		else if (follower && device >= 0 && is_open_natively(native))
			result = reopen_group_of(follower, policy, device);
		else
			lkp_ledger_unlink(native, LKP_FRESH);
	}
	if (device >= 0)
		close(device);
	return result;
}
