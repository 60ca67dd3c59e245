#!/usr/bin/env bash
# Usage: generate-shader.sh BRANCHES STATEMENTS
# Prints a fragment shader of that many divergent ifs in a row, with that many statements in each on
# average.
set -euo pipefail

echo '#version 450
layout(location = 0) in float x0; layout(location = 0) out float x1;
void main() { uint id = uint(gl_FragCoord.x); float x = x0;'
for ((i = 0; i < $1; i++)); do
    echo "if ((id & $((1 << i % 6))) == 0) { x += $i.5;"
    for ((j = 0; j < (i % 3) * $2; j++)); do
        echo "x = fract(x * x + $j.25) * x0 - $((i % 50)).0;"
    done
    echo "}"
done
echo 'x1 = x; }'
