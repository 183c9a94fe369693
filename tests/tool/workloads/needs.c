// SPDX-License-Identifier: GPL-2.0
/*
 * Takes memory, time and bytes as its arguments say, and gives its own account of them.
 *
 *	hold MIB	touch that much memory, and keep it
 *	release		give the last of that back
 *	nap MS		sleep
 *	spin MS		use that much CPU time
 *	write N		write N bytes to /dev/null
 *	idle N		start N threads that only stay
 *	thread NAME	go on in a thread of that name, which is waited for
 *	title TEXT	write TEXT over the arguments, as a server's worker does, wait and exit
 *	report LABEL	print a JSON line of the kernel's figures and its own clock's
 *	wait		print "ready", and read a line
 *	fork		go on in a child, which is waited for
 *	exec		go on in a new run of this program
 *	become PATH	go on in that copy of this program
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **arguments;
static int nr_arguments;
static void *held;
static size_t held_size;
static double started, napped;

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void hold(size_t size)
{
	held = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0);
	held_size = size;
	if (held == MAP_FAILED)
		err(1, "mmap");
}

static void nap(long milliseconds)
{
	const double before = now_ms();

	usleep(milliseconds * 1000);
	napped += now_ms() - before;
}

static void spin(long milliseconds)
{
	const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		continue;
}

static void write_away(size_t size)
{
	const int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	char *bytes = calloc(1, size);

	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		err(1, "write");
	free(bytes);
	close(fd);
}

static void *stay(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void start_threads(long count)
{
	pthread_t thread;

	while (count--)
		if (pthread_create(&thread, NULL, stay, NULL))
			errx(1, "cannot start a thread");
}

static long figure(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	char line[256];
	long value = -1;

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, key, strlen(key)))
			value = strtol(line + strlen(key), NULL, 10);
	fclose(file);
	return value;
}

static void report(const char *label)
{
	printf("{\"label\": \"%s\", \"pid\": %d, \"peak\": %ld, \"napped\": %f, \"lived\": %f}\n",
	       label, getpid(), 1024 * figure("/proc/self/status", "VmHWM:"), napped,
	       now_ms() - started);
	fflush(stdout);
}

static void wait_for_line(void)
{
	char byte;

	puts("ready");
	fflush(stdout);
	while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
		continue;
}

static void set_title(char **argv, int argc, const char *text)
{
	const size_t room = argv[argc - 1] + strlen(argv[argc - 1]) - argv[0];
	char *copy = strdup(text);

	strncpy(argv[0], copy, room);
	free(copy);
}

static void go_on_in_child(void)
{
	const pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child)
		exit(waitpid(child, NULL, 0) != child);
	started = now_ms();
}

static void *do_steps(void *first);

static void *do_steps_named(void *words)
{
	pthread_setname_np(pthread_self(), *(char **)words);
	return do_steps((char **)words + 1);
}

static void go_on_in_thread(char **words)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, do_steps_named, words))
		errx(1, "cannot start a thread");
	pthread_join(thread, NULL);
}

static void *do_steps(void *first)
{
	for (char **word = first; *word; word++) {
		const long number = word[1] ? strtol(word[1], NULL, 10) : 0;

		if (!strcmp(*word, "hold")) {
			hold((size_t)number << 20);
		} else if (!strcmp(*word, "release")) {
			munmap(held, held_size);
		} else if (!strcmp(*word, "nap")) {
			nap(number);
		} else if (!strcmp(*word, "spin")) {
			spin(number);
		} else if (!strcmp(*word, "write")) {
			write_away(number);
		} else if (!strcmp(*word, "idle")) {
			start_threads(number);
		} else if (!strcmp(*word, "report")) {
			report(word[1]);
		} else if (!strcmp(*word, "wait")) {
			wait_for_line();
		} else if (!strcmp(*word, "fork")) {
			go_on_in_child();
		} else if (!strcmp(*word, "thread") && word[1]) {
			go_on_in_thread(word + 1);
			break;
		} else if (!strcmp(*word, "title") && word[1]) {
			set_title(arguments, nr_arguments, word[1]);
			wait_for_line();
			break;
		} else if (!strcmp(*word, "exec")) {
			*word = arguments[0];
			execv(arguments[0], word);
			err(1, "%s", arguments[0]);
		} else if (!strcmp(*word, "become") && word[1]) {
			execv(word[1], word + 1);
			err(1, "%s", word[1]);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	arguments = argv;
	nr_arguments = argc;
	started = now_ms();
	do_steps(argv + 1);
	return 0;
}
