/*   if (c) x = sin(a) * k;
 *   else   x = sin(b) * k;     =>    x = sin(c ? a : b) * k
 *
 * A divergent wave runs both sides, so it pays twice for what they share. Three steps take that
 * out: equal instructions rise above the branch; matching chains that end in a phi sink below it;
 * and a costly pair in the middle rises, with the little that feeds it. An if that is left with
 * nothing but moves becomes selects.
 */
#include "passes/meld.h"

#include "ir/builder.h"
#include "ir/dead_code.h"
#include "ir/ifs.h"
#include "ir/inst_set.h"
#include "ir/type.h"
#include "passes/speculate.h"
#include "passes/weight.h"

/* These bound the searches, and so keep the time linear. */
#define MAX_CHAIN 256  /* how far ahead a chain's gain is counted */
#define MAX_USES 32    /* of a value that sinks */
#define MAX_FEEDERS 32 /* instructions that rise with a costly pair */
#define MAX_PARTNERS 8 /* candidates tried for a costly instruction */

typedef struct {
    int32_t uniform;
} meld_options;

/* Matching */

static bool can_meld(const ir_inst *a, const ir_inst *b)
{
    /* A derivative of a select would see the other side's values in its quad. */
    if (!ir_same_operation(a, b) || !ir_inst_is_reusable(a) || !ir_type_is_data(a->type) ||
        a->op == SpvOpPhi || ir_is(a, IR_DERIVATIVE))
        return false;
    for (uint32_t i = 0; i < a->operand_count; i++) {
        if (ir_values_equal(ir_arg(a, i), ir_arg(b, i)))
            continue;
        /* A texture operation's integers are offsets and channels, which must stay constant. */
        const ir_inst *type = ir_arg(a, i)->type;
        if (ir_is(a, IR_PURE) ? !ir_type_is_data(type) : !ir_type_is_float(type))
            return false;
    }
    return true;
}

static int likeness(const ir_inst *a, const ir_inst *b)
{
    return ir_values_equal(a, b) ? 3 : a->block && a->op == b->op;
}

/* The operand of `b` that goes with operand `index` of `a`. */
static ir_inst *counterpart(const ir_inst *a, const ir_inst *b, uint32_t index)
{
    if (index >= 2 || !ir_is(a, IR_COMMUTATIVE) || ir_arg(a, 0)->type != ir_arg(a, 1)->type)
        return ir_arg(b, index);
    int straight = likeness(ir_arg(a, 0), ir_arg(b, 0)) + likeness(ir_arg(a, 1), ir_arg(b, 1));
    int crossed = likeness(ir_arg(a, 0), ir_arg(b, 1)) + likeness(ir_arg(a, 1), ir_arg(b, 0));
    return ir_arg(b, crossed > straight ? 1 - index : index);
}

/* The values, a pair for each operand of `a`, between which the melded operation must choose.
 * Null pairs where there is no choice. The caller frees it. */
typedef ir_inst *value_pair[2];
static value_pair *list_choices(const ir_inst *a, const ir_inst *b)
{
    value_pair *choices = g_new0(value_pair, a->operand_count);
    for (uint32_t i = 0; i < a->operand_count; i++) {
        if (!ir_values_equal(ir_arg(a, i), counterpart(a, b, i))) {
            choices[i][0] = ir_arg(a, i);
            choices[i][1] = counterpart(a, b, i);
        }
    }
    return choices;
}

static int select_weight(const ir_inst *value)
{
    return (int)MIN(ir_type_leaf_count(value->type), UINT16_MAX);
}

/* Equal instructions rise */

static bool is_in_side(const ir_if *shape, const ir_inst *value)
{
    return value && (value->block == shape->sides[0] || value->block == shape->sides[1]);
}

static bool needs_side(const ir_if *shape, const ir_inst *inst)
{
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        const ir_inst *value = ir_arg(inst, i);
        if (is_in_side(shape, value) &&
            (value->op != SpvOpSampledImage || needs_side(shape, value)))
            return true;
    }
    return false;
}

static bool can_rise(const ir_inst *inst)
{
    return inst->op != SpvOpPhi && inst->op != SpvOpSampledImage && ir_inst_is_reusable(inst);
}

/* Replaces what the other side shares with `side` or with `risen`, and adds to the latter. */
static bool raise_from(const ir_if *shape, int side, GPtrArray *risen)
{
    g_autoptr(ir_inst_set) known = ir_inst_set_new();
    for (guint i = 0; i < risen->len; i++)
        ir_inst_set_add(known, risen->pdata[i]);
    ir_foreach_inst(inst, shape->sides[side]) {
        if (can_rise(inst) && !ir_inst_set_find(known, inst))
            ir_inst_set_add(known, inst);
    }
    bool progress = false;
    ir_foreach_inst_safe(inst, shape->sides[!side]) {
        ir_inst *twin = can_rise(inst) ? ir_inst_set_find(known, inst) : NULL;
        if (!twin || needs_side(shape, twin))
            continue;
        if (is_in_side(shape, twin)) {
            ir_insert_before(ir_block_tail(shape->header), twin);
            ir_rejoin_sampled_image(twin);
            g_ptr_array_add(risen, twin);
        }
        ir_replace_uses(inst, twin);
        ir_inst_remove(inst);
        progress = true;
    }
    return progress;
}

static bool raise_equal(const ir_if *shape)
{
    g_autoptr(GPtrArray) risen = g_ptr_array_new();
    if (!raise_from(shape, 0, risen))
        return false;
    raise_from(shape, 1, risen); /* the first side may have had two copies */
    return true;
}

/* Chains sink */

/* A value from each side, which the code after the branch takes as one. */
typedef struct {
    value_pair values;
    ir_inst *phi;   /* that joins them, if there is one yet */
    uint32_t wants; /* operands of the planned operations that will read it */
} junction;

typedef struct {
    junction *at;
    bool sinks; /* or else it is only wanted */
} plan_step;

typedef struct {
    const ir_demand *demand;
    ir_block *merge, *exits[2];
    ir_inst *cursor; /* the first instruction of `merge` after its phis */
    GHashTable *junctions;
    GPtrArray *roots; /* junctions with a phi, to be tried */
    GArray *plan;     /* plan_step, users before their operands */
} sinker;

static guint junction_hash(gconstpointer key)
{
    const junction *at = key;
    return at->values[0]->id * 0x9e3779b1u + at->values[1]->id;
}

static gboolean junction_equal(gconstpointer left, gconstpointer right)
{
    const junction *a = left, *b = right;
    return a->values[0] == b->values[0] && a->values[1] == b->values[1];
}

static junction *find_junction(const sinker *state, ir_inst *const values[2])
{
    junction key = {.values = {values[0], values[1]}};
    junction *at = g_hash_table_lookup(state->junctions, &key);
    if (!at) {
        at = g_memdup2(&key, sizeof key);
        g_hash_table_add(state->junctions, at);
    }
    return at;
}

/* Two results that are computed in the sides share a register for nothing. */
static int junction_weight(const sinker *state, const junction *at)
{
    for (int side = 0; side < 2; side++) {
        const ir_inst *value = at->values[side];
        if (value->block != state->exits[side] || !weight_of(value, state->demand))
            return select_weight(value);
    }
    return 0;
}

static bool can_sink(const sinker *state, const junction *at)
{
    for (int side = 0; side < 2; side++) {
        if (at->values[side]->block != state->exits[side])
            return false;
        uint32_t uses = 0;
        ir_foreach_use(use, at->values[side]) {
            if (++uses > MAX_USES)
                return false;
        }
        if (uses != at->wants + (at->phi != NULL))
            return false;
    }
    return can_meld(at->values[0], at->values[1]) &&
           !(at->phi && ir_decorated(at->phi, IR_WHOLE, SpvDecorationNonUniform, NULL));
}

static void shorten_plan(sinker *state, guint length)
{
    for (guint i = length; i < state->plan->len; i++) {
        const plan_step *step = &g_array_index(state->plan, plan_step, i);
        step->at->wants -= !step->sinks;
    }
    g_array_set_size(state->plan, length);
}

/* Plans to sink a pair with as much of what feeds it as pays, and returns the weight saved. */
static int plan_sinking(sinker *state, junction *at, int depth)
{
    if (depth == MAX_CHAIN || !can_sink(state, at))
        return 0;
    guint start = state->plan->len;
    g_array_append_vals(state->plan, &(plan_step){at, true}, 1);
    int gain = (int)weight_of(at->values[0], state->demand) + junction_weight(state, at);
    g_autofree value_pair *choices = list_choices(at->values[0], at->values[1]);
    for (uint32_t i = 0; i < at->values[0]->operand_count; i++) {
        if (!choices[i][0])
            continue;
        junction *operand = find_junction(state, choices[i]);
        if (operand->wants++ == 0 && !operand->phi)
            gain -= junction_weight(state, operand);
        g_array_append_vals(state->plan, &(plan_step){operand, false}, 1);
        gain += plan_sinking(state, operand, depth + 1);
    }
    /* Further up a chain a tie is taken, since it may leave the sides empty. */
    if (gain < 0 || (gain == 0 && depth == 0))
        shorten_plan(state, start);
    return MAX(gain, 0);
}

static ir_inst *phi_of(sinker *state, junction *at)
{
    if (!at->phi) {
        ir_builder builder = ir_builder_before(state->cursor);
        builder.model = NULL;
        at->phi = ir_build(&builder, SpvOpPhi, at->values[0]->type, at->values[0],
                           state->exits[0]->label, at->values[1], state->exits[1]->label);
        g_ptr_array_add(state->roots, at);
    }
    return at->phi;
}

static void sink(sinker *state, junction *at)
{
    ir_inst *kept = at->values[0], *dropped = at->values[1];
    g_autofree value_pair *choices = list_choices(kept, dropped);
    for (uint32_t i = 0; i < kept->operand_count; i++) {
        if (choices[i][0])
            ir_set_arg(kept, i, phi_of(state, find_junction(state, choices[i])));
    }
    const ir_inst *last_phi = state->cursor->previous;
    ir_insert_before(state->cursor, kept);
    ir_rejoin_sampled_image(kept);
    state->cursor = last_phi->next;
    ir_replace_uses(at->phi, kept);
    ir_inst_remove(at->phi);
    ir_inst_remove(dropped);
}

/* The two blocks that jump to the merge, if it has no other way in. */
static bool find_exits(const ir_block *merge, ir_block *exits[2])
{
    const ir_inst *phi = merge->insts.first;
    if (phi->op != SpvOpPhi || phi->operand_count != 4 || ir_block_continue(merge))
        return false;
    exits[0] = ir_arg(phi, 1)->block;
    exits[1] = ir_arg(phi, 3)->block;
    return ir_successor_count(exits[0]) == 1 && ir_successor_count(exits[1]) == 1;
}

static bool sink_chains(const ir_if *shape, const ir_demand *demand)
{
    sinker state = {.demand = demand, .merge = shape->merge};
    if (!find_exits(shape->merge, state.exits))
        return false;
    g_autoptr(GHashTable) junctions =
        g_hash_table_new_full(junction_hash, junction_equal, g_free, NULL);
    state.junctions = junctions;
    g_autoptr(GPtrArray) roots = state.roots = g_ptr_array_new();
    g_autoptr(GArray) plan = state.plan = g_array_new(FALSE, FALSE, sizeof(plan_step));
    state.cursor = ir_block_first_non_phi(shape->merge);
    ir_foreach_phi(phi, shape->merge) {
        junction *at = find_junction(&state, (value_pair){ir_phi_value(phi, state.exits[0]),
                                                          ir_phi_value(phi, state.exits[1])});
        at->phi = phi;
        g_ptr_array_add(roots, at);
    }
    bool progress = false;
    for (guint root = 0; root < roots->len; root++) {
        progress |= plan_sinking(&state, roots->pdata[root], 0) > 0;
        for (guint i = 0; i < plan->len; i++) {
            const plan_step *step = &g_array_index(plan, plan_step, i);
            if (step->sinks)
                sink(&state, step->at);
            else
                g_ptr_array_add(roots, step->at); /* it may have lost its last other user */
        }
        shorten_plan(&state, 0);
    }
    return progress;
}

/* Costly pairs rise */

/* Safe, as it stands, in the lanes of the other side. */
static bool is_harmless(const ir_inst *inst)
{
    uint32_t needs = 0;
    return ir_inst_is_reusable(inst) && inst->op != SpvOpPhi && !speculate_check(inst, &needs) &&
           !(needs & (SPECULATE_INDIRECT | SPECULATE_TEXTURE)) &&
           (inst->op == SpvOpLoad || !ir_is(inst, IR_TRAPS));
}

/* Lists what must rise for `value` to be known above the branch, operands first. */
static bool list_feeders(const ir_if *shape, ir_inst *value, GPtrArray *feeders, int depth)
{
    if (!value || !is_in_side(shape, value) || g_ptr_array_find(feeders, value, NULL))
        return true;
    if (depth + feeders->len >= MAX_FEEDERS || !is_harmless(value))
        return false;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (!list_feeders(shape, ir_arg(value, i), feeders, depth + 1))
            return false;
    }
    g_ptr_array_add(feeders, value);
    return true;
}

static bool raise_pair(const ir_if *shape, const ir_demand *demand, ir_inst *a, ir_inst *b)
{
    if (!can_meld(a, b))
        return false;
    g_autofree value_pair *choices = list_choices(a, b);
    g_autoptr(GPtrArray) feeders = g_ptr_array_new();
    int gain = (int)weight_of(a, demand);
    for (uint32_t i = 0; i < a->operand_count; i++) {
        if (!list_feeders(shape, choices[i][0], feeders, 0) ||
            !list_feeders(shape, choices[i][1], feeders, 0))
            return false;
        gain -= choices[i][0] ? select_weight(choices[i][0]) : 0;
    }
    /* A wave that takes one side now runs the other's feeders too. */
    for (guint i = 0; i < feeders->len; i++)
        gain -= (int)weight_of(feeders->pdata[i], demand);
    if (gain <= 0)
        return false;

    ir_builder builder = ir_builder_before(ir_block_tail(shape->header));
    for (guint i = 0; i < feeders->len; i++)
        ir_insert_before(builder.before, feeders->pdata[i]);
    for (uint32_t i = 0; i < a->operand_count; i++) {
        if (choices[i][0])
            ir_set_arg(a, i,
                       ir_build_select(&builder, shape->condition, choices[i][0], choices[i][1]));
    }
    ir_insert_before(builder.before, a);
    ir_rejoin_sampled_image(a);
    ir_replace_uses(b, a);
    ir_inst_remove(b);
    return true;
}

static GPtrArray *list_costly(const ir_block *block, const ir_demand *demand)
{
    GPtrArray *costly = g_ptr_array_new();
    ir_foreach_inst(inst, block) {
        if (weight_of(inst, demand) >= WEIGHT_SPECIAL)
            g_ptr_array_add(costly, inst);
    }
    return costly;
}

static bool raise_costly(const ir_if *shape, const ir_demand *demand)
{
    g_autoptr(GPtrArray) left = list_costly(shape->sides[0], demand);
    g_autoptr(GPtrArray) right = list_costly(shape->sides[1], demand);
    bool progress = false;
    for (guint i = 0, first = 0; i < left->len; i++) {
        ir_inst *a = left->pdata[i];
        for (guint j = first; j < MIN(right->len, first + MAX_PARTNERS); j++) {
            ir_inst *b = right->pdata[j];
            if (is_in_side(shape, a) && is_in_side(shape, b) && raise_pair(shape, demand, a, b)) {
                first = j + 1;
                progress = true;
            }
        }
    }
    return progress;
}

/* The branch goes */

static bool only_moves(const ir_block *side, const ir_block *merge, const ir_demand *demand)
{
    const ir_inst *last = ir_block_terminator(side);
    for (const ir_inst *inst = side->insts.first; inst != last; inst = inst->next) {
        if (!is_harmless(inst) || weight_of(inst, demand))
            return false;
    }
    return last->op == SpvOpBranch && ir_successor(side, 0) == merge;
}

static void remove_if_empty(const ir_if *shape, const ir_demand *demand)
{
    if (!only_moves(shape->sides[0], shape->merge, demand) ||
        !only_moves(shape->sides[1], shape->merge, demand) || ir_block_continue(shape->merge) ||
        ir_predecessor_count(shape->merge) != 2)
        return;
    ir_foreach_phi(phi, shape->merge) {
        if (!ir_type_is_data(phi->type))
            return;
    }
    ir_builder builder = ir_builder_before(ir_block_tail(shape->header));
    for (int side = 0; side < 2; side++) {
        while (shape->sides[side]->insts.first->next)
            ir_insert_before(builder.before, shape->sides[side]->insts.first);
    }
    ir_foreach_phi(phi, shape->merge) {
        ir_replace(phi,
                   ir_build_select(&builder, shape->condition, ir_phi_value(phi, shape->sides[0]),
                                   ir_phi_value(phi, shape->sides[1])));
    }
    ir_block_remove(shape->sides[0]);
    ir_block_remove(shape->sides[1]);
    ir_replace_branch(shape->header, shape->merge);
    ir_block_absorb(shape->header);
}

/* Whether each side starts with a block that only this branch leads to. */
static bool has_two_sides(const ir_if *shape)
{
    for (int side = 0; side < 2; side++) {
        ir_foreach_use(use, shape->sides[side]->label) {
            if (use->user->op != SpvOpPhi &&
                use != &ir_block_terminator(shape->header)->operands[1 + side])
                return false;
        }
    }
    return true;
}

static bool visit_if(const ir_if *shape, const ir_demand *demand, bool may_diverge)
{
    if (shape->control & SpvSelectionControlDontFlattenMask || !has_two_sides(shape))
        return false;
    bool shared = raise_equal(shape);
    bool melded = may_diverge && sink_chains(shape, demand);
    if (may_diverge && raise_costly(shape, demand)) {
        raise_equal(shape);
        melded = true;
    }
    if (shared || melded)
        remove_if_empty(shape, demand);
    return shared || melded;
}

static bool run(ir_module *module, const pass_step *step, G_GNUC_UNUSED const pass_target *target)
{
    const meld_options *options = step->options;
    ir_function *function = ir_entry_function(module);
    g_autoptr(GArray) ifs = ir_list_ifs(function);
    g_autoptr(ir_demand) demand = ir_demand_new(function);
    bool progress = false;
    for (guint i = 0; i < ifs->len; i++) {
        const ir_listed_if *next = &g_array_index(ifs, ir_listed_if, i);
        ir_if shape;
        ir_if_match(next->branch->block, &shape);
        progress |= visit_if(&shape, demand, !next->uniform || options->uniform);
    }
    if (progress)
        ir_remove_dead_code(function);
    return progress;
}

static const pass_option option_table[] = {
    {"uniform", PASS_OPTION_SWITCH, offsetof(meld_options, uniform),
     .help = "also meld under a uniform condition, where no wave runs both sides (no)"},
    {0},
};

const pass_info meld_pass = {
    .name = "meld",
    .summary = "do once the work that both sides of an if share, on selected operands",
    .options = option_table,
    .defaults = &(const meld_options){0},
    .options_size = sizeof(meld_options),
    .run = run,
};
