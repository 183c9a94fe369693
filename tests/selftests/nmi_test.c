// SPDX-License-Identifier: GPL-2.0
/* Samples from real NMIs, in one ring with clock and fault samples and lifecycle records. */
#include "helpers/test.h"
#include "helpers/nmi.h"
#include "helpers/sample.h"

#define PARTS (KINPERF_SAMPLE_TOTALS | KINPERF_SAMPLE_KERNEL_CHAIN | KINPERF_SAMPLE_USER_CHAIN)
#define RENAMES_A_ROUND 100

enum {
	NMIS,
	FAULTS,
	CLOCK,
	NR_EVENTS
};

SUITE(nmi);

struct progress {
	long rounds;
	bool stop;
};

struct findings {
	__u64 samples[NR_EVENTS], latest_totals[NR_EVENTS];
	__u64 renames, forks, exits;
	__u64 totals_gone_back, strangers, inside_kinperf;
	__u64 module_start, module_size;
};

static void *touch_a_few(void *unused)
{
	touch_pages(30);
	return NULL;
}

/* Spends much of its time writing records, so that NMIs find it doing so. */
static void start_writer(struct child *child, struct progress *progress)
{
	if (child_fork(child)) {
		must(!move_to_cpu(online_cpu(1)));
		child_pause();
		while (!load(progress->stop)) {
			rename_times(RENAMES_A_ROUND);
			thread_join(thread_start(touch_a_few, NULL));
			increment(progress->rounds);
		}
		_exit(0);
	}
	child_step(child);
}

static void locate_kinperf(struct findings *found)
{
	FILE *modules = fopen("/proc/modules", "r");
	char line[512];

	must(modules);
	while (fgets(line, sizeof(line), modules))
		if (sscanf(line, "kinperf %llu %*s %*s %*s %llx", &found->module_size,
			   &found->module_start) == 2)
			break;
	fclose(modules);
	must(found->module_start);
}

static void examine_sample(struct findings *found, const struct record *record)
{
	struct sample_parts parts = parse_sample(record, PARTS, 0);
	__u64 ip = record_as(kinperf_sample, record)->ip;

	must(record->id - 1 < NR_EVENTS && parts.nr_totals == NR_EVENTS);
	found->samples[record->id - 1]++;
	found->inside_kinperf += record->id - 1 == NMIS &&
				 ip - found->module_start < found->module_size;
	for (int i = 0; i < NR_EVENTS; i++) {
		found->totals_gone_back += parts.totals[i] < found->latest_totals[i];
		found->latest_totals[i] = parts.totals[i];
	}
}

static void examine(struct findings *found, struct rings *rings, pid_t member)
{
	rings_drain(rings);
	for_each_record(record, rings) {
		if (record->type == PERF_RECORD_SAMPLE)
			examine_sample(found, record);
		found->strangers += record->type != PERF_RECORD_LOST &&
				    record->pid != (__u32)member;
	}
	found->renames += rings_count(rings, PERF_RECORD_COMM);
	found->forks += rings_count(rings, PERF_RECORD_FORK);
	found->exits += rings_count(rings, PERF_RECORD_EXIT);
	rings_forget(rings);
}

CASE(nmi, samples_share_a_ring_with_every_other_writer)
{
	const __u64 wanted = scaled(300, 20000), wanted_inside = scaled(3, 200);
	struct progress *progress = shared_memory(sizeof(*progress));
	__u64 deadline = now() + scaled(1, 10) * PATIENCE, watched, generated;
	struct findings found = {};
	struct family family;
	struct totals totals;
	struct rings rings;
	struct child child;
	int native;

	NEED(nmi_pmu_load(), NMI_NEEDS);
	locate_kinperf(&found);
	start_writer(&child, progress);
	stop_throttling();
	family = FAMILY(EVENTS(nmi_samples(), SAMPLED_FAULTS(1),
			       SOFTWARE(CPU_CLOCK, .sample_period = MS)),
			.records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM,
			.sample_parts = PARTS, .ring_size = 8 * LARGE_RING);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	native = native_open(USER_FAULTS, child.pid);
	watched = nmis_watched();
	nmi_watch(child.pid);

	child_release(&child);
	while ((found.samples[NMIS] < wanted || found.inside_kinperf < wanted_inside) &&
	       now() < deadline) {
		sleep_ms(20);
		examine(&found, &rings, child.pid);
	}
	store(progress->stop, true);
	reap(child.pid);
	examine(&found, &rings, child.pid);
	watched = nmis_watched() - watched;
	totals = family_read(&family);

	generated = progress->rounds * (RENAMES_A_ROUND + 2) + 1 + native_read(native).value;
	EXPECT_COUNT("lost", rings_lost(&rings), 0);
	EXPECT_COUNT("renames, births, exits and fault samples",
		     found.renames + found.forks + found.exits + found.samples[FAULTS], generated);
	/* The PMU also counts NMIs in a switch, and in a thread that is past its exit record. */
	EXPECT_BETWEEN("NMI samples", found.samples[NMIS], watched * 8 / 10, watched);
	EXPECT_NEAR("NMIs counted", totals.event[NMIS].value, found.samples[NMIS], watched / 10);
	EXPECT_BETWEEN("NMIs inside kinperf", found.inside_kinperf, wanted_inside, watched);
	EXPECT_BETWEEN("clock samples", found.samples[CLOCK], 1, totals.event[CLOCK].value / MS);
	EXPECT_COUNT("totals that went back", found.totals_gone_back, 0);
	EXPECT_COUNT("records of outsiders", found.strangers, 0);
	for (int i = 0; i < NR_EVENTS; i++)
		EXPECT_BETWEEN("the last sample's total", found.latest_totals[i], 1,
			       totals.event[i].value);
	family_close(&family);
	nmi_pmu_unload();
}

/* User-mode NMIs cannot fall in a switch, so the count and the samples must agree exactly. */
CASE(nmi, delivered_plus_lost_is_exact_in_a_small_ring)
{
	struct progress *progress = shared_memory(sizeof(*progress));
	const __u64 wanted = scaled(50, 2000);
	struct kinperf_event event;
	struct family family;
	struct rings rings;
	struct child child;

	NEED(nmi_pmu_load(), NMI_NEEDS);
	event = nmi_samples();
	event.flags = KINPERF_EVENT_EXCLUDE_KERNEL;
	if (child_fork(&child)) {
		must(!move_to_cpu(online_cpu(1)));
		for (; !load(progress->stop); increment(progress->rounds)) {
			rename_times(RENAMES_A_ROUND);
			run_loop(200000);
		}
		_exit(0);
	}
	stop_throttling();
	family = FAMILY(EVENTS(event), .records = KINPERF_RECORDS_COMM, .ring_size = SMALL_RING);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);

	child_release(&child);
	while (family_count(&family, 0) < wanted) {
		__u64 lost = rings_lost(&rings);

		ASSERT_TRUE(eventually(rings_lost(&rings) > lost));
		rings_drain(&rings);
		rings_forget(&rings);
	}
	store(progress->stop, true);
	reap(child.pid);

	rings_drain(&rings);
	printf("# %llu NMIs, %llu records lost\n", family_count(&family, 0), rings_lost(&rings));
	EXPECT_COUNT("delivered + lost", rings.delivered + rings_lost(&rings),
		     family_count(&family, 0) + progress->rounds * RENAMES_A_ROUND);
	family_close(&family);
	nmi_pmu_unload();
}

TEST_HARNESS_MAIN
