# SPDX-License-Identifier: GPL-2.0
"""What each of kinperf's rows cost in release 0.1.0, in guests. No row may become dearer.

An error here is the published one. Most come from two rounds and some from one, so they can be
far too small by chance. Each kind of row therefore has a least error, which is how far its
figures differ where they measure the same thing twice.
"""

from typing import Callable

from results import Figure

Kind = Callable[..., Figure]


def least_error(absolute: float = 0, share: float = 0) -> Kind:
    return lambda value, error=0: Figure(value, max(error, absolute, share * abs(value)))


exact = least_error()
# A timer tick falls inside some rounds and outside others, which matters more in a short one.
switch = least_error(absolute=6)
brief_switch = least_error(absolute=8)
fault = least_error(absolute=2)
# The same read took 1,441 and 1,484 instructions.
repeated = least_error(share=0.015)
# A single run of a tool, or a process's peak memory.
whole_run = least_error(share=0.03)
# In percent of the bare run. "Bare again" is off by 0.15, and for sched messaging by 1.12.
slowdown = least_error(absolute=0.15)


def further_family(cpus: int) -> Kind:
    """In some rounds a page for each CPU comes or goes, which is 256 bytes a CPU for each of 16."""
    return least_error(absolute=100 * cpus)


# By section, then by row and peer. The mapped read has a ceiling of its own instead.
RELEASED: dict[str, dict[tuple[str, str], Figure]] = {
    "counting": {
        ("thread", "kinperf"): repeated(370, 34),
        ("process", "kinperf"): repeated(711, 185),
        ("switch-inside", "kinperf"): switch(59, 8),
        ("switch-across", "kinperf"): switch(157, 5),
        ("switch-outside", "kinperf"): switch(42, 1),
        ("fault-member", "kinperf"): fault(29, 3),
        ("fault-outsider", "kinperf"): fault(24, 2),
        ("read-1", "kinperf"): repeated(1_441),
        ("read-10000", "kinperf"): repeated(1_484),
        ("memory-member", "kinperf"): repeated(75, 11),
        ("memory-first", "kinperf"): repeated(264_212, 836),
        # This is the release's true cost. Its published figure, 3,310, is wrong: that is less
        # than the page that each family maps.
        ("memory-further", "kinperf-16"): repeated(5_393, 100),
    },
    "recording": {
        ("record-thread", "kinperf"): repeated(2_508, 705),
        ("record-sample", "kinperf"): repeated(1_873, 5),
        ("record-fds", "kinperf"): exact(1),
        ("record-memory-short", "kinperf"): whole_run(15_696),
        ("record-memory-long", "kinperf"): whole_run(15_696),
    },
    "adopting": {
        ("adopt-10000", "kinperf"): whole_run(26_077_300),
        ("adopt-fds", "kinperf"): exact(1),
        ("attach-1000", "kinperf"): repeated(756_060, 130_266),
        ("attach-10000", "kinperf"): repeated(6_990_100, 1_132_337),
        ("per-comm-10000", "kinperf"): whole_run(8_100),
        ("per-comm-100000", "kinperf"): whole_run(8_104),
    },
    "families": {
        ("families-switch-inside", "kinperf"): brief_switch(66, 11),
        ("families-switch-inside", "kinperf-4"): brief_switch(76, 1),
        ("families-switch-inside", "kinperf-16"): brief_switch(72, 9),
        ("families-switch-inside", "kinperf-own-counts"): brief_switch(303, 4),
        ("families-switch-across", "kinperf"): brief_switch(149, 7),
        ("families-switch-across", "kinperf-4"): brief_switch(230, 5),
        ("families-switch-across", "kinperf-16"): brief_switch(569, 15),
        ("families-switch-across", "kinperf-own-counts"): brief_switch(188, 5),
        ("families-switch-outside", "kinperf"): brief_switch(47, 13),
        ("families-switch-outside", "kinperf-4"): brief_switch(34, 4),
        ("families-switch-outside", "kinperf-16"): brief_switch(45, 6),
        ("families-switch-outside", "kinperf-own-counts"): brief_switch(38, 4),
        ("families-switch-outside-10000", "kinperf"): brief_switch(41, 1),
    },
    "hardware": {
        ("hardware-thread", "kinperf"): repeated(1_494, 101),
        ("hardware-switch-inside", "kinperf"): brief_switch(81, 6),
        ("hardware-switch-across", "kinperf"): brief_switch(484, 9),
        ("hardware-switch-outside", "kinperf"): brief_switch(53, 5),
    },
    "export": {
        ("scrape-10", "kinperf"): repeated(208_793, 862),
        ("scrape-10000", "kinperf"): repeated(209_294, 187),
    },
    # About 7 KiB a CPU comes and goes between rounds here. The rows for a member and for the first
    # family have their share of half of that as their error, where the published one is less.
    "scaling": {
        ("thread@2", "kinperf"): repeated(1_120, 96),
        ("thread@8", "kinperf"): repeated(1_110, 122),
        ("thread@64", "kinperf"): repeated(713, 280),
        ("switch-inside@2", "kinperf"): switch(72, 2),
        ("switch-inside@8", "kinperf"): switch(75, 8),
        ("switch-inside@64", "kinperf"): switch(80, 36),
        ("switch-across@2", "kinperf"): switch(287, 5),
        ("switch-across@8", "kinperf"): switch(286, 4),
        ("switch-across@64", "kinperf"): switch(303, 24),
        ("switch-outside@2", "kinperf"): switch(55, 3),
        ("switch-outside@8", "kinperf"): switch(60, 3),
        ("switch-outside@64", "kinperf"): switch(93, 9),
        ("read@2", "kinperf"): repeated(1_706),
        ("read@8", "kinperf"): repeated(1_880),
        ("read@64", "kinperf"): repeated(3_505),
        ("memory-member@2", "kinperf"): repeated(66, 2),
        ("memory-member@8", "kinperf"): repeated(67, 3),
        ("memory-member@64", "kinperf"): repeated(111, 23),
        ("memory-first@2", "kinperf"): repeated(275_168, 7_168),
        ("memory-first@8", "kinperf"): repeated(325_172, 28_672),
        ("memory-first@64", "kinperf"): repeated(856_248, 237_568),
        ("memory-further@2", "kinperf-16"): further_family(2)(4_432, 983),
        ("memory-further@8", "kinperf-16"): further_family(8)(4_366, 1_001),
        ("memory-further@64", "kinperf-16"): further_family(64)(13_720, 76),
    },
    "programs": {
        ("build", "kinperf stat"): slowdown(0.07),
        ("build", "kinperf record"): slowdown(0.85),
        ("messaging", "kinperf stat"): slowdown(-0.99, 1.12),
        ("messaging", "kinperf record"): slowdown(-0.28, 1.12),
        ("server", "kinperf stat"): slowdown(0.45, 0.16),
        ("server", "kinperf record"): slowdown(3.39, 0.16),
        ("script", "kinperf stat"): slowdown(0.17),
        ("script", "kinperf record"): slowdown(2.17),
    },
}
