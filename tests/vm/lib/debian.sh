# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Unpacks Debian packages of any suite and architecture, with an apt state of
# its own: it needs no root and installs nothing.

# The archive that this machine uses for a label: Debian or Debian-Security.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sort -u | grep -m1 . ||
		die "apt knows no $1 archive; enable it and run 'apt-get update'"
}

# use_archive SUITE DEBIAN_ARCH: later apt calls see that archive, and nothing installed.
use_archive() {
	local suite=$1 state=$scratch/apt-$1-$2 main security
	local deb='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	unset APT_CONFIG
	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	mkdir -p "$state"/{lists/partial,archives/partial,empty}
	touch "$state/status"
	{
		echo "$deb $main $suite main"
		echo "$deb $security $suite-security main"
		[[ $suite != trixie ]] || echo "$deb $main $suite-backports main"
	} >"$state/sources.list"
	cat >"$state/apt.conf" <<-EOF
		APT::Architecture "$2";
		APT::Architectures { "$2"; "amd64"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::Cache "$state";
		Dir::State "$state";
		Dir::State::status "$state/status";
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/empty";
	EOF
	archives=$state/archives
	export APT_CONFIG=$state/apt.conf
	apt_cached apt-get update --error-on=any
}

# Container images switch apt's index cache off, which makes every call take seconds.
apt_cached() {
	"$1" -o Dir::Cache::pkgcache=pkgcache.bin -o Dir::Cache::srcpkgcache=srcpkgcache.bin "${@:2}"
}

# dependencies PACKAGE REGEX: the direct dependencies whose names match.
dependencies() {
	apt_cached apt-cache depends --important "$1" | awk '{ print $2 }' | grep -E "$2" | sort -u
}

unpack_archives() {
	find "$archives" -name '*.deb' -print0 | xargs -0 -P"$(nproc)" -I{} dpkg-deb -x {} "$1"
	rm "$archives"/*.deb
}

# unpack_packages DIR PACKAGE...
unpack_packages() {
	(cd "$archives" && apt_cached apt-get download "${@:2}")
	unpack_archives "$1"
}

# unpack_with_dependencies DIR PACKAGE...
unpack_with_dependencies() {
	apt_cached apt-get install --yes --download-only "${@:2}"
	unpack_archives "$1"
}

# Leaves one copy of each top directory, under usr/, as on an installed system.
merge_usr() {
	local dir

	for dir in bin sbin lib; do
		mkdir -p "$1/usr/$dir" "$1/$dir"
		cp -al --remove-destination "$1/$dir/." "$1/usr/$dir"
		rm -r "${1:?}/$dir"
		ln -s "usr/$dir" "$1/$dir"
	done
}

# unpack_build_root DIR: a /usr in which the module, the library and the tool can be built.
unpack_build_root() {
	unpack_with_dependencies "$1" gcc make pkgconf libc6-dev kmod \
		libpfm4-dev libjson-c-dev libncurses-dev libmicrohttpd-dev libelf-dev libzstd-dev \
		bash dash coreutils diffutils findutils grep sed mawk perl-base
	ln -s mawk "$1/usr/bin/awk"
	ln -s gcc "$1/usr/bin/cc"
}
