/* The policy that changes one decision. */
#include "ir/cfg.h"
#include "passes/flatten.h"

typedef struct {
    GHashTable *chosen; /* terminators */
    char *reason;
} decision;

static bool is_chosen(const flatten_candidate *candidate, void *data)
{
    const decision *state = data;
    /* Collapsing would leave a branch. */
    return !candidate->collapse &&
           g_hash_table_contains(state->chosen, ir_block_terminator(candidate->shape.header));
}

static void note_refusal(const ir_if *shape, const char *obstacle, void *data)
{
    decision *state = data;
    if (!state->reason && g_hash_table_contains(state->chosen, ir_block_terminator(shape->header)))
        state->reason = g_strconcat("a side holds ", obstacle, NULL);
}

static const char *check_shape(const ir_block *block)
{
    ir_if shape;
    if (ir_block_terminator(block)->op == SpvOpSwitch)
        return "it is a switch";
    if (!ir_if_match(block, &shape))
        return "it leaves or repeats a loop";
    if (ir_if_discard_side(&shape) >= 0 && shape.merge->insts.first->op != SpvOpPhi)
        return "it is already one conditional discard";
    return NULL;
}

char *flatten_branch(ir_module *module, uint32_t branch_id, uint32_t *inner)
{
    g_autoptr(ir_cfg) cfg = ir_cfg_new(ir_entry_function(module));
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    const ir_block *copy = NULL;
    uint32_t copies = 0;
    for (uint32_t i = 0; i < cfg->count; i++) {
        const ir_block *block = cfg->nodes[i].block;
        if (ir_block_terminator(block)->branch_id == branch_id) {
            if (check_shape(block))
                return g_strdup(check_shape(block));
            copy = block;
            copies++;
        }
        if (copy && ir_cfg_contains(cfg, copy, block) && ir_block_merge(block) &&
            !check_shape(block))
            g_hash_table_add(chosen, ir_block_terminator(block));
    }
    if (!copies)
        return g_strdup("there is no such branch");
    *inner = (g_hash_table_size(chosen) - copies) / copies;
    decision state = {chosen, NULL};
    flatten_with_policy(module, &(pass_target){0},
                        &(flatten_policy){is_chosen, note_refusal, &state});
    return state.reason;
}
