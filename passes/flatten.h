/* If/else to select. flatten.c knows what is legal and how to rewrite; a policy says whether to. */
#pragma once

#include "ir/block.h"
#include "passes/nir_count.h"
#include "passes/speculate.h"

/* An if that can legally go. */
typedef struct {
    ir_if shape;
    uint32_t branch_id;
    bool uniform;
    /* It holds another if that stays, and would join that one's condition. */
    bool collapse;
    /* The code that would run unconditionally, both sides together. */
    nir_tally tally;
    uint32_t needs; /* SPECULATE_ bits */
} flatten_candidate;

typedef struct {
    /* Asked about each candidate, innermost first. The module must not be changed. */
    bool (*accept)(const flatten_candidate *candidate, void *data);
    /* If not NULL, told about each if that cannot be flattened, and what a side of it holds. */
    void (*refused)(const ir_if *shape, const char *obstacle, void *data);
    void *data;
} flatten_policy;

/* Returns whether it changed the module. Hints are the policy's business. */
bool flatten_with_policy(ir_module *module, const pass_target *target,
                         const flatten_policy *policy);

/* The policy of limits (flatten_limit.c). */

typedef struct {
    int32_t limit;
    int32_t uniform_limit; /* PASS_UNSET: as `limit` */
    int32_t expensive, indirect, loads, discard;
    int32_t textures; /* PASS_UNSET: only without a limit */
    int32_t keep;     /* IR_USES_ bits */
    int32_t moves;    /* flatten an if that only moves values, even against its hint */
} flatten_options;

#define FLATTEN_OPTIONS_DEFAULT                                                                    \
    {                                                                                              \
        .limit = 8, .uniform_limit = PASS_UNSET, .expensive = true, .indirect = true,              \
        .loads = true, .discard = true, .textures = PASS_UNSET                                     \
    }

bool flatten(ir_module *module, const flatten_options *options, const pass_target *target);
extern const pass_info flatten_pass;

/* The policy of one decision (flatten_branch.c). */

/* Flattens every copy of one branch whatever its hint, with the ifs inside it, and sets `inner` to
 * the number of those. If any copy cannot go, returns why, for the caller to free; the module is
 * then fit only to be freed. */
char *flatten_branch(ir_module *module, uint32_t branch_id, uint32_t *inner);
