#!/bin/sh
# Prints a C file that holds the mock render node's library.
set -eu

echo '#include "harness/vulkan/mock_node.h"'
echo 'const unsigned char mock_node_library[] = {'
od -An -v -tu1 "$1" | sed 's/[0-9][0-9]*/&,/g'
echo '};'
echo 'const size_t mock_node_library_size = sizeof mock_node_library;'
