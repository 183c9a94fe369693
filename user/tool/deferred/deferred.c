// SPDX-License-Identifier: GPL-2.0
#include "deferred.h"

#include <dlfcn.h>
#include <stddef.h>

#include "util/message.h"

void *deferred_function(void *_Atomic *known, const char *library, const char *name)
{
	if (!*known) {
		void *handle = dlopen(library, RTLD_LAZY);
		void *function = handle ? dlsym(handle, name) : NULL;

		if (!function)
			die("cannot load %s; install the package that has %s", dlerror(), library);
		*known = function;
	}
	return *known;
}
