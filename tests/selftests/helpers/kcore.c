// SPDX-License-Identifier: GPL-2.0
#include "kcore.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A line of /proc/kallsyms is 16 digits, a space, a letter, a space and the name. */
#define NAME_COLUMN 19

static int kcore = -1;

bool kernel_addresses(const char *const *symbols, __u64 *addresses, int count)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024];
	int found = 0;

	if (!file)
		return false;
	if (kcore < 0)
		kcore = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	while (found < count && fgets(line, sizeof(line), file)) {
		*strchrnul(line, '\n') = '\0';
		for (int i = 0; i < count; i++) {
			if (strcmp(line + NAME_COLUMN, symbols[i]) != 0)
				continue;
			addresses[i] = strtoull(line, NULL, 16);
			found += !!addresses[i];
		}
	}
	fclose(file);
	return kcore >= 0 && found == count;
}

int kernel_int_at(__u64 address)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	int value, index = 0;

	must(pread(kcore, &header, sizeof(header), 0) == sizeof(header));
	do {
		must(index < header.e_phnum);
		must(pread(kcore, &segment, sizeof(segment),
			   header.e_phoff + index++ * sizeof(segment)) == sizeof(segment));
	} while (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_memsz);
	must(pread(kcore, &value, sizeof(value), segment.p_offset + address - segment.p_vaddr) ==
	     sizeof(value));
	return value;
}
