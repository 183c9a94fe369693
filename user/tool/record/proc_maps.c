// SPDX-License-Identifier: GPL-2.0
#include "proc_maps.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

const char *proc_maps_parse(char *line, struct perf_map *map)
{
	char access[5];
	int path_offset;
	uint64_t end;
	char *path;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &map->start, &end, access, &map->offset, &map->major, &map->minor, &map->inode,
		   &path_offset) != 7)
		return NULL;
	map->length = end - map->start;
	map->inode_generation = 0;
	map->protection = (strchr(access, 'r') ? PROT_READ : 0) |
			  (strchr(access, 'w') ? PROT_WRITE : 0) |
			  (strchr(access, 'x') ? PROT_EXEC : 0);
	map->flags = strchr(access, 's') ? MAP_SHARED : MAP_PRIVATE;
	path = line + path_offset;
	path[strcspn(path, "\n")] = '\0';
	return path;
}
