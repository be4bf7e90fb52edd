#!/bin/sh
# usage: submit.sh NAME THREADS MEGABYTES MINUTES GPUS SCRIPT
set -eu

options=
[ "$3" = 0 ] || options="$options --mem $3mb"
[ "$4" = 0 ] || options="$options --time $4m"
[ "$5" = 0 ] || options="$options --gpus $5"
# shellcheck disable=SC2086 # the options are several words
exec creel-submit --name "$1" --cores "$2" --output .snakemake/log/%x-%j.out $options "$6"
