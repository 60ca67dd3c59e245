/* The lines that a driver prints under Mesa's shader-db, which its report.py reads. */
#pragma once

#include "harness/report/results.h"

/* For file_write. `found` is a `results`. */
void shader_db_write(FILE *stream, const void *found);
