#include "harness/vulkan/timing.h"

#include <math.h>

/* The fastest module's sample should last this long: far more than a launch or a timer's step, yet
 * short enough that most samples escape preemption. */
#define SAMPLE_NS 1e6
#define SAMPLE_TICKS 1000
/* Scaling stops before the slowest one's passes this, a hundredth of the usual watchdog. */
#define LONGEST_NS 2e7
#define MOST_GROWTH 16
/* Launching a pass takes a GPU some microseconds. */
#define SHORT_PASS_NS 1e5
#define WARM_UP_SHARE 0.1

typedef struct {
    const vulkan_contender *contenders;
    size_t count;
    uint32_t most_copies;
    double target;
    vulkan_amount amount;
    double fastest, slowest; /* of the modules, at `amount` */
} scaler;

/* Noise only adds, so each module's time is the least of a few. */
static bool probe(scaler *state, GError **error)
{
    state->fastest = INFINITY;
    state->slowest = 0;
    for (size_t i = 0; i < state->count; i++) {
        double least = INFINITY, time;
        for (int attempt = 0; attempt < 3 && least > state->target / 4; attempt++) {
            if (!vulkan_runner_sample(state->contenders[i].runner, state->contenders[i].pipeline,
                                      state->amount, &time, error))
                return false;
            least = fmin(least, time);
        }
        state->fastest = fmin(state->fastest, least);
        state->slowest = fmax(state->slowest, least);
    }
    return true;
}

static bool grow(scaler *state)
{
    double factor = fmin(1.25 * state->target / state->fastest, LONGEST_NS / state->slowest);
    factor = fmin(factor, MOST_GROWTH);
    vulkan_amount *amount = &state->amount;
    bool by_copies = amount->copies < state->most_copies;
    uint32_t *count = by_copies ? &amount->copies : &amount->passes;
    uint32_t most = by_copies ? state->most_copies : VULKAN_MAX_PASSES;
    if (state->fastest >= state->target || factor <= 1.1 || *count == most)
        return false;
    *count = (uint32_t)fmin(ceil(*count * factor), most);
    return true;
}

/* Also the warm-up: caches fill, drivers finish compiling, and as clocks rise the work grows. */
static bool scale(scaler *state, gint64 until, GError **error)
{
    do {
        if (!probe(state, error))
            return false;
    } while (grow(state) || g_get_monotonic_time() < until);
    return true;
}

static bool run_round(const scaler *state, vulkan_timing *timing, GError **error)
{
    g_autofree size_t *order = g_new0(size_t, timing->count);
    for (size_t i = 0; i < timing->count; i++) {
        size_t other = g_random_int_range(0, (gint32)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < timing->count; i++) {
        const vulkan_pipeline *pipeline = state->contenders[order[i]].pipeline;
        double time;
        if (!vulkan_runner_sample(state->contenders[order[i]].runner, pipeline, state->amount,
                                  &time, error))
            return false;
        timing->samples[order[i]][timing->rounds] =
            time / state->amount.copies / state->amount.passes / pipeline->layout->data->draw_count;
    }
    timing->rounds++;
    return true;
}

vulkan_timing *vulkan_time_pipelines(const vulkan_contender *contenders, size_t count,
                                     double seconds, GError **error)
{
    const vulkan_layout *layout = contenders[0].pipeline->layout;
    double period = layout->device->properties.limits.timestampPeriod;
    scaler state = {.contenders = contenders,
                    .count = count,
                    .most_copies = UINT32_MAX,
                    .target = fmax(SAMPLE_NS, SAMPLE_TICKS * period),
                    .amount = {1, 1}};
    for (size_t i = 0; i < count; i++)
        state.most_copies = MIN(state.most_copies, vulkan_most_copies(contenders[i].pipeline));
    /* Some drivers compile at the first run. */
    if (!probe(&state, error))
        return NULL;
    gint64 start = g_get_monotonic_time();
    double budget = seconds * (double)count * G_TIME_SPAN_SECOND;
    if (!scale(&state, start + (gint64)(WARM_UP_SHARE * budget), error))
        return NULL;

    g_autoptr(vulkan_timing) timing = g_new(vulkan_timing, 1);
    *timing = (vulkan_timing){.count = count,
                              .amount = state.amount,
                              .too_small = state.fastest / state.amount.passes < SHORT_PASS_NS,
                              .samples = g_new(double *, count)};
    for (size_t i = 0; i < timing->count; i++)
        timing->samples[i] = g_new(double, VULKAN_MOST_ROUNDS);
    /* When to stop must not depend on the result, or the interval would be too narrow. */
    while (
        timing->rounds < VULKAN_LEAST_ROUNDS ||
        (timing->rounds < VULKAN_MOST_ROUNDS && g_get_monotonic_time() < start + (gint64)budget)) {
        if (!run_round(&state, timing, error))
            return NULL;
    }
    return g_steal_pointer(&timing);
}

vulkan_timing *vulkan_time_modules(vulkan_device *device, const workload *data,
                                   const ir_module *const *modules, size_t count,
                                   const vulkan_timing_options *options, GError **error)
{
    g_autoptr(vulkan_layout) layout = vulkan_layout_new(device, modules[0], data, error);
    g_autoptr(vulkan_runner) runner = layout ? vulkan_runner_new(layout, modules[0], error) : NULL;
    if (!runner)
        return NULL;
    g_autoptr(GPtrArray) pipelines =
        g_ptr_array_new_with_free_func((GDestroyNotify)vulkan_pipeline_free);
    vulkan_pipeline_options wanted = {.purpose = VULKAN_TO_TIME, .pin = options->pin};
    g_autofree vulkan_contender *contenders = g_new0(vulkan_contender, count);
    for (size_t i = 0; i < count; i++) {
        vulkan_pipeline *pipeline = vulkan_pipeline_new(layout, modules[i], &wanted, error);
        if (!pipeline)
            return NULL;
        pipeline->can_overlap &= !options->alone;
        g_ptr_array_add(pipelines, pipeline);
        contenders[i] = (vulkan_contender){runner, pipeline};
    }
    return vulkan_time_pipelines(contenders, count, options->seconds, error);
}

void vulkan_timing_free(vulkan_timing *timing)
{
    if (!timing)
        return;
    for (size_t i = 0; i < timing->count; i++)
        g_free(timing->samples[i]);
    g_free(timing->samples);
    g_free(timing);
}
