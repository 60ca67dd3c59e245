/* Runs another program on a SPIR-V module, without a shell. */
#pragma once

#include "harness/input/input.h"

/* Splits a command into words as a shell would, but expands nothing. It must hold {in} and {out},
 * and start with a program that exists. The caller frees the words. */
char **tool_parse(const char *command, GError **error);

/* Writes `module` to {in}, and loads {out} as input_load does. A failure gives the first line that
 * the program wrote to standard error. Its files and child processes are gone afterwards, even if
 * the caller is killed. */
GPtrArray *tool_run(char *const *words, const ir_module *module, unsigned seconds,
                    const input_options *options, GError **error);
