// SPDX-License-Identifier: GPL-2.0
/* Count the page faults of this program's own threads: eight that each touch 1,000 pages. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <libkinperf.h>

static void *touch_pages(void *unused)
{
	size_t page = getpagesize(), length = 1000 * page;
	char *memory = mmap(NULL, length, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map memory");
	madvise(memory, length, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < length; offset += page)
		memory[offset] = 1;
	return NULL;
}

int main(void)
{
	struct kinperf_error error;
	struct kinperf_family *family = kinperf_open("page-faults,task-clock", NULL, &error);
	struct kinperf_total totals[2];
	pthread_t threads[8];

	if (!family || kinperf_join(family, &error))
		errx(1, "%s", error.message);
	for (int i = 0; i < 8; i++)
		if (pthread_create(&threads[i], NULL, touch_pages, NULL))
			errx(1, "cannot start a thread");
	for (int i = 0; i < 8; i++)
		pthread_join(threads[i], NULL);
	if (kinperf_read(family, totals, NULL))
		err(1, "cannot read the totals");
	printf("%llu page faults in %.1f ms\n", totals[0].value, totals[1].value / 1e6);
	kinperf_close(family);
}
