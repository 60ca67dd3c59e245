#include "tests/support/simulate.h"

#include <math.h>
#include <string.h>

static const char prelude[] = "#version 450\n"
                              "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
                              "#extension GL_EXT_shader_atomic_int64 : enable\n"
                              "#extension GL_EXT_shader_atomic_float : enable\n"
                              "#extension GL_EXT_nonuniform_qualifier : enable\n"
                              "#extension GL_EXT_buffer_reference : enable\n"
                              "#extension GL_EXT_demote_to_helper_invocation : enable\n"
                              "#extension GL_EXT_debug_printf : enable\n"
                              "#extension GL_ARB_sparse_texture2 : enable\n"
                              "#extension GL_ARB_sparse_texture_clamp : enable\n"
                              "#extension GL_KHR_shader_subgroup_vote : enable\n"
                              "#extension GL_KHR_shader_subgroup_ballot : enable\n"
                              "#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
                              "#extension GL_KHR_shader_subgroup_shuffle : enable\n"
                              "#extension GL_KHR_shader_subgroup_shuffle_relative : enable\n"
                              "#extension GL_KHR_shader_subgroup_clustered : enable\n"
                              "#extension GL_KHR_shader_subgroup_quad : enable\n"
                              "#define id gl_GlobalInvocationID.x\n"
                              "layout(binding = 0) buffer Out { uint o[]; };\n"
                              "#line 1\n";

static void free_resource(void *pointer)
{
    workload_resource *resource = pointer;
    g_clear_pointer(&resource->bytes, g_bytes_unref);
    g_clear_pointer(&resource->layout, g_bytes_unref);
}

test_simulation *test_simulation_new(const char *extension, const char *source, uint32_t x,
                                     uint32_t y)
{
    g_autofree char *text =
        g_strconcat(g_str_equal(extension, "spvasm") ? "" : prelude, source, NULL);
    test_simulation *run = g_new0(test_simulation, 1);
    run->module = test_shader(extension, text);
    run->memory = arena_new();
    run->options = SIM_OPTIONS_DEFAULT;
    run->draw.resources = g_ptr_array_new_with_free_func(free_resource);
    run->draw.inputs = g_array_new(FALSE, FALSE, sizeof(workload_input));
    run->data = (workload){.stage = ir_entry_stage(run->module),
                           .size = {x, y, 1},
                           .draw_count = 1,
                           .draws = &run->draw};
    static const uint32_t zeros[TEST_RUN_WORDS];
    test_simulation_buffer(run, WORKLOAD_STORAGE_BUFFER, 0, zeros, sizeof zeros);
    return run;
}

void test_simulation_free(test_simulation *run)
{
    sim_result_free(run->result);
    g_ptr_array_unref(run->draw.resources);
    g_array_unref(run->draw.inputs);
    arena_free(run->memory);
    ir_module_free(run->module);
    g_free(run);
}

static workload_resource *add_resource(test_simulation *run, workload_resource_kind kind,
                                       uint32_t binding)
{
    workload_resource *resource = arena_array(run->memory, workload_resource, 1);
    *resource = (workload_resource){.kind = kind, .binding = binding};
    resource->writable = kind == WORKLOAD_STORAGE_BUFFER || kind == WORKLOAD_STORAGE_IMAGE ||
                         kind == WORKLOAD_ADDRESSED_BUFFER;
    for (uint32_t i = 0; i < run->draw.resources->len; i++) {
        const workload_resource *other = run->draw.resources->pdata[i];
        resource->element += other->binding == binding && other->kind == kind;
    }
    g_ptr_array_add(run->draw.resources, resource);
    return resource;
}

workload_resource *test_simulation_buffer(test_simulation *run, workload_resource_kind kind,
                                          uint32_t binding, const void *bytes, size_t size)
{
    workload_resource *resource = add_resource(run, kind, binding);
    resource->bytes = g_bytes_new(bytes, size);
    resource->layout = g_bytes_new_take(g_malloc0(size), size);
    return resource;
}

static uint32_t float_word(float value)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

workload_resource *test_simulation_image(test_simulation *run, workload_resource_kind kind,
                                         uint32_t binding, workload_image shape)
{
    shape.layers = MAX(shape.layers, 1);
    shape.level_count = MAX(shape.level_count, 1);
    for (uint32_t index = 0; index < shape.level_count; index++) {
        workload_level *level = &shape.levels[index];
        level->width = MAX(shape.levels[0].width >> index, 1);
        level->height = MAX(shape.levels[0].height >> index, 1);
        level->depth = MAX(shape.levels[0].depth >> index, 1);
        uint32_t area = level->width * level->height, count = area * level->depth * shape.layers;
        level->texels = arena_array(run->memory, uint32_t, 4 * (size_t)count);
        for (uint32_t i = 0; i < 4 * count; i++) {
            uint32_t texel = i / 4, value = i % 4 + 1;
            if (value == 1)
                value = texel % level->width + texel % area / level->width * 10 +
                        texel / area * 100 + index * 1000;
            level->texels[i] =
                shape.kind == WORKLOAD_TEXEL_FLOAT ? float_word((float)value) : value;
        }
    }
    workload_resource *resource = add_resource(run, kind, binding);
    resource->image = arena_array(run->memory, workload_image, 1);
    *resource->image = shape;
    return resource;
}

void test_simulation_input(test_simulation *run, uint32_t location, uint32_t component,
                           const float plane[3])
{
    uint32_t width = run->data.size[0], height = run->data.size[1];
    workload_input input = {.location = location,
                            .component = component,
                            .scalar = WORKLOAD_FLOAT32,
                            .words = arena_array(run->memory, uint32_t, (size_t)width * height),
                            .planar = true,
                            .plane = {plane[0], plane[1], plane[2]}};
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++)
            input.words[y * width + x] =
                float_word(plane[0] + plane[1] * ((float)x + 0.5f) + plane[2] * ((float)y + 0.5f));
    }
    g_array_append_val(run->draw.inputs, input);
}

static void assert_same(const sim_result *a, const sim_result *b)
{
    assert_int_equal(a->outputs->len, b->outputs->len);
    for (uint32_t i = 0; i < a->outputs->len; i++) {
        const workload_output *first = a->outputs->pdata[i], *second = b->outputs->pdata[i];
        assert_true(g_bytes_equal(first->bytes, second->bytes));
    }
    assert_memory_equal(a->profile->slots, b->profile->slots,
                        a->profile->slot_count * sizeof *a->profile->slots);
    assert_int_equal(g_strcmp0(a->undefined, b->undefined), 0);
}

const uint32_t *test_simulation_go(test_simulation *run)
{
    g_clear_pointer(&run->result, sim_result_free);
    for (sim_vectors vectors = SIM_VECTORS_BEST; vectors <= SIM_VECTORS_PORTABLE; vectors++) {
        g_autoptr(GError) error = NULL;
        run->options.vectors = vectors;
        sim_result *result = sim_run(run->module, &run->data, &run->options, &error);
        test_no_error(error);
        if (run->result)
            assert_same(run->result, result);
        sim_result_free(run->result);
        run->result = result;
    }
    return test_simulation_output(run, "set0.binding0");
}

const uint32_t *test_simulation_output(const test_simulation *run, const char *key)
{
    for (uint32_t i = 0; i < run->result->outputs->len; i++) {
        const workload_output *output = run->result->outputs->pdata[i];
        if (g_str_equal(output->key, key))
            return g_bytes_get_data(output->bytes, NULL);
    }
    fail_msg("no output %s", key);
    abort();
}

void test_simulation_refused(test_simulation *run, const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_null(sim_run(run->module, &run->data, &run->options, &error));
    assert_true(g_error_matches(error, WAVECOST_ERROR, ERROR_UNSUPPORTED));
    test_contains(error->message, part);
}

char *test_cases_source(const char *start, const test_case *cases, size_t count)
{
    GString *source = g_string_new(start);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(source,
                               "\n{ uvec2 w = unpackDouble2x32(double(%s));"
                               " o[%zu] = w.x; o[%zu] = w.y; }",
                               cases[i].expression, 2 * i, 2 * i + 1);
    return g_string_free(g_string_append(source, "\n}\n"), FALSE);
}

void test_cases_check(test_simulation *run, const test_case *cases, size_t count)
{
    const uint32_t *words = test_simulation_go(run);
    unsigned wrong = 0;
    for (size_t i = 0; i < count; i++) {
        double value, expected = cases[i].expected;
        memcpy(&value, words + 2 * i, sizeof value);
        double tolerance = expected == rint(expected) ? 0 : 1e-5 * fabs(expected);
        if (value == expected || fabs(value - expected) <= tolerance)
            continue;
        print_error("%s is %.17g, not %.17g\n", cases[i].expression, value, expected);
        wrong++;
    }
    assert_int_equal(wrong, 0);
    assert_null(run->result->undefined);
}
