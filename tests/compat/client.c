// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

#define CANARY 0xa5
#define MAX_FENCES 64

/* Each is the start of the page that follows a buffer. */
static unsigned char *fences[MAX_FENCES];
static int nr_fences;
static bool use_canaries;
static void (*current_test)(void);
static int outsider_socket;

void *fenced(size_t size)
{
	size_t page_size = getpagesize();
	unsigned char *fence = (unsigned char *)fresh_pages(2) + page_size;

	REQUIRE(size <= page_size && nr_fences < MAX_FENCES);
	if (use_canaries)
		memset(fence, CANARY, page_size);
	else
		REQUIRE(!mprotect(fence, page_size, PROT_NONE));
	fences[nr_fences++] = fence;
	/* Written now, so that using it later is no page fault. */
	return memset(fence - size, 0, size);
}

static void check_and_free_fences(void)
{
	size_t page_size = getpagesize();

	while (nr_fences) {
		unsigned char *fence = fences[--nr_fences];
		size_t overwritten = 0;

		for (size_t i = 0; use_canaries && i < page_size; i++)
			overwritten += fence[i] != CANARY;
		if (!CHECK_EQ(overwritten, 0))
			printf("# behind the test's buffer number %d\n", nr_fences + 1);
		munmap(fence - page_size, 2 * page_size);
	}
}

static pid_t fork_child(void)
{
	pid_t pid = fork();

	REQUIRE(pid >= 0);
	if (!pid)
		REQUIRE(!prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

/* A child that touches @count pages for each byte that it is sent, and then answers. */
static pid_t start_toucher(long count, int *socket)
{
	int sockets[2];
	char byte;
	pid_t pid;

	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets));
	pid = fork_child();
	/* It keeps the other end open too, so it sleeps here until it is killed. */
	while (!pid) {
		REQUIRE(read(sockets[1], &byte, 1) == 1);
		touch_pages(fresh_pages(count), count);
		REQUIRE(write(sockets[1], &byte, 1) == 1);
	}
	close(sockets[1]);
	*socket = sockets[0];
	return pid;
}

static void make_it_touch(int socket)
{
	char byte = 0;

	REQUIRE(write(socket, &byte, 1) == 1 && read(socket, &byte, 1) == 1);
}

void touch_beside_outsider(void)
{
	touch_pages(fresh_pages(NR_PAGES), NR_PAGES);
	make_it_touch(outsider_socket);
}

pid_t run_child(char *pages)
{
	pid_t pid = fork_child();

	if (!pid) {
		touch_pages(pages, NR_PAGES);
		make_it_touch(outsider_socket);
		_exit(CHILD_STATUS);
	}
	REQUIRE(waitpid(pid, NULL, 0) == pid);
	return pid;
}

pid_t park_child(void)
{
	int socket;
	pid_t pid = start_toucher(NR_PAGES, &socket);

	make_it_touch(socket);
	make_it_touch(outsider_socket);
	close(socket);
	return pid;
}

void end_child(pid_t pid)
{
	REQUIRE(!kill(pid, SIGKILL) && waitpid(pid, NULL, 0) == pid);
}

static void run_current_test(void)
{
	pid_t outsider = start_toucher(3 * NR_PAGES, &outsider_socket);

	/* Takes the faults of the code and of copy-on-write now, which makes counts exact. */
	REQUIRE(!mlockall(MCL_CURRENT));
	current_test();
	check_and_free_fences();
	end_child(outsider);
	close(outsider_socket);
}

void run_fenced(void (*test)(void), const char *name)
{
	char title[160];

	current_test = test;
	for (int canaries = 1; canaries >= 0; canaries--) {
		use_canaries = canaries;
		snprintf(title, sizeof(title), "%s, with %s", name,
			 canaries ? "canaries" : "guard pages");
		tap_run(run_current_test, title);
	}
}
