# Each way of installing creel, inside namespaces where /usr and /var are overlays, so that
# the machine's own are left alone.
load ../helpers
load ../sandbox

setup() {
	need_sandbox
	common_setup
}

# bare: leaves the sandbox without creel, and with a /usr that may be written to.
bare() {
	local top
	rm /mnt/bin/* /etc/creel.conf
	for top in usr var; do
		mkdir -p /mnt/$top/changes /mnt/$top/work
		mount -t overlay -o lowerdir=/$top,upperdir=/mnt/$top/changes,workdir=/mnt/$top/work overlay /$top
	done
	PATH=/usr/local/bin:$PATH
	VERSION=$("$BUILD/bin/creel-stat" --version | cut -d' ' -f2)
}

# runs_jobs DIRECTORY: as root's daemons and an ordinary user's jobs, on a shared spool.
runs_jobs() {
	hash -r
	equal "$(command -v creel-submit)" "$1/creel-submit"
	if [ ! -e /mnt/spool ]; then
		use_spool /mnt/spool
		creel-init --shared
		creel-noded >>/mnt/log 2>&1 &
		as creel creel-sched --watch >>/mnt/log 2>&1 &
	fi
	rm -f ./*.out
	as user1 creel submit --wait -o native.out -- id -un
	HOME=/mnt/work as user2 qsub -W block=true -j oe -o pbs.out <<<'id -un'
	equal "$(cat native.out pbs.out | xargs)" "user1 user2"
}

no_creel_in() { equal "$(find "$@" -name '*creel*' -o -name qsub'*')" ""; }

from_packages() {
	bare
	dpkg -i "$BUILD/creel_$VERSION"_*.deb
	[ ! -e /usr/bin/qsub ]
	contains "$(ldd /usr/bin/creel-submit)" libconfuse.so
	dpkg -i "$BUILD/creel-pbs_$VERSION"_*.deb
	runs_jobs /usr/bin

	dpkg -i "$BUILD/creel_$VERSION"_*.deb
	runs_jobs /usr/bin
	dpkg --remove creel creel-pbs
	dpkg -i "$BUILD"/creel{,-pbs}_"$VERSION"_*.deb
	runs_jobs /usr/bin

	dpkg --purge creel creel-pbs
	no_creel_in /usr/bin /usr/share
	equal "$(dpkg-statoverride --list '*creel*' || true)" ""
}

# from_source [MAKE ARGUMENT...]: the sources are in /mnt/creel.
from_source() {
	make -s -C /mnt/creel -j"$(nproc)" WERROR=-Werror "$@" install
	runs_jobs /usr/local/bin
	make -s -C /mnt/creel "$@" install
	runs_jobs /usr/local/bin
	make -s -C /mnt/creel "$@" uninstall
	no_creel_in /usr/local/bin /usr/local/share
}

from_tarball() {
	bare
	mkdir /mnt/creel
	tar -xzf "$BUILD/creel-$VERSION.tar.gz" -C /mnt/creel --strip-components 1
	rm /usr/lib/*/pkgconfig/pmix.pc
	from_source CC=clang CFLAGS=-O1 LDFLAGS=-Wl,-rpath,/given
	[ ! -e /mnt/creel/build/bin/creel-pmix ]
	contains "$(readelf -d -p .comment /mnt/creel/build/bin/creel)" clang
	contains "$(readelf -d /mnt/creel/build/bin/creel)" /given
}

from_clone() {
	bare
	git config --global safe.directory '*'
	git clone -q "file://$ROOT" /mnt/creel
	from_source CC=gcc
}

@test "the Debian packages pass lintian" {
	lintian --fail-on error,warning "$BUILD"/creel*.deb
}

@test "installed from the packages, it runs jobs, also after an upgrade and a reinstall" {
	sandboxed from_packages
}

@test "from the tarball, with clang and without libpmix" {
	sandboxed from_tarball
}

@test "from a clone, with gcc" {
	[ -e "$ROOT/.git" ] || skip "needs a git checkout"
	sandboxed from_clone
}
