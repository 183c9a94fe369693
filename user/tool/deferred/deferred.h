/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Libraries that the tool loads at their first call. Loading them at every start would take most of
 * the time of a short `kinperf stat`. Their callers do not know: each function has a stand-in here.
 */
#ifndef KINPERF_TOOL_DEFERRED_H
#define KINPERF_TOOL_DEFERRED_H

/* From any thread. Looks @name up in @library unless *@known has it, and dies if it cannot. */
void *deferred_function(void *_Atomic *known, const char *library, const char *name);

/* The function @name in the calling file's LIBRARY, with the type that its header declares. */
#define REAL(name)                                                           \
	({                                                                   \
		static void *_Atomic known_;                                 \
		(typeof(&(name)))deferred_function(&known_, LIBRARY, #name); \
	})

#endif
