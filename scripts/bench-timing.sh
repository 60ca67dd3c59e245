#!/usr/bin/env bash
# Usage: bench-timing.sh [RUNS [COMPARE-OPTION...]]
# Measures how far a device's verdicts can be trusted. Each run builds two pipelines and times them
# against each other: first from the same source, then with 10% more work in the second. Fails if
# over 8% of the former are called different, or under 90% of the latter are called slower.
set -euo pipefail

runs=${1:-200}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export MESA_SHADER_CACHE_DISABLE=true

write_shaders() {
    mkdir "$folder/$1"
    for run in $(seq "$runs"); do
        cat >"$folder/$1/$run.comp" <<END
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { float target[]; };
void main()
{
    float x = source[gl_GlobalInvocationID.x];
    [[dont_unroll]] for (int i = 0; i < $2; i++)
        x = x * x * 0.25 + 0.375;
    target[gl_GlobalInvocationID.x] = x;
}
END
    done
}

# The files' names are in the modules, so equal sources stay two modules ("changed").
measure() {
    "${WAVECOST:-./wavecost}" compare "$folder/base" --after "$folder/$1" --gpu vulkan "${@:2}" \
        --json "$folder/$1.json" >/dev/null
}

write_shaders base 200
write_shaders same 200
write_shaders slow 220
echo "load average before: $(cut -d ' ' -f 1-3 /proc/loadavg), on $(nproc) cores"
measure same "${@:2}"
measure slow "${@:2}"
echo "load average after: $(cut -d ' ' -f 1-3 /proc/loadavg)"

jq -rs --argjson runs "$runs" '
  def rows: [.results[] | select(.variant == "after" and .changed)];
  def median: sort | .[length / 2 | floor];
  (.[0] | rows) as $same | (.[1] | rows) as $slow
  | ($same | map(select(.interval_pct[0] > 0 or .interval_pct[1] < 0)) | length) as $alarms
  | ($slow | map(select(.verdict == "hurt")) | length) as $found
  | (.[0].gpus[0] | "\(.device), \(.driver_version) (\(.basis))"),
    "identical pipelines called different: \($alarms) of \($same | length)",
    "10% more work called slower: \($found) of \($slow | length); median change \($slow | map(.delta_pct) | median)%",
    "median pairs in a run: \($same | map(.samples | length) | median); median width of the interval: \($same | map(.interval_pct[1] - .interval_pct[0] | . * 10 | round / 10) | median) points",
    (select(($same + $slow | length) != 2 * $runs or $alarms > 0.08 * $runs or $found < 0.9 * $runs)
     | "" | halt_error(1))
' "$folder/same.json" "$folder/slow.json"
