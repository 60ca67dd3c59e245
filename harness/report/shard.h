/* Splitting a comparison into parts by a hash of each shader's name, and merging the parts. */
#pragma once

#include "harness/report/results.h"

typedef struct shard shard;

/* From "K/N", where K counts from 1. */
shard *shard_parse(const char *text, GError **error);
void shard_free(shard *part);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shard, shard_free)

/* Whether that shader is in this part. Call it for every shader of the whole run, in order. */
bool shard_takes(shard *part, const char *name);
/* Then this notes in the part's results what merging needs. */
void shard_record(const shard *part, results *found);

/* Reads comparisons that have the same settings and no rows that disagree, as one. The shards of a
 * run come out in that run's order. `paths` ends in NULL. */
results *shard_merge(const char *const *paths, GError **error);

/* "shards 1 and 3 of 4" for a part of a run, which the caller frees; NULL for a whole one. */
char *shard_describe(const results *found);
