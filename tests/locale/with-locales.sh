#!/bin/sh
# Runs a command where two more locales exist, built from the `locales` package:
#   tr_TR       a decimal comma, a dotless i, dictionary order and an 8-bit encoding
#   wide-point  only LC_NUMERIC, with the two-byte decimal point of Pashto
set -e
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
localedef -i tr_TR -f ISO-8859-9 "$folder/tr_TR"
# Status 1 is a warning, here of the missing categories.
printf 'LC_NUMERIC\ncopy "ps_AF"\nEND LC_NUMERIC\n' |
    localedef --quiet -c -f UTF-8 "$folder/wide-point" || [ $? = 1 ]
LOCPATH=$folder "$@"
