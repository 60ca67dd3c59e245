#include "ir/profile.h"

int ir_profile_width_index(uint32_t width)
{
    for (int index = 0; index < IR_PROFILE_WIDTHS; index++) {
        if (ir_profile_width(index) == width)
            return index;
    }
    return -1;
}

ir_profile *ir_profile_new(const ir_function *function)
{
    ir_profile *profile = g_new0(ir_profile, 1);
    profile->id_bound = function->module->id_bound;
    profile->slot_by_label = g_new0(uint32_t, profile->id_bound);
    profile->slot_count = 1;
    ir_foreach_block(block, function)
        profile->slot_by_label[block->label->id] = profile->slot_count++;
    profile->slots = g_malloc0_n(profile->slot_count, sizeof *profile->slots);
    return profile;
}

ir_profile *ir_profile_copy(const ir_profile *profile)
{
    ir_profile *copy = g_memdup2(profile, sizeof *profile);
    copy->slot_by_label = g_memdup2(profile->slot_by_label, profile->id_bound * sizeof(uint32_t));
    copy->slots = g_memdup2(profile->slots, profile->slot_count * sizeof *profile->slots);
    return copy;
}

void ir_profile_free(ir_profile *profile)
{
    if (!profile)
        return;
    g_free(profile->slot_by_label);
    g_free(profile->slots);
    g_free(profile);
}

double ir_profile_coverage(const ir_profile *profile, const ir_cfg *cfg)
{
    double reachable = 0, reached = 0;
    for (uint32_t i = 0; i < cfg->count; i++) {
        reachable += cfg->nodes[i].reachable;
        reached += ir_profile_block(profile, cfg->nodes[i].block->label->id)[0].entered > 0;
    }
    return reached / reachable;
}

static void scale_side(ir_profile *profile, const ir_cfg *cfg, const ir_if *shape, int side,
                       int width, double before, double after)
{
    for (const ir_node *node = ir_cfg_node(cfg, shape->sides[side]);
         ir_cfg_contains(cfg, shape->header, node->block); node++) {
        if (!ir_cfg_dominates(cfg, shape->sides[side], node->block))
            continue;
        ir_wave_counts *counts = &ir_profile_block(profile, node->block->label->id)[width];
        if (before > 0)
            *counts = (ir_wave_counts){
                counts->entered * after / before, counts->only_true * after / before,
                counts->only_false * after / before, counts->both * after / before};
        else
            *counts = (ir_wave_counts){.entered = after,
                                       .both = ir_successor_count(node->block) > 1 ? after : 0};
    }
}

/* The share of waves that run the true side alone: a line from the coherent extreme to what was
 * seen, and another from there to the noisy extreme. */
static double only_true_share(const ir_wave_counts *seen, double taken, double divergent)
{
    double both = seen->both / seen->entered, only_true = seen->only_true / seen->entered;
    if (divergent < both)
        return taken + (only_true - taken) * divergent / both;
    return both < 1 ? only_true * (1 - divergent) / (1 - both) : 0;
}

void ir_profile_set_shares(ir_profile *profile, const ir_cfg *cfg, const ir_if *shape, int width,
                           double only_true, double divergent)
{
    ir_wave_counts *counts = &ir_profile_block(profile, shape->header->label->id)[width];
    ir_wave_counts old = *counts;
    counts->both = old.entered * divergent;
    counts->only_true = old.entered * only_true;
    counts->only_false = MAX(old.entered - counts->both - counts->only_true, 0);
    scale_side(profile, cfg, shape, 0, width, old.only_true + old.both,
               counts->only_true + counts->both);
    scale_side(profile, cfg, shape, 1, width, old.only_false + old.both,
               counts->only_false + counts->both);
}

void ir_profile_assume(ir_profile *profile, const ir_cfg *cfg, const ir_if *shape, int width,
                       double taken, double divergent)
{
    const ir_wave_counts *seen = &ir_profile_block(profile, shape->header->label->id)[width];
    ir_profile_set_shares(profile, cfg, shape, width,
                          seen->entered > 0 ? only_true_share(seen, taken, divergent) : 0,
                          divergent);
}
