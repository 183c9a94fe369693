// SPDX-License-Identifier: GPL-2.0
/* crowd THREADS: once they are all alive, each thread makes one fault in in_crowd(). */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define STACK_SIZE (128 * 1024)

static pthread_barrier_t all_alive;

void *in_crowd(void *page)
{
	pthread_barrier_wait(&all_alive);
	*(volatile char *)page = 1;
	return NULL;
}

int main(int argc, char **argv)
{
	const size_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	const size_t size = count * getpagesize();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t *threads = calloc(count + 1, sizeof(*threads));
	pthread_attr_t attributes;

	if (pages == MAP_FAILED || !threads)
		errx(2, "usage: crowd THREADS");
	madvise(pages, size, MADV_NOHUGEPAGE);
	pthread_barrier_init(&all_alive, NULL, count);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (size_t i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attributes, in_crowd, pages + i * getpagesize()))
			errx(1, "pthread_create");
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
