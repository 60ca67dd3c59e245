#!/usr/bin/env bash
# Usage: man-page.sh PROGRAM
# Writes wavecost.1 to standard output, from the program's own help.
set -euo pipefail
program=$1

# Text that roff would take for a request or an escape.
escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/…/.../g' -e "s/^[.']/\\\\\&&/"
}

cat <<TEXT
.TH WAVECOST 1 "" "$("$program" --version)" "User Commands"
.SH NAME
wavecost \- does this shader optimisation pay on that GPU?
.SH SYNOPSIS
.B wavecost
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
Runs optimisation passes over GLSL, HLSL and SPIR-V shaders, and reports what each gains or loses on
each GPU, given how the shader's branches diverge. The costs come from a lane simulator with cycle
models, from timed Vulkan dispatches, or from production compilers.
.SH COMMANDS
TEXT
"$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p' | while read -r command; do
    help=$("$program" "$command" --help)
    echo ".SS \"$(sed -n '2s/^ *//p' <<<"$help" | escape)\""
    sed -n '4p' <<<"$help" | escape
    sed -n '/^Application Options:/,$p' <<<"$help" | grep '^  -' | escape |
        sed -E 's/^  (([^ ]+ )?[^ ]+)  +(.*)/.TP\n.B \1\n\3/'
done
cat <<'TEXT'
.SH "EXIT STATUS"
.TP
.B 0
Done. A valid shader that cannot be priced is reported as unsupported, and is no failure.
.TP
.B 1
A regression, or a variant changed a shader's outputs.
.TP
.B 2
Bad usage or bad input. The other shaders of the run keep their rows.
.SH EXAMPLES
.nf
wavecost compare shaders/ \-\-variant mesa \-\-variant flatten:limit=all \-\-json out.json
wavecost explain fog.frag \-\-gpu rdna2,gen12
.fi
.SH "SEE ALSO"
The manual is in share/doc/wavecost, and sample shaders are in share/wavecost/kernels, under the
prefix that wavecost was installed to.
TEXT
