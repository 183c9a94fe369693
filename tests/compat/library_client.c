// SPDX-License-Identifier: GPL-2.0
/*
 * A program written against libkinperf 0.1.0, which makes each of that release's calls. It relies
 * only on what those headers promise, so it must pass with every later library and module.
 */
#include <fcntl.h>
#include <libkinperf.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

/* The faults come second, so that a wrong stride or offset cannot find them. */
#define EVENTS "task-clock,page-faults:u"

enum {
	CLOCK,
	FAULTS,
	NR_EVENTS
};

#define RING_SIZE (256 * 1024)
#define STACK_SIZE 64

static struct kinperf_family *or_exit(struct kinperf_family *family, struct kinperf_error *error)
{
	if (!family)
		errx(1, "%s", error->message);
	return family;
}

static struct kinperf_family *open_family(uint32_t flags)
{
	struct kinperf_options *options = SIZED(struct kinperf_options, .flags = flags);
	struct kinperf_error *error = FENCED(struct kinperf_error);

	return or_exit(kinperf_open(EVENTS, options, error), error);
}

static struct kinperf_family *joined(struct kinperf_family *family)
{
	struct kinperf_error *error = FENCED(struct kinperf_error);

	return or_exit(kinperf_join(family, error) ? NULL : family, error);
}

static struct kinperf_events *parse(const char *text)
{
	struct kinperf_events *events = kinperf_events_new();

	REQUIRE(events && kinperf_events_parse(events, text, FENCED(struct kinperf_error)) > 0);
	return events;
}

/* Frees @events. */
static struct kinperf_family *create(struct kinperf_events *events,
				     const struct kinperf_options *options)
{
	struct kinperf_error *error = FENCED(struct kinperf_error);
	struct kinperf_family *family = or_exit(kinperf_create(events, options, error), error);

	kinperf_events_free(events);
	return family;
}

static struct kinperf_total *new_totals(void)
{
	return fenced(NR_EVENTS * sizeof(struct kinperf_total));
}

static uint64_t read_faults(struct kinperf_family *family, struct kinperf_total *totals)
{
	REQUIRE(!kinperf_read(family, totals, NULL));
	return totals[FAULTS].value;
}

static uint64_t faults_of_touching(struct kinperf_family *family)
{
	struct kinperf_total *totals = new_totals();
	uint64_t before = read_faults(family, totals);

	touch_beside_outsider();
	return read_faults(family, totals) - before;
}

static struct kinperf_event *new_fault_event(void)
{
	return SIZED(struct kinperf_event, .type = PERF_TYPE_SOFTWARE,
		     .config = PERF_COUNT_SW_PAGE_FAULTS, .flags = KINPERF_EVENT_EXCLUDE_KERNEL);
}

static int is_page_faults(const char *name, const char *alias, void *context)
{
	(void)alias;
	(void)context;
	return !strcmp(name, "page-faults");
}

static void queries_describe_the_machine(void)
{
	struct kinperf_info *info = SIZED(struct kinperf_info);

	CHECK_EQ(kinperf_query(info, FENCED(struct kinperf_error)), 0);
	CHECK_EQ(info->size, sizeof(*info));
	CHECK_EQ(info->abi_version, KINPERF_ABI_VERSION);
	CHECK_EQ(info->nr_cpus, get_nprocs_conf());
	CHECK_HAS(info->version, kinperf_version());
	CHECK_EQ(kinperf_list_names(KINPERF_KIND_SOFTWARE, is_page_faults, NULL), 1);
	CHECK_HAS(kinperf_cause_text(KINPERF_CAUSE_HOTPLUG), "CPU");
}

static void an_event_of_the_caller_is_counted(void)
{
	struct kinperf_event *event = new_fault_event();
	struct kinperf_events *events = parse("cs,task-clock");
	struct kinperf_family *family;

	CHECK(!kinperf_event_is_clock(event) && !kinperf_event_ignores_filters(event));
	CHECK_EQ(kinperf_event_probe(event, FENCED(struct kinperf_error)), 0);
	CHECK_EQ(kinperf_events_add(events, event, "mine"), 0);
	kinperf_events_remove(events, 0);
	CHECK_EQ(kinperf_events_restrict_to_user(events), 0);
	family = joined(create(events, NULL));
	CHECK_EQ(kinperf_events_count(kinperf_family_events(family)), NR_EVENTS);
	CHECK_HAS(kinperf_events_name(kinperf_family_events(family), FAULTS), "mine");
	CHECK_EQ(faults_of_touching(family), NR_PAGES);
	kinperf_close(family);
}

/* The assignment copies the size too, which must then be true of the caller's struct. */
static void an_event_can_be_copied_out_of_a_list(void)
{
	struct kinperf_events *from = parse(EVENTS), *to = parse("task-clock");
	struct kinperf_event *copy = FENCED(struct kinperf_event);
	struct kinperf_family *family;

	*copy = *kinperf_events_at(from, FAULTS);
	kinperf_events_free(from);
	CHECK_EQ(copy->size, sizeof(*copy));
	CHECK_EQ(kinperf_event_probe(copy, NULL), 0);
	REQUIRE(!kinperf_events_add(to, copy, "copy"));
	family = joined(create(to, NULL));
	CHECK_EQ(faults_of_touching(family), NR_PAGES);
	kinperf_close(family);
}

static void an_event_in_a_list_can_be_overwritten(void)
{
	struct kinperf_events *events = parse("task-clock,cs");
	struct kinperf_family *family;

	*kinperf_events_at(events, FAULTS) = *new_fault_event();
	family = joined(create(events, NULL));
	CHECK_EQ(faults_of_touching(family), NR_PAGES);
	kinperf_close(family);
}

static void a_refusal_names_the_event(void)
{
	struct kinperf_error *error = FENCED(struct kinperf_error);
	struct kinperf_events *events = parse(EVENTS);

	kinperf_events_at(events, FAULTS)->config = 9999;
	CHECK(!kinperf_create(events, SIZED(struct kinperf_options), error));
	CHECK_EQ(error->code, ENOENT);
	CHECK_EQ(error->refusal.event, FAULTS);
	CHECK_HAS(error->message, "page-faults");
	kinperf_events_free(events);
}

static void every_read_counts_each_touched_page(void)
{
	struct kinperf_family *family = joined(open_family(KINPERF_CREATE_DISABLED));
	struct kinperf_total *totals = new_totals(), *mapped = new_totals(), *share = new_totals();
	uint64_t *time = FENCED(uint64_t), sum = 0;

	CHECK_EQ(faults_of_touching(family), 0);
	CHECK_EQ(kinperf_enable(family), 0);
	CHECK_EQ(faults_of_touching(family), NR_PAGES);
	CHECK_EQ(kinperf_reset(family), 0);
	touch_beside_outsider();
	CHECK_EQ(kinperf_disable(family), 0);
	CHECK_EQ(kinperf_ack(family), 0);

	CHECK_EQ(kinperf_read(family, totals, time), 0);
	CHECK_EQ(totals[FAULTS].value, NR_PAGES);
	CHECK(*time && totals[FAULTS].time_running == *time);
	CHECK_EQ(kinperf_read_mapped(family, mapped, time), 0);
	CHECK(!memcmp(mapped, totals, NR_EVENTS * sizeof(*totals)));
	for (unsigned int cpu = 0; cpu < kinperf_layout(family)->nr_cpus; cpu++) {
		CHECK_EQ(kinperf_read_cpu(family, cpu, share, time), 0);
		sum += share[FAULTS].value;
	}
	CHECK_EQ(sum, NR_PAGES);
	CHECK(fcntl(kinperf_fd(family), F_GETFD) == FD_CLOEXEC);
	kinperf_close(family);
}

static void a_budget_is_passed_by_touching(void)
{
	struct kinperf_family *family = joined(open_family(0));
	size_t *event = FENCED(size_t);

	CHECK_EQ(kinperf_set_budget(family, FAULTS, NR_PAGES - 1), 0);
	CHECK(!kinperf_over_budget(family, event));
	CHECK_EQ(faults_of_touching(family), NR_PAGES);
	CHECK_EQ(kinperf_wait_budget(family, 0, event), 1);
	CHECK_EQ(*event, FAULTS);
	kinperf_close(family);
}

static void the_status_counts_the_members(void)
{
	struct kinperf_status *status = SIZED(struct kinperf_status);
	struct kinperf_family *family = joined(open_family(0));

	run_child(fresh_pages(NR_PAGES));
	CHECK_EQ(kinperf_get_status(family, status), 0);
	CHECK_EQ(status->size, sizeof(*status));
	CHECK_EQ(status->flags, KINPERF_STATUS_ENABLED | KINPERF_STATUS_PRIVILEGED);
	CHECK_EQ(status->adopted, 1);
	CHECK_EQ(status->peak_members, 2);
	CHECK_EQ(status->born, 1);
	CHECK_EQ(kinperf_gap_causes(family, FAULTS, -1), 0);
	CHECK_EQ(kinperf_gap_causes(family, FAULTS, 0), 0);
	kinperf_close(family);
}

static int add_own_faults(const struct kinperf_member *member, void *sum)
{
	CHECK_HAS(member->name, "library_client");
	CHECK_EQ(member->nr_counts, NR_EVENTS);
	*(uint64_t *)sum += kinperf_member_counts(member)[FAULTS];
	return 0;
}

static void the_counts_of_the_members_add_up(void)
{
	struct kinperf_family *family = joined(open_family(KINPERF_CREATE_OWN_COUNTS));
	pid_t child = park_child();
	uint64_t sum = 0;

	CHECK_EQ(kinperf_disable(family), 0);
	CHECK_EQ(kinperf_list_members(family, add_own_faults, &sum), 0);
	CHECK(sum >= NR_PAGES);
	CHECK_EQ(sum, read_faults(family, new_totals()));
	end_child(child);
	kinperf_close(family);
}

static void other_processes_are_attached_and_killed(void)
{
	struct kinperf_attached *attached = FENCED(struct kinperf_attached);
	struct kinperf_error *error = FENCED(struct kinperf_error);
	struct kinperf_family *family = open_family(0);
	pid_t children[] = { park_child(), park_child(), 0 };
	char *const command[] = { "sleep", "1000", NULL };
	int pidfd = syscall(SYS_pidfd_open, children[1], 0);

	CHECK_EQ(kinperf_attach(family, children[0], KINPERF_SCOPE_PROCESS, attached, error), 0);
	CHECK_EQ(attached->joined, 1);
	CHECK_EQ(kinperf_attach_pidfd(family, pidfd, KINPERF_SCOPE_TREE, attached, error), 0);
	CHECK_EQ(attached->joined, 1);
	children[2] = kinperf_spawn(family, command, FENCED(bool), error);
	REQUIRE(children[2] > 0);
	CHECK_EQ(kinperf_wait(family, 0), 0);
	REQUIRE(kinperf_kill(family, SIGKILL, error) == 3);
	for (int i = 0; i < 3; i++)
		CHECK_EQ(waitpid(children[i], NULL, 0), children[i]);
	CHECK_EQ(kinperf_wait(family, 0), 1);
	close(pidfd);
	kinperf_close(family);
}

/* What the records say about one child. */
struct life {
	uint32_t pid;
	char *pages;
	int exits, samples, samples_in_pages;
	uint64_t own_faults;
};

static void note_sample(struct life *life, const struct kinperf_sample *sample,
			const struct kinperf_sample_parts *parts)
{
	if (sample->pid != life->pid)
		return;
	life->samples++;
	if (!is_in_pages(sample->address, life->pages))
		return;
	life->samples_in_pages++;
	CHECK_EQ(parts->size, sizeof(*parts));
	CHECK_EQ(parts->nr_totals, NR_EVENTS);
	CHECK(parts->chain_length >= 2 && parts->chain[1] == sample->ip);
	CHECK_EQ(parts->regs_abi, PERF_SAMPLE_REGS_ABI_64);
	CHECK_EQ(parts->stack_size, STACK_SIZE);
}

static void note_exit(struct life *life, const struct kinperf_member_record *record)
{
	CHECK_EQ(kinperf_record_trailer(&record->header)->pid, life->pid);
	CHECK_EQ(WEXITSTATUS(record->exit_status), CHILD_STATUS);
	add_own_faults(&record->member, &life->own_faults);
	life->exits++;
}

static void read_records(struct kinperf_family *family, struct life *life)
{
	struct kinperf_sample_parts *parts = SIZED(struct kinperf_sample_parts);
	const struct perf_event_header *record;
	uint64_t time = 1;

	while ((record = kinperf_next_record(family))) {
		CHECK(kinperf_record_time(record) >= time);
		time = kinperf_record_time(record);
		if (record->type == KINPERF_RECORD_MEMBER_EXIT)
			note_exit(life, (const void *)record);
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		REQUIRE(!kinperf_parse_sample(family, (const void *)record, parts));
		note_sample(life, (const void *)record, parts);
	}
}

static void records_tell_the_life_of_a_child(void)
{
	struct kinperf_options *options = SIZED(
		struct kinperf_options, .flags = KINPERF_CREATE_OWN_COUNTS,
		.records = KINPERF_RECORDS_MEMBER, .ring_size = RING_SIZE, .stack_size = STACK_SIZE,
		.sample_parts = KINPERF_SAMPLE_TOTALS | KINPERF_SAMPLE_USER_CHAIN |
				KINPERF_SAMPLE_USER_STACK);
	struct life life = { .pages = fresh_pages(NR_PAGES) };
	struct kinperf_events *events = parse(EVENTS);
	struct kinperf_family *family;

	kinperf_events_at(events, FAULTS)->sample_period = 1;
	family = joined(create(events, options));
	life.pid = run_child(life.pages);
	CHECK_EQ(kinperf_disable(family), 0);
	read_records(family, &life);
	CHECK_EQ(life.exits, 1);
	CHECK_EQ(life.samples_in_pages, NR_PAGES);
	CHECK_EQ(life.own_faults, life.samples);
	CHECK_EQ(kinperf_lost_records(family), 0);
	CHECK_EQ(kinperf_throttles(family), 0);
	kinperf_close(family);
}

int main(void)
{
	RUN_FENCED(queries_describe_the_machine);
	RUN_FENCED(an_event_of_the_caller_is_counted);
	RUN_FENCED(an_event_can_be_copied_out_of_a_list);
	RUN_FENCED(an_event_in_a_list_can_be_overwritten);
	RUN_FENCED(a_refusal_names_the_event);
	RUN_FENCED(every_read_counts_each_touched_page);
	RUN_FENCED(a_budget_is_passed_by_touching);
	RUN_FENCED(the_status_counts_the_members);
	RUN_FENCED(the_counts_of_the_members_add_up);
	RUN_FENCED(other_processes_are_attached_and_killed);
	RUN_FENCED(records_tell_the_life_of_a_child);
	return tap_done();
}
