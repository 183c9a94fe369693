# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# The guest's steps for an upgrade from release 0.1.0, with a family open throughout.

loaded_version() {
	cat /sys/module/kinperf/version
}

the_first_release_installs_and_is_set_up() {
	dpkg -i first-release/*.deb
	[[ $(loaded_version) == 0.1.0 ]]
	usermod -aG kinperf member
	echo 'ARGS="--watch init=pid:1"' >>/etc/default/kinperf-export
	cp first-release/count_threads.c /run/member
	# shellcheck disable=SC2016
	as_user member sh -c 'cc count_threads.c $(pkg-config --cflags --libs kinperf)'
}

# The example makes a little over 8,000 faults, once before the upgrade and once after it.
a_family_is_opened() {
	as_user member mkfifo begun go over
	as_user member sh -c 'kinperf stat -x, -o counts -e page-faults -- \
		sh -c "./a.out; : >begun; : <go; ./a.out"; echo $? >over' >/run/member/said 2>&1 &
	as_user member cat begun
}

the_packages_upgrade() {
	the_packages_install
	[[ $(loaded_version) == 0.1.0 ]]
	[[ $(dkms status) == "kinperf/$version, $running, x86_64: installed" ]]
	grep init=pid /etc/default/kinperf-export
	fails rmmod kinperf
}

the_new_tool_counts_with_the_old_module() {
	as_user member kinperf stat -x, -o new-counts -e page-faults ./a.out
	grep -E '^8[0-9]{3},,page-faults:u,' /run/member/new-counts
}

what_the_old_module_lacks_comes_with_advice() {
	as_user member kinperf doctor >advice
	grep "release 0.1.0 is loaded, but the tool is $version.*rmmod" advice
	as_user member kinperf stat --resources true 2>advice
	grep "too old to count waits.*load this release's module" advice
	grep '<not supported> *peak memory' advice
	as_user member kinperf run true 2>advice
	grep "too old to serve.*load this release's module" advice
}

the_open_family_has_lost_nothing() {
	as_user member sh -c ': >go'
	[[ $(as_user member cat over) == 0 ]]
	grep -E '^16[0-9]{3},,page-faults:u,[0-9]+,100' /run/member/counts
}

the_new_module_takes_over_after_a_reload() {
	local faults

	rmmod kinperf
	modprobe kinperf
	udevadm settle
	the_device_belongs_to_the_group
	as_user member kinperf stat --resources true 2>counted
	grep -E '[0-9] .iB +peak memory' counted
	faults=$(as_user member ./a.out)
	((${faults%% *} >= 8000 && ${faults%% *} < 8400))
}

upgrade_steps=(the_first_release_installs_and_is_set_up a_family_is_opened the_packages_upgrade
	the_new_tool_counts_with_the_old_module what_the_old_module_lacks_comes_with_advice
	the_open_family_has_lost_nothing the_new_module_takes_over_after_a_reload)
