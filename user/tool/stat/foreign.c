// SPDX-License-Identifier: GPL-2.0
/* The flags of perf stat that kinperf stat lacks, each with the nearest thing that it has. */
#include "config.h"

static const char by_cpu[] = "-A splits the counts by CPU";
static const char by_events[] = "name the events with -e, or add cache events with -d";
static const char no_bpf[] = "counters are always shared, so leave it out";

const struct foreign_option stat_foreign_options[] = {
	{ 'C', "cpu", by_cpu },
	{ 0, "per-core", by_cpu },
	{ 0, "per-die", by_cpu },
	{ 0, "per-socket", by_cpu },
	{ 0, "per-node", by_cpu },
	{ 0, "per-cache", by_cpu },
	{ 0, "per-cluster", by_cpu },
	{ 0, "percore-show-thread", by_cpu },
	{ 0, "cputype", by_cpu },
	{ 0, "no-merge", by_cpu },
	{ 0, "hybrid-merge", by_cpu },
	{ 'M', "metrics", by_events },
	{ 'T', "transaction", by_events },
	{ 0, "topdown", by_events },
	{ 0, "td-level", by_events },
	{ 0, "smi-cost", by_events },
	{ 0, "iostat", by_events },
	{ 0, "metric-no-group", by_events },
	{ 0, "metric-no-merge", by_events },
	{ 0, "metric-only", "-x and -j give each derived figure beside its count" },
	{ 0, "pfm-events", "-e takes libpfm4's names" },
	{ 0, "filter", "-e counts a tracepoint whole, and --per-comm splits it by program" },
	{ 0, "for-each-cgroup", "run kinperf stat -G once for each" },
	{ 'g', "group", "put the events in braces, as in -e '{instructions,cycles}'" },
	{ 0, "bpf-counters", no_bpf },
	{ 0, "bpf-attr-map", no_bpf },
	{ 'b', "bpf-prog", "count the tasks that run the program, with -p" },
	{ 'S', "sync", "use --pre sync" },
	{ 'v', "verbose", "'kinperf doctor' explains what does not work" },
	{ 0, "table", "-j --summary gives each run's values" },
	{ 0, "no-csv-summary", "only -j has a summary, so leave it out" },
	{ 0, "interval-clear", "'kinperf top' redraws the screen" },
	{},
};
