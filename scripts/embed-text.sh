#!/bin/sh
# Usage: embed-text.sh NAME FILE...
# Prints the C definition of a string that holds the files, one after another.
set -eu

echo "const unsigned char $1[] = {"
shift
cat "$@" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '0};'
