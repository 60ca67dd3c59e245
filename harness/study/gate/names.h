/* Which shader of one result is which of another, though their paths are spelt differently. */
#pragma once

#include "harness/report/results.h"

typedef struct {
    GHashTable *old_by_new; /* the results' own strings, by pointer */
    /* The leading folders that had to be ignored for any name to match, as those of two checkouts
     * do; otherwise NULL. */
    char *old_folder, *new_folder;
} gate_names;

gate_names gate_names_match(const results *baseline, const results *latest);
void gate_names_clear(gate_names *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gate_names, gate_names_clear)
