/* Repeats the driver's calls of nir_opt_cse and nir_opt_peephole_select until nothing changes, as
 * its optimisation loop does. The user's options override those of the main call. */
#include "passes/mesa.h"

#include "passes/cse.h"

const char *const pass_mesa_versions[] = {"22.3", "26.1", NULL};

typedef struct {
    flatten_options flatten;
    int32_t version;
} mesa_options;

static bool parse_call(const char *call, flatten_options *options, GError **error)
{
    g_auto(GStrv) settings = g_strsplit(call, ":", -1);
    return pass_apply_settings(&flatten_pass, settings, options, error);
}

bool mesa_check_call(const char *call, GError **error)
{
    return parse_call(call, &(flatten_options){0}, error);
}

static flatten_options options_of_call(const pass_step *step, const char *call, bool is_main)
{
    const mesa_options *asked = step->options;
    mesa_options options = {.flatten = FLATTEN_OPTIONS_DEFAULT};
    /* In 22.3 a buffer load always blocks, and DontFlatten is absolute. */
    options.flatten.loads = options.flatten.moves = asked->version != PASS_MESA_22_3;
    parse_call(call, &options.flatten, NULL);
    flatten_options own = options.flatten;
    pass_apply_settings(&mesa_pass, step->settings, &options, NULL);
    if (is_main)
        return options.flatten;

    /* A lesser call may not do what the user has forbidden. */
    const flatten_options *user = &options.flatten;
    own.limit = MIN(own.limit, user->limit);
    if (user->uniform_limit != PASS_UNSET)
        own.uniform_limit = MIN(own.limit, user->uniform_limit);
    own.expensive &= user->expensive;
    own.indirect &= user->indirect;
    own.loads &= user->loads;
    own.discard &= user->discard;
    own.moves &= user->moves;
    own.keep = user->keep;
    own.except = user->except;
    return own;
}

GArray *mesa_calls(const pass_step *step, const pass_target *target)
{
    const mesa_options *asked = step->options;
    const char *const *texts = target->mesa_calls[asked->version];
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(flatten_options));
    for (int i = 0; texts && texts[i]; i++) {
        flatten_options options = options_of_call(step, texts[i], i == 0);
        g_array_append_val(calls, options);
    }
    return calls;
}

typedef struct {
    const mesa_policy *policy;
    guint call;
} current_call;

static bool ask_policy(const flatten_candidate *candidate, void *data)
{
    const current_call *current = data;
    return current->policy->accept(candidate, current->call, current->policy->data);
}

static bool has_if(const ir_module *module)
{
    ir_if shape;
    ir_foreach_block(block, ir_entry_function(module)) {
        if (ir_if_match(block, &shape))
            return true;
    }
    return false;
}

bool mesa_with_policy(ir_module *module, const pass_target *target, const mesa_policy *policy)
{
    current_call current = {policy, 0};
    flatten_policy one_call = {.accept = ask_policy, .data = &current};
    bool progress = false;
    /* CSE is here for the sake of the count, so with no if to count there is nothing to do. */
    for (bool again = policy->call_count > 0; again && has_if(module); progress |= again) {
        progress |= cse(module);
        again = false;
        for (current.call = 0; current.call < policy->call_count; current.call++)
            again |= flatten_with_policy(module, target, &one_call);
    }
    return progress;
}

static bool within_call(const flatten_candidate *candidate, guint call, void *calls)
{
    return flatten_allows(&((const flatten_options *)calls)[call], candidate);
}

static bool run(ir_module *module, const pass_step *step, const pass_target *target)
{
    g_autoptr(GArray) calls = mesa_calls(step, target);
    return mesa_with_policy(module, target, &(mesa_policy){calls->len, within_call, calls->data});
}

static bool try_run(ir_module *module, const pass_step *step, const pass_target *target,
                    bool *changed, GError **error)
{
    if (!flatten_force(module, step->options, changed, error))
        return false;
    *changed |= run(module, step, target);
    return true;
}

static const pass_option option_table[] = {
    {"version", PASS_OPTION_CHOICE, offsetof(mesa_options, version), "the Mesa release (26.1)",
     pass_mesa_versions},
    {0},
};

const pass_info mesa_pass = {
    .name = "mesa",
    .summary = "flatten as Mesa's driver does on that GPU; takes flatten's options too",
    .options = option_table,
    .extends = &flatten_pass,
    .defaults = &(const mesa_options){.version = PASS_MESA_26_1},
    .options_size = sizeof(mesa_options),
    .needs_gpu = true,
    .try_run = try_run,
};
