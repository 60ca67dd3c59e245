#include "harness/meters/check.h"

#include "ir/type.h"

const char *meter_outputs_name(meter_outputs outputs)
{
    static const char *const names[] = {"unchecked", "equal", "differ"};
    return names[outputs];
}

static bool same_operands(const ir_inst *a, const ir_inst *b)
{
    for (uint32_t i = 0; i < a->operand_count && a->operand_count == b->operand_count; i++) {
        if ((ir_arg(a, i) ? ir_arg(a, i)->id : 0) != (ir_arg(b, i) ? ir_arg(b, i)->id : 0) ||
            ir_literal(a, i) != ir_literal(b, i))
            return false;
    }
    return a->operand_count == b->operand_count;
}

/* A phi's operands change with the blocks before it, whether or not those run. */
static bool same_code(const ir_block *left, const ir_block *right)
{
    const ir_inst *a = left->insts.first, *b = right->insts.first;
    for (; a && b; a = a->next, b = b->next) {
        if (a->op != b->op || a->id != b->id || (a->op != SpvOpPhi && !same_operands(a, b)))
            return false;
    }
    return !a && !b;
}

/* An instruction's opcode and literals, and those of the constants that it reads. */
static gsize sketch_inst(const ir_inst *inst)
{
    gsize sketch = inst->op;
    for (uint32_t i = 0; i < inst->operand_count && inst->op != SpvOpPhi; i++) {
        const ir_inst *arg = ir_arg(inst, i);
        sketch = sketch * 1000003 + (!arg                  ? ir_literal(inst, i)
                                     : ir_is_constant(arg) ? sketch_inst(arg)
                                                           : arg->op);
    }
    return sketch;
}

/* A hash of a block's code that does not depend on ids. */
static gpointer sketch_block(const ir_block *block)
{
    gsize sketch = 0;
    ir_foreach_inst(inst, block)
        sketch = sketch * 16777619 + sketch_inst(inst);
    return GSIZE_TO_POINTER(sketch);
}

/* Whether the variant has changed blocks, and the workload reached none of them. Ids mean the same
 * only in modules of one origin; otherwise a block has changed if the base has none like it. */
static bool changes_went_unseen(const meter_module *base, const meter_module *variant,
                                const ir_profile *profile)
{
    g_autoptr(ir_cfg) before = ir_cfg_new(ir_entry_function(base->module));
    g_autoptr(GHashTable) sketches = g_hash_table_new(NULL, NULL);
    bool same_ids = base->origin == variant->origin, changed = false;
    for (uint32_t i = 0; !same_ids && i < before->count; i++)
        g_hash_table_add(sketches, sketch_block(before->nodes[i].block));
    ir_foreach_block(block, ir_entry_function(variant->module)) {
        const ir_node *old = ir_cfg_node(before, block);
        if (same_ids ? old && same_code(old->block, block)
                     : g_hash_table_contains(sketches, sketch_block(block)))
            continue;
        if (ir_profile_block(profile, block->label->id)[0].entered > 0)
            return false;
        changed = true;
    }
    return changed;
}

meter_check meter_conclude(meter_outputs outputs, const char *reason, const char *detail)
{
    meter_check check = {.outputs = outputs};
    g_snprintf(check.reason, sizeof check.reason, "%s%s", reason, detail);
    return check;
}

/* Whether the two agree once the place of a derivative cannot matter. */
static bool agree_without_derivatives(const meter_shader *shader, const meter_module *base,
                                      const meter_module *variant, double tolerance)
{
    sim_options options = SIM_OPTIONS_DEFAULT;
    options.max_steps = shader->max_steps;
    options.zero_derivatives = true;
    g_autoptr(sim_result) before = sim_run(base->module, base->origin->data, &options, NULL);
    g_autoptr(sim_result) after = sim_run(variant->module, variant->origin->data, &options, NULL);
    return before && after &&
           workload_outputs_compare(before->outputs, after->outputs, tolerance).equal;
}

/* A base other than "none" may have moved the shader's own such derivatives out of their branch. */
static bool has_partial_quads(const meter_shader *shader, const sim_result *base)
{
    const sim_result *original =
        meter_simulate(shader, shader->original, SIM_OPTIONS_DEFAULT.subgroup_size, NULL);
    return base->partial_quads || (original && original->partial_quads);
}

static meter_check judge(const meter_shader *shader, const meter_module *base,
                         const sim_result *before, const meter_module *variant,
                         const sim_result *after, double tolerance)
{
    if (before->undefined)
        return meter_conclude(METER_OUTPUTS_UNCHECKED,
                              "the base runs undefined behaviour: ", before->undefined);
    if (base == variant)
        return meter_conclude(METER_OUTPUTS_EQUAL, "", "");
    if (after->undefined)
        return meter_conclude(METER_OUTPUTS_DIFFER,
                              "only the variant runs undefined behaviour: ", after->undefined);
    const char *incomparable = variant->origin->incomparable ?: base->origin->incomparable;
    if (incomparable && base->origin != variant->origin)
        return meter_conclude(METER_OUTPUTS_UNCHECKED, incomparable, "");
    workload_difference difference =
        workload_outputs_compare(before->outputs, after->outputs, tolerance);
    if (!difference.equal && has_partial_quads(shader, before) &&
        agree_without_derivatives(shader, base, variant, tolerance))
        return meter_conclude(
            METER_OUTPUTS_UNCHECKED,
            "the shader takes derivatives in divergent control flow, which is undefined: ",
            "the outputs differ through those alone");
    if (difference.equal && changes_went_unseen(base, variant, after->profile))
        return meter_conclude(METER_OUTPUTS_UNCHECKED, "no changed block ran", "");
    meter_check check = difference.equal
                            ? meter_conclude(METER_OUTPUTS_EQUAL, "", "")
                            : meter_conclude(METER_OUTPUTS_DIFFER, difference.where, "");
    check.largest_error = difference.largest_error;
    return check;
}

meter_check meter_check_outputs(meter_shader *shader, meter_module *base, meter_module *variant,
                                uint32_t subgroup_size, double tolerance)
{
    g_autoptr(GError) error = NULL;
    const sim_result *before = meter_simulate(shader, base, subgroup_size, &error);
    const sim_result *after =
        before ? meter_simulate(shader, variant, subgroup_size, &error) : NULL;
    if (!after)
        return meter_conclude(METER_OUTPUTS_UNCHECKED, "not simulated: ", error->message);

    struct {
        const sim_result *before, *after;
        double tolerance;
    } question = {before, after, tolerance};
    g_autoptr(GBytes) key = g_bytes_new(&question, sizeof question);
    const meter_check *known = g_hash_table_lookup(shader->checks, key);
    if (known)
        return *known;
    meter_check check = judge(shader, base, before, variant, after, tolerance);
    g_hash_table_insert(shader->checks, g_steal_pointer(&key), g_memdup2(&check, sizeof check));
    return check;
}
