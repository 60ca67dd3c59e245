#!/usr/bin/env bash
# Usage: compiler-accuracy.sh CORPUS [fitting|held-out]
# Prints the two tables of docs/accuracy.md that hold the models against RADV and ANV.
set -euo pipefail

wavecost=${WAVECOST:-./wavecost}
pairs=${PAIRS:-"gcn1=radv:tahiti gcn3=radv:polaris10 gcn5=radv:vega10 rdna1=radv:navi10
    rdna2=radv:navi21 rdna3=radv:gfx1100 gen7=anv:ivb gen75=anv:hsw gen8=anv:bdw gen9=anv:skl
    gen11=anv:icl gen12=anv:tgl xe-hpg=anv:dg2"}
[ -d "${1:-}" ] || { echo "Usage: make compiler-accuracy CORPUS=DIR" >&2 && exit 2; }
mapfile -t files < <("$(dirname "$0")/split-corpus.sh" "$1" "${2:-held-out}")
[ ${#files[@]} -gt 0 ] || { echo "$1 has no .spv file in that half" >&2 && exit 2; }

echo '| Model | Compiler | Shaders | Rank correlation | Median error | Mean error | Registers: rank correlation | Right sign |'
echo '|---|---|--:|--:|--:|--:|--:|--:|'
for pair in $pairs; do
    # Counts do not depend on the data. A shader that fails is named, and left out.
    { "$wavecost" validate "${files[@]}" --gpu "${pair%=*}" --against "${pair#*=}" \
        --invocations 16 --json - || [ $? -le 2 ]; } | jq -er '
        def to($scale): if . then . * $scale | round / $scale else "-" end;
        .accuracy[] | [.gpu, .against, .cases - .other_wave_size, (.rank_correlation | to(1000)),
            "\(.median_error_pct | to(10))%", "\(.mean_error_pct | to(10))%",
            (.register_rank_correlation | to(1000)), "\(.changes_right) of \(.changes)"]
        | "| " + join(" | ") + " |"'
done

echo
echo '| Compiler | Flattenable branches | Flattened by the driver | Same decision |'
echo '|---|--:|--:|--:|'
compilers=$(for pair in $pairs; do echo "${pair#*=}"; done | paste -sd,)
for kernel in kernels/*.{comp,frag,vert}; do
    "$wavecost" explain "$kernel" --gpu "$compilers" --invocations 256 --json -
done | jq -rs '[.[].branches[] | select(.rule_keeps != null and .survived != null)] | group_by(.gpu)[]
    | [.[0].gpu, length, (map(select(.survived | not)) | length),
        (map(select(.survived == .rule_keeps)) | length)] | "| " + join(" | ") + " |"'
