// SPDX-License-Identifier: GPL-2.0
/*
 * The module is compiled as one unit. Nearly all of a file's compile time goes to the kernel's
 * headers, so a DKMS build is several times faster this way, and the probes can inline across
 * files. Each file still compiles by itself, which is how it is linted.
 */
#include "adoption.c"
#include "attach.c"
#include "counter.c"
#include "event.c"
#include "family.c"
#include "file.c"
#include "fold.c"
#include "hotplug.c"
#include "lifecycle.c"
#include "limit.c"
#include "listing.c"
#include "main.c"
#include "mapping.c"
#include "member.c"
#include "membership.c"
#include "pool.c"
#include "probe.c"
#include "record.c"
#include "refresh.c"
#include "rights.c"
#include "ring.c"
#include "sample.c"
#include "slot.c"
#include "status.c"
#include "table.c"
#include "unwind.c"
#include "user.c"
#include "vma.c"
