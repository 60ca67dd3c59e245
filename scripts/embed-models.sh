#!/bin/sh
# Prints a C file that holds the given JSON files, each under its base name.
set -eu

echo '#include "models/figures.h"'
echo 'const model_file model_builtin_files[] = {'
for file; do
    echo "{\"$(basename "$file" .json)\", (const unsigned char[]){"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
done
echo '{0}};'
