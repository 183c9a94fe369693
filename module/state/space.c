// SPDX-License-Identifier: GPL-2.0
/*
 * Spaces: the address spaces of members, and the probe that hears when one changes its resident
 * size. Anyone may change it, as reclaim does, so the probe looks every address space up in a table.
 * It runs in any task, often under a page table's lock.
 *
 * A space is held by one of its members' accounts, so an exec needs no memory and cannot fail. It
 * has no reference to the mm, which could not be dropped in a probe. The mm may thus be freed and
 * reused before the exit probe, so it counts only while the holder's task still has it.
 */
#include <linux/random.h>
#include <linux/slab.h>

#include "base/compat.h"
#include "state/space.h"

/* In one hold of a lock. Any number of threads can have let go of their memory and not yet exited. */
#define MAX_EVICTIONS 16

struct space_bucket {
	struct kp_account *first;
	/* An mm and a size for which there is nothing to do, or 0. */
	unsigned long stamp;
	raw_spinlock_t lock; /* a leaf */
};

static struct space_bucket *space_buckets __read_mostly;
static u64 space_multiplier __read_mostly; /* secret, so that nobody can choose a bucket */
static unsigned int space_shift __read_mostly;

static struct space_bucket *space_bucket_of(const struct mm_struct *mm)
{
	return &space_buckets[(unsigned long)mm * space_multiplier >> space_shift];
}

/* The size goes in the bits in which kernel addresses differ least. */
static unsigned long stamp_of(const struct mm_struct *mm, unsigned long pages)
{
	return (unsigned long)mm ^ rol64(pages, 40);
}

static struct kp_space *space_of(const struct kp_account *account)
{
	return (struct kp_space *)&account->resources->space;
}

static void resize(struct kp_account *holder, unsigned long pages)
{
	struct kp_space *space = space_of(holder);

	if (pages == space->pages)
		return;
	kp_family_add_rss(holder->family, (s64)(pages - space->pages) * (s64)PAGE_SIZE);
	space->pages = pages;
	space->peak_pages = max(space->peak_pages, pages);
}

/* The link to the holder of @mm for @family, or the one that ends the bucket. */
static struct kp_account **find_holder(struct space_bucket *bucket, const struct mm_struct *mm,
				       const struct kp_family *family)
{
	struct kp_account **link = &bucket->first;

	while (*link && (space_of(*link)->mm != mm || (*link)->family != family))
		link = &space_of(*link)->next_holder;
	return link;
}

/* The holder at @link gives its place to the next sharer, or takes the space with it. */
static void pass_on(struct kp_account **link)
{
	struct kp_space *space = space_of(*link);
	struct kp_account *next;

	if (list_empty(&space->sharers)) {
		resize(*link, 0);
		WRITE_ONCE(*link, space->next_holder);
		return;
	}
	next = (void *)space->sharers.next -
	       offsetof(struct kp_account, resources[0].space.sharers);
	space_of(next)->next_holder = space->next_holder;
	space_of(next)->pages = space->pages;
	space_of(next)->peak_pages = space->peak_pages;
	WRITE_ONCE(*link, next);
}

/* @link leads to the holder of its space, which it may be itself. It keeps its peak. */
static void take_out(struct kp_account *account, struct kp_account **link)
{
	const struct kp_space *held = space_of(*link);
	struct kp_space *space = space_of(account);

	if (account == *link)
		pass_on(link);
	else if (!space->is_borrowed)
		space->peak_pages = held->peak_pages;
	list_del(&space->sharers);
	/* Pairs with bucket_of_space(): whoever sees NULL may free the account. */
	smp_store_release(&space->mm, NULL);
}

/* Returns false if it gave up, and left some holder of @mm as it was. */
static bool follow_size(struct space_bucket *bucket, struct mm_struct *mm, unsigned long pages)
{
	unsigned int nr_evictions = 0;
	struct kp_account **link = &bucket->first;
	bool is_complete = true;

	while (*link) {
		struct kp_space *space = space_of(*link);

		if (space->mm == mm) {
			if (READ_ONCE(space->task->mm) == mm) {
				resize(*link, pages);
			} else if (nr_evictions++ < MAX_EVICTIONS) {
				take_out(*link, link);
				continue;
			} else {
				is_complete = false;
			}
		}
		link = &space->next_holder;
	}
	return is_complete;
}

static void update_spaces(struct space_bucket *bucket, struct mm_struct *mm)
{
	const unsigned long pages = get_mm_rss(mm);

	WRITE_ONCE(bucket->stamp, follow_size(bucket, mm, pages) ? stamp_of(mm, pages) : 0);
}

static noinline void update_with_lock(struct space_bucket *bucket, struct mm_struct *mm)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	update_spaces(bucket, mm);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

/* Some kernels call it for each page, but all change the size in batches. Only those take a lock. */
void kp_on_resize(void *data, KP_RSS_PARAMETERS(mm))
{
	struct space_bucket *bucket = space_bucket_of(mm);

	if (READ_ONCE(bucket->first) && READ_ONCE(bucket->stamp) != stamp_of(mm, get_mm_rss(mm)))
		update_with_lock(bucket, mm);
}

static bool borrows_from(const struct task_struct *task, const struct task_struct *lender)
{
	return task->mm == READ_ONCE(lender->mm) && task->signal != lender->signal;
}

/* Until it is woken, a child of vfork() is not marked as one. Its birth runs in its creator. */
static bool has_creators_memory(const struct task_struct *task)
{
	const struct task_struct *parent = rcu_dereference_sched(task->real_parent);

	if (kp_task_state(task) == TASK_NEW)
		return borrows_from(task, current) || borrows_from(task, parent);
	return READ_ONCE(task->vfork_done) && borrows_from(task, parent);
}

/* A borrower goes last, so that it holds the space only once nobody else can. */
static void share(struct kp_space *space, struct kp_space *held, bool is_borrowed)
{
	space->is_borrowed = is_borrowed;
	if (is_borrowed)
		list_add_tail(&space->sharers, &held->sharers);
	else
		list_add(&space->sharers, &held->sharers);
}

/*
 * @task keeps its memory meanwhile. Nothing happens if the account has a space, or the task only
 * borrows the memory of an outsider.
 */
void kp_space_join(struct kp_account *account, const struct task_struct *task)
{
	struct kp_space *space = space_of(account);
	struct mm_struct *mm = READ_ONCE(task->mm);
	struct space_bucket *bucket = space_bucket_of(mm);
	struct kp_account **link;
	bool is_borrowed;

	/* Pairs with take_out(). */
	if (smp_load_acquire(&space->mm) || !mm)
		return;
	is_borrowed = has_creators_memory(task);
	raw_spin_lock(&bucket->lock);
	link = find_holder(bucket, mm, account->family);
	/* An earlier mm at this address must not hand its peak on. */
	if (*link && READ_ONCE(space_of(*link)->task->mm) != mm) {
		update_spaces(bucket, mm);
		link = find_holder(bucket, mm, account->family);
	}
	if (*link) {
		*space = (struct kp_space){ .mm = mm, .task = task };
		share(space, space_of(*link), is_borrowed);
	} else if (!is_borrowed) {
		*space = (struct kp_space){ .mm = mm, .task = task };
		INIT_LIST_HEAD(&space->sharers);
		WRITE_ONCE(*link, account);
		update_spaces(bucket, mm);
	}
	raw_spin_unlock(&bucket->lock);
}

/* NULL if it has no space. Until the bucket is locked, the probe may take the space away. */
static struct space_bucket *bucket_of_space(const struct kp_space *space)
{
	/* Pairs with take_out(). */
	const struct mm_struct *mm = smp_load_acquire(&space->mm);

	return mm ? space_bucket_of(mm) : NULL;
}

void kp_space_leave(struct kp_account *account)
{
	const struct kp_space *space = space_of(account);
	struct space_bucket *bucket = bucket_of_space(space);

	if (!bucket)
		return;
	raw_spin_lock(&bucket->lock);
	if (space->mm)
		take_out(account, find_holder(bucket, space->mm, account->family));
	raw_spin_unlock(&bucket->lock);
}

static void read_levels(const struct kp_account *account, struct space_bucket *bucket, u64 *rss,
			u64 *peak)
{
	const struct kp_space *space = space_of(account);

	*rss = 0;
	if (bucket && space->mm) {
		const struct kp_space *held =
			space_of(*find_holder(bucket, space->mm, account->family));

		if (held == space || !space->is_borrowed) {
			space = held;
			*rss = (u64)space->pages << PAGE_SHIFT;
		}
	}
	*peak = (u64)space->peak_pages << PAGE_SHIFT;
}

/* The member's own levels, in bytes. */
void kp_space_read(const struct kp_account *account, u64 *rss, u64 *peak)
{
	struct space_bucket *bucket = bucket_of_space(space_of(account));

	if (!bucket) {
		read_levels(account, NULL, rss, peak);
		return;
	}
	raw_spin_lock(&bucket->lock);
	read_levels(account, bucket, rss, peak);
	raw_spin_unlock(&bucket->lock);
}

/* Before the probe is registered. @nr_buckets is a power of two. */
int kp_spaces_start(unsigned int nr_buckets)
{
	space_buckets = kvcalloc(nr_buckets, sizeof(*space_buckets), GFP_KERNEL);
	if (!space_buckets)
		return -ENOMEM;
	space_multiplier = get_random_u64() | 1;
	space_shift = BITS_PER_LONG - ilog2(nr_buckets);
	for (unsigned int i = 0; i < nr_buckets; i++)
		raw_spin_lock_init(&space_buckets[i].lock);
	return 0;
}

/* When the probe is no longer running, and no account has a space. */
void kp_spaces_stop(void)
{
	kvfree(space_buckets);
	space_buckets = NULL;
}
