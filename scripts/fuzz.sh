#!/usr/bin/env bash
# Usage: fuzz.sh FUZZER SECONDS TARGET
# Runs one target of tests/fuzz/fuzz.c, seeded from the project's own files. What it learns, and any
# input that fails, stays beside FUZZER.
set -euo pipefail
fuzzer=$1 seconds=$2 target=$3
folder=$(dirname "$fuzzer")/$target
mkdir -p "$folder/inputs"

case $target in
workload) cp kernels/{fog.frag,heavy_branch.comp,skinning.vert}.workload.json "$folder/inputs" ;;
model) cp models/gpus/*.json "$folder/inputs" ;;
results) ./wavecost compare kernels/{fog.frag,tiny_if.comp} --gpu gen9 --json "$folder/inputs/seed" >/dev/null ;;
variant)
    ./wavecost list passes --json - |
        jq -r '.passes[] | .pass, "\(.pass):\(.options[] | "\(.option)=\(.values | split("|")[-1])"),mesa:at=1"' |
        split -l1 - "$folder/inputs/seed-"
    ;;
shader_test)
    printf '%s\n' '[require]' 'GLSL >= 1.20' '[vertex shader]' 'varying vec2 uv;' \
        'void main() { uv = gl_MultiTexCoord0.xy; gl_Position = ftransform(); }' '[fragment shader]' \
        '#version 120' 'uniform sampler2DRect t; uniform float k[2]; varying vec2 uv;' \
        'void main() { if (uv.x > k[1]) gl_FragColor = texture2DRect(t, uv) * gl_Color; }' >"$folder/inputs/seed"
    ;;
module)
    for kernel in kernels/*.{comp,frag,vert}; do
        ./wavecost opt "$kernel" -o "$folder/inputs/$(basename "$kernel").spv"
    done
    ;;
esac

WAVECOST_FUZZ=$target G_SLICE=always-malloc G_DEBUG=fatal-criticals "$fuzzer" -max_total_time="$seconds" \
    -timeout=120 -artifact_prefix="$folder/" "$folder/inputs" >"$folder/log" 2>&1 ||
    { tail -n 60 "$folder/log"; exit 1; }
echo "$target: $(tail -n 1 "$folder/log")"
