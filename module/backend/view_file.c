// SPDX-License-Identifier: GPL-2.0
/* A view's fd, which behaves as perf's does. It owns the view and pins the module. Process context only. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "backend/admission.h"
#include "backend/attr.h"
#include "backend/cohort.h"
#include "backend/counts.h"
#include "backend/enabling.h"
#include "backend/perf_ring.h"
#include "backend/ring_mapping.h"
#include "backend/view_file.h"
#include "base/queue.h"
#include "probes/refresh.h"
#include "setup/growth.h"

/* A group of this many needs no allocation to be read. */
#define SMALL_GROUP_SIZE 8
#define READOUT_WORDS(nr_views) (3 + 3 * (nr_views))

/* perf numbers its own events from 1. */
static atomic64_t last_view_id = ATOMIC64_INIT(BIT_ULL(62));

static const struct file_operations view_operations;

static void free_view(struct work_struct *work)
{
	struct kp_view *view = container_of(to_rcu_work(work), struct kp_view, free_work);

	kp_notifier_stop(&view->notifier);
	kfree(view);
}

/* kfree() takes it until it has been admitted. */
struct kp_view *kp_view_alloc(void)
{
	struct kp_view *view = kzalloc(sizeof(*view), GFP_KERNEL_ACCOUNT);

	if (!view)
		return NULL;
	view->id = atomic64_inc_return(&last_view_id);
	kp_notifier_init(&view->notifier);
	INIT_RCU_WORK(&view->free_work, free_view);
	return view;
}

/* For one that has been admitted, and has no mapping. */
void kp_view_close(struct kp_view *view)
{
	/* Even with no ring, since the munmap() that took it away may still be at the view. */
	kp_view_redirect(view, NULL);
	kp_cohort_remove(view);
	kp_cohort_put(view->cohort);
	queue_rcu_work(kp_queues[KP_QUEUE_BACKEND], &view->free_work);
}

/* For rmmod, when every view is closed and so every ring unmapped, and after rcu_barrier(). */
void kp_views_exit(void)
{
	drain_workqueue(kp_queues[KP_QUEUE_BACKEND]);
}

static struct kp_view *use_view(const struct file *file)
{
	struct kp_view *view = file->private_data;

	WRITE_ONCE(view->is_used, true);
	return view;
}

static bool has_lost_counter(const struct kp_view *view)
{
	bool has_failed;

	rcu_read_lock();
	has_failed = READ_ONCE(kp_leader_of(view)->has_failed);
	rcu_read_unlock();
	return has_failed;
}

static bool has_lost_task(const struct kp_view *view)
{
	return atomic64_read(kp_status_field(view->cohort->family, lost_tasks));
}

/* Returns how many words it has. They are written only if there is @room for them. */
static size_t take_readout(struct kp_view *view, u64 *words, size_t room)
{
	struct kp_cursor cursor = {};
	struct kp_readout readout;

	kp_cohort_lock(view->cohort);
	readout = kp_readout_of(view, true);
	kp_put_readout(&cursor, &readout);
	if (cursor.count <= room) {
		kp_group_sum(kp_leader_of(view));
		kp_put_readout(&(struct kp_cursor){ words }, &readout);
	}
	kp_cohort_unlock(view->cohort);
	return cursor.count;
}

static ssize_t reply_to_read(const struct kp_view *view, char __user *buffer, size_t room,
			     const u64 *words, size_t size)
{
	if (has_lost_counter(view))
		return 0;
	if (size > room)
		return -ENOSPC;
	if (has_lost_task(view))
		return -ENODATA;
	return copy_to_user(buffer, words, size) ? -EFAULT : size;
}

static ssize_t view_read(struct file *file, char __user *buffer, size_t room, loff_t *position)
{
	u64 small[READOUT_WORDS(SMALL_GROUP_SIZE)], *large = NULL;
	struct kp_view *view = use_view(file);
	ssize_t result;
	size_t count;

	kp_cpus_fold(view->cohort->family);
	count = take_readout(view, small, ARRAY_SIZE(small));
	if (count > ARRAY_SIZE(small)) {
		large = kmalloc_array(READOUT_WORDS(KP_MAX_GROUP_SIZE), sizeof(*large), GFP_KERNEL);
		if (!large)
			return -ENOMEM;
		count = take_readout(view, large, READOUT_WORDS(KP_MAX_GROUP_SIZE));
	}
	result = reply_to_read(view, buffer, room, large ?: small, count * sizeof(u64));
	kfree(large);
	return result;
}

static int reset_views(struct kp_view *view, bool whole_group)
{
	struct kp_view *leader, *member;

	kp_cohort_begin_change(view->cohort);
	leader = kp_leader_of(view);
	kp_group_sum(leader);
	kp_for_each_in_group(member, leader) {
		if (whole_group || member == view)
			kp_view_reset(member);
	}
	kp_cohort_end_change(view->cohort);
	return 0;
}

static int change_period(struct kp_view *view, const u64 __user *argument)
{
	struct kp_cohort *cohort = view->cohort;
	struct kp_event changed;
	u64 period;
	int err;

	if (get_user(period, argument))
		return -EFAULT;
	if (mutex_lock_killable(&cohort->mutex))
		return -EINTR;
	changed = cohort->family->events[view->event];
	err = kp_attr_change_period(view, &changed, period);
	if (!err && changed.period)
		err = kp_family_set_period(cohort->family, &changed);
	mutex_unlock(&cohort->mutex);
	return err;
}

static int set_output(struct kp_view *view, int fd)
{
	struct file *file;
	int err;

	if (fd == -1)
		return kp_view_redirect(view, NULL);
	file = kp_view_get_file(fd);
	if (IS_ERR(file))
		return PTR_ERR(file);
	err = kp_view_redirect(view, use_view(file));
	fput(file);
	return err;
}

static int pause_output(const struct kp_view *view, bool pause)
{
	struct kp_perf_ring *ring;
	int err = -EINVAL;

	rcu_read_lock();
	ring = rcu_dereference(view->ring);
	if (ring && ring->size) {
		WRITE_ONCE(ring->is_paused, pause);
		err = 0;
	}
	rcu_read_unlock();
	return err;
}

static long view_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	const bool whole_group = argument & PERF_IOC_FLAG_GROUP;
	struct kp_view *view = use_view(file);

	switch (command) {
	case PERF_EVENT_IOC_ENABLE:
	case PERF_EVENT_IOC_DISABLE:
		return kp_view_enable(view, command == PERF_EVENT_IOC_ENABLE, whole_group);
	case PERF_EVENT_IOC_RESET:
		return reset_views(view, whole_group);
	case PERF_EVENT_IOC_ID:
		return put_user(view->id, (u64 __user *)argument);
	case PERF_EVENT_IOC_PERIOD:
		return change_period(view, (const u64 __user *)argument);
	case PERF_EVENT_IOC_SET_OUTPUT:
		return set_output(view, argument);
	case PERF_EVENT_IOC_PAUSE_OUTPUT:
		return pause_output(view, argument);
	case PERF_EVENT_IOC_REFRESH:
		return -EINVAL; /* as in perf, for any inherited event */
	case PERF_EVENT_IOC_SET_FILTER:
		return view->attr.type == PERF_TYPE_TRACEPOINT ? -EOPNOTSUPP : -EINVAL;
	case PERF_EVENT_IOC_SET_BPF:
	case PERF_EVENT_IOC_QUERY_BPF:
	case PERF_EVENT_IOC_MODIFY_ATTRIBUTES:
		return -EOPNOTSUPP;
	default:
		return -ENOTTY;
	}
}

/* The numbers of some have the size of a pointer in them. */
static long view_compat_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	if (_IOC_SIZE(command) == sizeof(u32) &&
	    _IOC_NR(command) != _IOC_NR(PERF_EVENT_IOC_SET_BPF) &&
	    _IOC_NR(command) != _IOC_NR(PERF_EVENT_IOC_PAUSE_OUTPUT))
		command = _IOC(_IOC_DIR(command), _IOC_TYPE(command), _IOC_NR(command),
			       sizeof(void *));
	return view_ioctl(file, command, argument);
}

/* As in perf, a view with no ring has hung up, and a wake-up is reported once. */
static __poll_t view_poll(struct file *file, poll_table *table)
{
	struct kp_view *view = use_view(file);
	struct kp_family *family = view->cohort->family;
	__poll_t conditions = EPOLLHUP;
	struct kp_perf_ring *ring;

	poll_wait(file, &view->notifier.waiters, table);
	poll_wait(file, &family->notifier.waiters, table);
	rcu_read_lock();
	ring = rcu_dereference(view->ring);
	if (ring && !kp_family_is(family, KINPERF_STATUS_ENDED))
		conditions = atomic_xchg(&ring->is_readable, false) ? EPOLLIN | EPOLLRDNORM : 0;
	rcu_read_unlock();
	return conditions | (has_lost_counter(view) || has_lost_task(view) ? EPOLLERR : 0);
}

static int view_mmap(struct file *file, struct vm_area_struct *vma)
{
	return kp_view_map(use_view(file), vma);
}

static int view_fasync(int fd, struct file *file, int on)
{
	return fasync_helper(fd, file, on, &use_view(file)->notifier.fasync);
}

static int view_release(struct inode *inode, struct file *file)
{
	kp_view_close(file->private_data);
	return 0;
}

static const struct file_operations view_operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = view_ioctl,
	.compat_ioctl = view_compat_ioctl,
	.read = view_read,
	.poll = view_poll,
	.mmap = view_mmap,
	.fasync = view_fasync,
	.release = view_release,
};

/* Returns the fd. If that fails, the view is still the caller's. */
int kp_view_open_fd(struct kp_view *view, bool close_on_exec)
{
	return anon_inode_getfd("[kinperf_event]", &view_operations, view,
				O_RDWR | (close_on_exec ? O_CLOEXEC : 0));
}

/* Its private_data is the view. -EOPNOTSUPP for one of perf's own events, and -EBADF for all else. */
struct file *kp_view_get_file(int fd)
{
	struct file *file = fget(fd);
	bool is_perfs;

	if (!file || file->f_op == &view_operations)
		return file ?: ERR_PTR(-EBADF);
	is_perfs = file_inode(file)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
		   !strcmp(file->f_path.dentry->d_name.name, "[perf_event]");
	fput(file);
	return ERR_PTR(is_perfs ? -EOPNOTSUPP : -EBADF);
}

static bool has_seen_nothing(struct kp_view *view)
{
	struct kp_cohort *cohort = view->cohort;
	struct kp_counts counts;

	kp_cpus_fold(cohort->family);
	kp_cohort_lock(cohort);
	kp_group_sum(kp_leader_of(view));
	counts = kp_view_counts(view);
	kp_cohort_unlock(cohort);
	return !counts.time_enabled &&
	       view->births_at_open == atomic64_read(kp_status_field(cohort->family, born));
}

/* PERF_STATE. */
int kp_view_describe(struct kinperf_perf_state *request)
{
	struct kp_view *view;
	struct file *file;

	file = kp_view_get_file(request->fd);
	if (IS_ERR(file))
		return -EBADF;
	view = file->private_data;
	request->id = view->id;
	request->flags = 0;
	kp_cohort_lock(view->cohort);
	request->group_size = kp_group_size(view);
	kp_cohort_unlock(view->cohort);
	/* One reference is the fd's, and one is ours. */
	if (!READ_ONCE(view->is_used) && file_count(file) <= 2 && has_seen_nothing(view))
		request->flags = KINPERF_PERF_UNUSED;
	fput(file);
	return 0;
}
