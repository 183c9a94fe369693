// SPDX-License-Identifier: GPL-2.0
/*
 * Registers, stacks and call chains, for each architecture. perf's own helpers are not exported. User
 * memory is read only where it is present, so all but snapshots is safe in an NMI.
 */
#include <linux/perf_event.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>

#include "base/compat.h"
#include "base/unwind.h"

#ifdef CONFIG_X86_64
#include <asm/unwind.h>

static bool is_32_bit(struct pt_regs *user)
{
	return !user_64bit_mode(user);
}

/* Returns the bytes that were not copied. */
static unsigned long peek_user(void *to, unsigned long from, unsigned long size)
{
	return copy_from_user_nmi(to, (const void __user *)from, size);
}

static unsigned long code_address(unsigned long return_address)
{
	return return_address;
}

static bool has_frame_records(struct pt_regs *user)
{
	return true;
}

void kp_copy_user_regs(u64 *out, struct pt_regs *user)
{
	const u64 values[] = {
		user->ax,  user->bx,  user->cx,	   user->dx,  user->si,	 user->di,  user->bp,
		user->sp,  user->ip,  user->flags, user->cs,  user->ss,	 user->r8,  user->r9,
		user->r10, user->r11, user->r12,   user->r13, user->r14, user->r15,
	};

	memcpy(out, values, sizeof(values));
}

static unsigned int save_kernel_stack(unsigned long *entries, unsigned int room,
				      struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned int count = 0;

	entries[count++] = regs->ip;
	for (unwind_start(&state, current, regs, NULL); count < room && !unwind_done(&state);
	     unwind_next_frame(&state)) {
		const unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		entries[count++] = address;
	}
	return count;
}

/* From an irq_work, whose handler does not note what it interrupted. NULL if that is not found. */
struct pt_regs *kp_interrupted_regs(void)
{
	struct unwind_state state;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		bool is_partial = false;
		struct pt_regs *regs = unwind_get_entry_regs(&state, &is_partial);

		if (regs)
			return is_partial ? NULL : regs;
	}
	return NULL;
}

#else /* arm64 */
#include <asm/pointer_auth.h>

static bool is_32_bit(struct pt_regs *user)
{
	return compat_user_mode(user);
}

static unsigned long peek_user(void *to, unsigned long from, unsigned long size)
{
	const void __user *source = (const void __user *)from;

	if (!access_ok(source, size))
		return size;
	pagefault_disable();
	size = raw_copy_from_user(to, source, size);
	pagefault_enable();
	return size;
}

static unsigned long code_address(unsigned long return_address)
{
	return ptrauth_strip_user_insn_pac(return_address);
}

/* 32-bit Arm code has no one layout for its frames. */
static bool has_frame_records(struct pt_regs *user)
{
	return !is_32_bit(user);
}

void kp_copy_user_regs(u64 *out, struct pt_regs *user)
{
	memcpy(out, user->regs, sizeof(user->regs));
	out[PERF_REG_ARM64_SP] = user_stack_pointer(user);
	out[PERF_REG_ARM64_PC] = user->pc;
}

/* The kernel keeps frame records: the caller's record, then the return address. */
static unsigned int save_kernel_stack(unsigned long *entries, unsigned int room,
				      struct pt_regs *regs)
{
	unsigned long frame[2] = { frame_pointer(regs) };
	unsigned int count = 0;

	entries[count++] = regs->pc;
	while (count < room && frame[0] && !is_ttbr0_addr(frame[0]) &&
	       !copy_from_kernel_nofault(frame, (const void *)frame[0], sizeof(frame)) && frame[1])
		entries[count++] = frame[1] | ptrauth_kernel_pac_mask();
	return count;
}

struct pt_regs *kp_interrupted_regs(void)
{
	return get_irq_regs();
}
#endif

/*
 * Where @task entered the kernel. NULL for one with no user mode, such as an io_uring worker, or
 * none any more. The caller keeps it from exiting.
 */
struct pt_regs *kp_saved_user_regs(struct task_struct *task)
{
	struct pt_regs *user = task_pt_regs(task);

	return READ_ONCE(task->mm) && user_mode(user) && instruction_pointer(user) ? user : NULL;
}

struct pt_regs *kp_user_regs(struct pt_regs *interrupted)
{
	return user_mode(interrupted) ? interrupted : kp_saved_user_regs(current);
}

u64 kp_user_abi(struct pt_regs *user)
{
	return is_32_bit(user) ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
}

u64 kp_regs_on_offer(void)
{
	return KP_USER_REGS_MASK | kp_granule_reg();
}

/* Of the running task. @chosen is a part of those on offer. */
void kp_copy_chosen_regs(u64 *out, struct pt_regs *user, u64 chosen)
{
	u64 all[HWEIGHT64(KP_USER_REGS_MASK)];
	const u64 *next = all;

	kp_copy_user_regs(all, user);
	for (u64 rest = KP_USER_REGS_MASK; rest; rest &= rest - 1, next++) {
		if (chosen & rest & -rest)
			*out++ = *next;
	}
	if (chosen & ~KP_USER_REGS_MASK)
		*out = kp_granule();
}

/*
 * access_process_vm() would also grow a stack to reach an address, and read a device's memory. A
 * thread that changes its mappings after this look gets no more than ptrace would do to it.
 */
static bool is_ordinary_memory(struct task_struct *task, unsigned long from, unsigned int size)
{
	struct mm_struct *mm = get_task_mm(task);
	bool is_ordinary = false;

	if (!mm)
		return false;
	if (!mmap_read_lock_killable(mm)) {
		const struct vm_area_struct *vma = vma_lookup(mm, from);

		is_ordinary = vma && size <= vma->vm_end - from &&
			      !(vma->vm_flags & (VM_IO | VM_PFNMAP));
		mmap_read_unlock(mm);
	}
	mmput(mm);
	return is_ordinary;
}

/* From the running task, or with @other from that one. */
static __always_inline bool read_user(struct task_struct *other, void *to, unsigned long from,
				      unsigned int size)
{
	if (other)
		return is_ordinary_memory(other, from, size) &&
		       access_process_vm(other, from, to, size, FOLL_NOFAULT) == size;
	return !peek_user(to, from, size);
}

/* Returns how much there was. Page by page, so that the end of a stack costs only the rest. */
static __always_inline u32 copy_pages(struct task_struct *other, void *out, unsigned long from,
				      u32 size)
{
	u32 copied = 0;

	while (copied < size) {
		const u32 step =
			min_t(u32, size - copied, PAGE_SIZE - offset_in_page(from + copied));

		if (!read_user(other, out + copied, from + copied, step))
			break;
		copied += step;
	}
	return copied;
}

u32 kp_copy_user_memory(void *out, unsigned long from, u32 size)
{
	return copy_pages(NULL, out, from, size);
}

void kp_snapshot_stack(struct kp_snapshot *snapshot, u32 size)
{
	snapshot->stack_length = copy_pages(snapshot->task, snapshot->stack,
					    user_stack_pointer(&snapshot->regs), size);
}

/* Leaves room in a sample for at least the user's program counter. */
void kp_unwind_kernel(struct kp_chain *chain, struct pt_regs *regs)
{
	chain->length = save_kernel_stack(chain->entries, KINPERF_MAX_CHAIN - 1, regs);
}

/* A frame record holds the caller's record, then the return address. */
static __always_inline bool read_user_frame(struct task_struct *other, struct pt_regs *user,
					    unsigned long frame[2])
{
	u32 narrow[2];

	if (!is_32_bit(user))
		return read_user(other, frame, frame[0], 2 * sizeof(*frame));
	if (!read_user(other, narrow, frame[0], sizeof(narrow)))
		return false;
	frame[0] = narrow[0];
	frame[1] = narrow[1];
	return true;
}

/*
 * The same for the running task, at a third of the cost. It does not ask whether this CPU has the
 * task's address space, so a read_user_frame() must have succeeded since interrupts went off.
 * The caller disables page faults.
 */
static __always_inline bool read_next_user_frame(unsigned long frame[2])
{
	const unsigned long __user *record = (const unsigned long __user *)frame[0];

	if (!user_read_access_begin(record, 2 * sizeof(*record)))
		return false;
	unsafe_get_user(frame[0], &record[0], fault);
	unsafe_get_user(frame[1], &record[1], fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

static __always_inline void unwind_user_of(struct task_struct *other, struct kp_chain *chain,
					   struct pt_regs *user)
{
	const bool may_hurry = !other && !is_32_bit(user);
	const unsigned long end_of_user = TASK_SIZE_MAX;
	unsigned long frame[2] = { frame_pointer(user) };
	unsigned long previous = 0;
	unsigned int length = 1;

	chain->entries[0] = instruction_pointer(user);
	if (!has_frame_records(user))
		frame[0] = 0;

	/* glibc leaves argc where main() finds its caller's record, and a fault there is dear. */
	while (length < KINPERF_MAX_CHAIN && frame[0] >= PAGE_SIZE && frame[0] != previous) {
		const bool is_first = !previous;

		previous = frame[0];
		if (may_hurry && !is_first ? !read_next_user_frame(frame) :
					     !read_user_frame(other, user, frame))
			break;
		/* Without frame pointers this is any data, which must not pass for a marker. */
		if (!frame[1] || code_address(frame[1]) >= end_of_user)
			break;
		chain->entries[length++] = code_address(frame[1]);
	}
	chain->length = length;
}

/* With interrupts off, or in an NMI. */
void kp_unwind_user(struct kp_chain *chain, struct pt_regs *user)
{
	pagefault_disable();
	unwind_user_of(NULL, chain, user);
	pagefault_enable();
}

void kp_snapshot_chain(struct kp_snapshot *snapshot)
{
	unwind_user_of(snapshot->task, &snapshot->chain, &snapshot->regs);
}
