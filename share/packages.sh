#!/bin/sh
# usage: packages.sh GROUP...
# Installs the Debian or Ubuntu packages that these groups need. Elsewhere it lists them.
set -eu

packages_for() {
	case $1 in
	build) echo gcc libc6-dev make pkg-config libbsd-dev libconfuse-dev libyaml-dev \
		libxxhash-dev libjansson-dev libunistring-dev libexpat1-dev libhwloc-dev libpmix-dev ;;
	test) echo bats spin jq procps bsdutils util-linux iproute2 strace libxml2-utils zsh \
		passwd keyutils libnss-extrausers python3-distributed openmpi-bin libopenmpi-dev mpich libmpich-dev ;;
	lint) echo clang-format clang-tidy shellcheck mandoc libmpich-dev ;;
	network) echo moosefs-master moosefs-chunkserver moosefs-client fuse3 ;;
	bench) echo strace xz-utils task-spooler iproute2 openmpi-bin libopenmpi-dev mpich libmpich-dev ;;
	fuzz) echo clang libclang-rt-dev ;;
	clients) echo bats util-linux iproute2 snakemake ;;
	cylc) echo cylc-flow rsync ;;
	deb) echo build-essential debhelper ;;
	packages) echo bats iproute2 lintian git clang ;;
	*) echo "packages.sh: no such group: $1" >&2 && exit 2 ;;
	esac
}

wanted=
for group; do
	wanted="$wanted $(packages_for "$group")"
done
if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
	echo "This needs your system's equivalents of these Debian packages:$wanted"
	exit 0
fi

missing=
installed=$(dpkg-query -W -f '<${db:Status-Status} ${Package}>')
for package in $wanted; do
	case $installed in
	*"<installed $package>"*) ;;
	*) missing="$missing $package" ;;
	esac
done
[ -n "$missing" ] || exit 0

echo "Installing missing packages:$missing"
set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300
[ "$(id -u)" = 0 ] || set -- sudo "$@"
"$@" update
# shellcheck disable=SC2086 # one word for each package
"$@" install --no-install-recommends $missing >/dev/null
