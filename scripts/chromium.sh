#!/usr/bin/env bash
# Usage: chromium.sh FLAG... PAGE
# Opens a local page in headless Chromium, with a new profile and no use of the network.
set -euo pipefail

browser=${CHROMIUM:-$(command -v chromium || command -v chromium-browser)} ||
    { echo "chromium is not on PATH; set CHROMIUM" >&2; exit 2; }
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars --user-data-dir="$profile"
    --log-level=3 --host-resolver-rules='MAP * ~NOTFOUND')
# It does not start as root with its sandbox.
[ "$(id -u)" -ne 0 ] || flags+=(--no-sandbox)
timeout 120 "$browser" "${flags[@]}" "${@:1:$#-1}" "file://$(realpath "${!#}")"
