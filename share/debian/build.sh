#!/bin/sh
# usage: build.sh VERSION DIRECTORY
# Makes the Debian packages from the tarball in DIRECTORY, and leaves them beside it.
set -eu

version=$1
cd "$2"
rm -rf deb
mkdir deb
tar -xzf "creel-$version.tar.gz" -C deb
cd "deb/creel-$version"
cp -R share/debian debian
cp share/LICENSE debian/copyright
cat >debian/changelog <<END
creel ($version) unstable; urgency=medium

  * See changelog.gz.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R -r share/CHANGELOG)
END
# What was given to the calling make is not meant for this build.
unset MAKEFLAGS MAKELEVEL BUILD DESTDIR
dpkg-buildpackage --build=binary --no-sign
mv ../*.deb ../..
