#include "ir/liveness.h"

struct ir_liveness {
    const ir_cfg *cfg;
    const uint32_t *starts;
    uint32_t count;
    uint32_t *node_at, *ends; /* by position */
    uint32_t *own_starts, *position_by_id;
};

ir_liveness *ir_liveness_new(const ir_cfg *cfg, const uint32_t *starts)
{
    ir_liveness *liveness = g_new0(ir_liveness, 1);
    liveness->cfg = cfg;
    liveness->starts = starts;
    liveness->count = starts[cfg->count];
    liveness->node_at = g_new0(uint32_t, liveness->count);
    liveness->ends = g_new0(uint32_t, liveness->count);
    for (uint32_t node = 0; node < cfg->count; node++) {
        for (uint32_t position = starts[node]; position < starts[node + 1]; position++) {
            liveness->node_at[position] = node;
            liveness->ends[position] = position;
        }
    }
    return liveness;
}

void ir_liveness_free(ir_liveness *liveness)
{
    if (!liveness)
        return;
    g_free(liveness->node_at);
    g_free(liveness->ends);
    g_free(liveness->own_starts);
    g_free(liveness->position_by_id);
    g_free(liveness);
}

void ir_liveness_use(ir_liveness *liveness, uint32_t value, uint32_t position)
{
    const ir_cfg *cfg = liveness->cfg;
    uint32_t end = position;
    for (const ir_node *loop = cfg->nodes[liveness->node_at[position]].loop;
         loop && loop->index > liveness->node_at[value]; loop = loop->outer_loop)
        end = liveness->starts[ir_cfg_node(cfg, ir_block_merge(loop->block))->index];
    liveness->ends[value] = MAX(liveness->ends[value], end);
}

uint32_t ir_liveness_end(const ir_liveness *liveness, uint32_t value)
{
    return liveness->ends[value];
}

void ir_liveness_pressure(const ir_liveness *liveness, const uint8_t *sizes, uint32_t *pressure)
{
    /* Until it is reached, a position's entry holds what dies there. */
    memset(pressure, 0, liveness->count * sizeof *pressure);
    uint32_t live = 0;
    for (uint32_t position = 0; position < liveness->count; position++) {
        if (liveness->ends[position] < liveness->count)
            pressure[liveness->ends[position]] += sizes[position];
        live += sizes[position] - pressure[position];
        pressure[position] = live;
    }
}

static bool is_local_value(const ir_liveness *liveness, const ir_inst *value)
{
    return value && value->block && value->op != SpvOpLabel &&
           ir_cfg_node(liveness->cfg, value->block);
}

static uint32_t last_position(const ir_liveness *liveness, const ir_node *node)
{
    return liveness->starts[node->index + 1] - 1;
}

static void use_operands(ir_liveness *liveness, const ir_inst *inst, uint32_t position)
{
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        const ir_inst *value = ir_arg(inst, i);
        if (!is_local_value(liveness, value))
            continue;
        if (inst->op == SpvOpPhi) {
            const ir_node *from = ir_cfg_node(liveness->cfg, ir_arg(inst, i + 1)->block);
            if (!from)
                continue;
            position = last_position(liveness, from);
        }
        ir_liveness_use(liveness, liveness->position_by_id[value->id], position);
    }
}

ir_liveness *ir_liveness_of_instructions(const ir_cfg *cfg)
{
    uint32_t *starts = g_new0(uint32_t, cfg->count + 1);
    uint32_t *position_by_id = g_new0(uint32_t, cfg->id_bound);
    uint32_t position = 0;
    for (uint32_t node = 0; node < cfg->count; node++) {
        ir_foreach_inst(inst, cfg->nodes[node].block)
            position_by_id[inst->id] = position++;
        starts[node + 1] = position;
    }
    ir_liveness *liveness = ir_liveness_new(cfg, starts);
    liveness->own_starts = starts;
    liveness->position_by_id = position_by_id;
    position = 0;
    for (uint32_t node = 0; node < cfg->count; node++) {
        ir_foreach_inst(inst, cfg->nodes[node].block)
            use_operands(liveness, inst, position++);
    }
    return liveness;
}

bool ir_is_live_after(const ir_liveness *liveness, const ir_inst *value, const ir_inst *inst)
{
    if (!is_local_value(liveness, value))
        return false;
    uint32_t definition = liveness->position_by_id[value->id];
    uint32_t position = inst->id ? liveness->position_by_id[inst->id]
                                 : last_position(liveness, ir_cfg_node(liveness->cfg, inst->block));
    return definition <= position && position < liveness->ends[definition];
}
