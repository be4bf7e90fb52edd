#!/bin/sh
# usage: status.sh ID
# Tells Snakemake how a job stands. Without this, it would wait for ever on one that
# was killed. ID is what creel-submit or qsub printed.
set -eu

state=$(creel-stat -H -o state "$1")
case $state in
done) echo success ;;
failed | cancelled | timeout | lost) echo failed ;;
*) echo running ;;
esac
