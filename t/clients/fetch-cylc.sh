#!/bin/bash
# usage: fetch-cylc.sh DIRECTORY
# Unpacks Debian 13's Cylc there, from this Debian 12 machine's mirror, to be run with this
# machine's libraries. Neither release's own Cylc starts: 12 has no pyuv, and 13 no rx.
set -euo pipefail

rm -rf "$1"
mkdir -p "$1/lists/partial"
cd "$1"
# shellcheck disable=SC2016 # a field of apt's
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
echo "deb ${mirror:?this needs Debian 12} trixie main" >sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
	-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
"${apt[@]}" update
"${apt[@]}" download cylc-flow/trixie python3-cylc/trixie
for package in *.deb; do
	dpkg-deb --extract "$package" .
done
