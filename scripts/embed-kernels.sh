#!/bin/sh
# Prints a C file that holds the given files, each under its path.
set -eu

echo '#include "harness/study/builtin.h"'
echo 'const builtin_file builtin_files[] = {'
for file; do
    echo "{\"$file\", (const unsigned char[]){"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
done
echo '{0}};'
