#!/bin/sh
# Prints a header that names the built-in model's files, with their checksum.
set -eu
echo "#define BUILT_IN_CONFIG \"$1\""
echo "#define BUILT_IN_WEIGHTS \"$2\""
echo "/* $(cat "$1" "$2" | cksum) */"
