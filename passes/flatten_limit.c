/* The policy of Mesa's nir_opt_peephole_select: flatten an if of up to so many instructions. */
#include "passes/flatten.h"

/* Mesa's list leaves out the square root. */
#define EXPENSIVE (((1u << IR_USES_COUNT) - 1) & ~IR_USES_SQRT)

static bool within_limit(const flatten_candidate *candidate, void *data)
{
    const flatten_options *options = data;
    int32_t limit = candidate->uniform && options->uniform_limit != PASS_UNSET
                        ? options->uniform_limit
                        : options->limit;
    bool textures = options->textures == PASS_UNSET ? limit == PASS_UNLIMITED : options->textures;
    uint32_t allowed = (options->indirect ? SPECULATE_INDIRECT : 0) |
                       (options->loads ? SPECULATE_LOAD : 0) | (textures ? SPECULATE_TEXTURE : 0) |
                       (options->discard ? SPECULATE_DISCARD : 0);
    uint32_t kept = options->keep | (options->expensive ? 0 : EXPENSIVE);

    if (candidate->shape.control & SpvSelectionControlDontFlattenMask) {
        if (!options->moves)
            return false;
        limit = 0;
        allowed &= ~SPECULATE_INDIRECT;
    } else if (candidate->shape.control & SpvSelectionControlFlattenMask) {
        limit = PASS_UNLIMITED;
        allowed |= SPECULATE_INDIRECT;
        kept = 0;
    }
    if (candidate->needs & ~allowed || candidate->tally.uses & kept)
        return false;
    return limit ? candidate->tally.count <= (uint32_t)limit : !candidate->tally.arithmetic;
}

bool flatten(ir_module *module, const flatten_options *options, const pass_target *target)
{
    flatten_policy policy = {.accept = within_limit, .data = (void *)options};
    return flatten_with_policy(module, target, &policy);
}

static bool run(ir_module *module, const pass_step *step, const pass_target *target)
{
    return flatten(module, step->options, target);
}

#define OPTION(name, kind, field, ...)                                                             \
    {                                                                                              \
        name, PASS_OPTION_##kind, offsetof(flatten_options, field), .help = __VA_ARGS__            \
    }

static const pass_option option_table[] = {
    OPTION("limit", LIMIT, limit, "the most instructions on both sides together (8)"),
    OPTION("uniform-limit", LIMIT, uniform_limit, "the same for a uniform condition (as limit)"),
    OPTION("expensive", SWITCH, expensive,
           "flatten sin, cos, exp2, log2, pow, rcp, rsq, div, rem (yes)"),
    OPTION("keep", SET, keep, "keep a side with any of these, or sqrt, behind its branch",
           ir_uses_names),
    OPTION("loads", SWITCH, loads, "flatten loads of uniforms, push constants and tables (yes)"),
    OPTION("indirect", SWITCH, indirect, "flatten indexed loads, clamping the index (yes)"),
    OPTION("discard", SWITCH, discard, "turn discards into one conditional discard (yes)"),
    OPTION("textures", SWITCH, textures, "flatten texture samples (only with limit=all)"),
    OPTION("moves", SWITCH, moves, "flatten an if that only moves values, against its hint (no)"),
    {0},
};

const pass_info flatten_pass = {
    .name = "flatten",
    .summary = "turn if/else into selects, innermost first",
    .options = option_table,
    .defaults = &(const flatten_options)FLATTEN_OPTIONS_DEFAULT,
    .options_size = sizeof(flatten_options),
    .run = run,
};
