/* The rows of a comparison (docs/results.md). A large corpus has a million, so each is held as its
 * JSON text, with the fields that summaries and gates need beside it. */
#pragma once

#include "base/json.h"

#include <stdio.h>

#define RESULTS_FORMAT "wavecost-results"
#define RESULTS_VERSION 1

typedef enum {
    RESULT_HELPED,
    RESULT_HURT,
    RESULT_UNCHANGED,
    RESULT_INCONCLUSIVE,
    RESULT_UNSUPPORTED,
    RESULT_ERROR,
    RESULT_OUTCOMES,
} result_outcome;

/* Its verdict or, for the last two, its status. */
const char *result_outcome_name(result_outcome outcome);

/* Its strings are shared: equal ones are the same pointer. Absent ones are NULL, and absent numbers
 * are NAN. */
typedef struct {
    const char *json;
    union {
        struct {
            const char *shader, *entry, *stage, *gpu, *variant;
            const char *reason; /* of the status or, in an ok row, of the outputs */
            const char *unit, *workload, *workload_checksum, *code_checksum;
            const char *note; /* what its passes say of themselves */
        };
        const char *texts[11];
    };
    double cost, base_cost, coverage;
    double weight; /* 1 unless a manifest says otherwise */
    float instructions, registers, spills, occupancy;
    /* For a timing: the standard deviation of the logarithms of so many samples. */
    float spread, samples;
    result_outcome outcome;
    bool differs, unchecked;
    bool too_small;      /* to fill the device that timed it */
    bool change_allowed; /* it differs, as the user meant it to */
    bool has_branch;
    bool headroom;        /* judged by the model that chose it */
    double largest_error; /* NAN where the outputs were compared bit for bit */
} result_row;
G_STATIC_ASSERT(offsetof(result_row, note) == offsetof(result_row, texts[10]));

typedef struct {
    json_t *settings; /* what must match for two results to be comparable */
    json_t *gpus;
    json_t *others; /* the file's other members */
    GArray *rows;   /* result_row, by shader, then GPU, then variant */
    GStringChunk *strings;
} results;

/* Takes over `settings`, which has the base variant's name under "base". */
results *results_new(json_t *settings);
void results_free(results *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(results, results_free)

/* Adds a row from its JSON text. */
void results_add_line(results *found, const char *line);
/* The same for one that is already parsed. Without `line`, the results cannot be written. */
void results_add_row(results *found, const json_t *json, const char *line);

/* Without its `json`. The strings are the object's own, so not shared. */
result_row result_read(const json_t *json);
/* From a worker to the process that it was forked from, which then has nothing to parse. */
void result_pack(GString *packed, const result_row *row);
void results_add_packed(results *found, const GString *packed);

static inline const result_row *results_row(const results *found, guint index)
{
    return &g_array_index(found->rows, result_row, index);
}

static inline bool result_is_ok(const result_row *row)
{
    return row->outcome < RESULT_UNSUPPORTED;
}

bool results_is_base(const results *found, const result_row *row);
/* Whether two rows are about the same entry point of the same file. */
bool result_same_shader(const result_row *a, const result_row *b);
/* For a GHashTable of the rows of one `results`, by shader, entry, stage, GPU and variant. */
guint result_hash(gconstpointer row);
gboolean result_equal(gconstpointer a, gconstpointer b);

/* A shader's name without "./", "//" or "a/..", so that ways to spell a path agree. The caller
 * frees it. */
char *result_plain_name(const char *shader);

/* For file_write. `found` is a `results`. */
void results_write_json(FILE *stream, const void *found);
/* For file_write: any other report, a JSON object, with each member of its arrays on a line. */
void results_write_object(FILE *stream, const void *object);
