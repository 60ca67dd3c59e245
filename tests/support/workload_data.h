/* Looks into a workload. Each helper fails the running test if what it looks for is missing. */
#pragma once

#include "harness/workload/workload.h"
#include "tests/support/shader.h"

static inline const workload_resource *data_resource(const workload *data, uint32_t draw,
                                                     const char *name)
{
    const GPtrArray *resources = data->draws[draw].resources;
    for (uint32_t i = 0; i < resources->len; i++) {
        const workload_resource *resource = resources->pdata[i];
        if (g_str_equal(resource->name, name))
            return resource;
    }
    fail_msg("no resource '%s'", name);
    abort();
}

static inline size_t data_size(const workload *data, const char *name)
{
    return g_bytes_get_size(data_resource(data, 0, name)->bytes);
}

static inline const float *data_floats(const workload *data, uint32_t draw, const char *name)
{
    return g_bytes_get_data(data_resource(data, draw, name)->bytes, NULL);
}

static inline const int32_t *data_integers(const workload *data, uint32_t draw, const char *name)
{
    return g_bytes_get_data(data_resource(data, draw, name)->bytes, NULL);
}

static inline const workload_input *data_input(const workload *data, uint32_t location,
                                               uint32_t component)
{
    const GArray *inputs = data->draws[0].inputs;
    for (uint32_t i = 0; i < inputs->len; i++) {
        const workload_input *input = &g_array_index(inputs, workload_input, i);
        if (input->location == location && input->component == component)
            return input;
    }
    fail_msg("no input at location %u, component %u", location, component);
    abort();
}
