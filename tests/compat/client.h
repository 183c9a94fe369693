/* SPDX-License-Identifier: GPL-2.0 */
/* What the clients share. None of it depends on which release's headers they are built with. */
#ifndef CLIENT_H
#define CLIENT_H

#include <err.h>
#include <errno.h>
#include <stddef.h>
#include <sys/types.h>

#include "pages.h"
#include "tap.h"

/* Ends the client where it makes no sense to go on. */
#define REQUIRE(condition)                                                   \
	do {                                                                 \
		if (!(condition))                                            \
			err(1, "%s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

/* The errno of a system call, or 0 if it succeeded. */
#define ERRNO_OF(call) ((call) < 0 ? errno : 0)

/* @size zeroed bytes with a fence right behind them. They last until the end of the test. */
void *fenced(size_t size);

#define FENCED(type) ((type *)fenced(sizeof(type)))

/* A fenced struct with its size set, and any other fields that are given. */
#define SIZED(type, ...)                                               \
	({                                                             \
		type *sized_ = FENCED(type);                           \
		*sized_ = (type){ .size = sizeof(type), __VA_ARGS__ }; \
		sized_;                                                \
	})

/*
 * Runs a test once with each kind of fence. A canary shows a write past the end even where the
 * writer ignores faults, and a page that cannot be accessed shows a read as well.
 */
void run_fenced(void (*test)(void), const char *name);

#define RUN_FENCED(test) run_fenced(test, #test)

/* Touches NR_PAGES pages, while an outsider touches more. Nothing else in it causes a fault. */
void touch_beside_outsider(void);

#define CHILD_STATUS 7

/* A child that touches NR_PAGES at @pages while an outsider does so too, and has been reaped. */
pid_t run_child(char *pages);

/* A child that has touched NR_PAGES pages and now sleeps, until end_child(). */
pid_t park_child(void);
void end_child(pid_t pid);

#endif
