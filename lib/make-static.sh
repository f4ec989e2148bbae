#!/bin/sh
# Joins the library with its private FFTW and OpenBLAS into one object whose only global symbols
# are saccade_*, so that a static link is as well sealed as the shared library.
# usage: make-static.sh OUTPUT LD OBJCOPY AR OBJECTS.a PRIVATE.a...
set -eu
output=$1 ld=$2 objcopy=$3 ar=$4 objects=$5
shift 5
joined="${output%.a}.o"
"$ld" -r -d --force-group-allocation -o "$joined" --whole-archive "$objects" --no-whole-archive "$@"
"$objcopy" --wildcard --keep-global-symbol='saccade_*' "$joined"
rm -f "$output"
"$ar" rcsD "$output" "$joined"
rm "$joined"
