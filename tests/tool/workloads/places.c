// SPDX-License-Identifier: GPL-2.0
/*
 * places PAGES [wait]: make PAGES faults in each of the in_* functions.
 * With "wait", a thread and a child are there and all is mapped before it prints "ready". The
 * faults follow a line on stdin, then "done"; it exits at the end of stdin.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "lib/place.h"
#include "pages.h"

#define PLACE __attribute__((flatten, noinline))

static size_t pages;
static int gate[2];

PLACE void in_program(void)
{
	touch_pages(pages);
}

PLACE void in_thread(void)
{
	touch_pages(pages);
}

PLACE void in_child(void)
{
	touch_pages(pages);
}

static void pass_gate(void)
{
	char token;

	if (read(gate[0], &token, 1) != 1)
		_exit(1);
}

static void *thread_main(void *unused)
{
	pass_gate();
	in_thread();
	return NULL;
}

static void say_and_wait(const char *word, int until)
{
	int got;

	puts(word);
	fflush(stdout);
	do
		got = getchar();
	while (got != until && got != EOF);
}

int main(int argc, char **argv)
{
	void *library = dlopen("libopened.so", RTLD_NOW);
	void (*in_opened_library)(size_t) = library ? dlsym(library, "in_opened_library") : NULL;
	pthread_t thread;

	if (argc < 2 || !in_opened_library || pipe(gate))
		errx(2, "usage: places PAGES [wait], with libopened.so beside it");
	pages = strtoul(argv[1], NULL, 10);
	if (fork() == 0) {
		pass_gate();
		in_child();
		_exit(0);
	}
	if (pthread_create(&thread, NULL, thread_main, NULL))
		errx(1, "pthread_create");
	if (argc > 2)
		say_and_wait("ready", '\n');

	if (write(gate[1], "go", 2) != 2)
		err(1, "write");
	in_program();
	in_linked_library(pages);
	in_opened_library(pages);
	pthread_join(thread, NULL);
	wait(NULL);
	if (argc > 2)
		say_and_wait("done", EOF);
	return 0;
}
