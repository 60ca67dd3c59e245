/* Workload files. The JSON here is written with ' for ". */
#include "base/file.h"
#include "harness/input/normalise.h"
#include "harness/workload/number.h"
#include "harness/workload/png.h"
#include "tests/support/workload_data.h"

/* In `scene`, by words: count 0, lights 4 and 8 (the power is the last of each), basis 12 and 16.
 */
static const char compute[] =
    "layout(local_size_x = 16) in; struct Light { vec3 colour; float power; };"
    "layout(binding = 0) uniform Scene { uint count; Light lights[2]; mat2 basis; } scene;"
    "layout(set = 1, binding = 2) buffer Data { float data[]; };"
    "layout(binding = 3) uniform Unread { float spare, count; } unread;"
    "void main() { data[gl_GlobalInvocationID.x] *= scene.lights[1].power; }";
static const char fragment[] =
    "layout(binding = 0) uniform sampler2D albedo; layout(location = 3) in vec2 uv;"
    "layout(location = 0) out vec4 colour; void main() { colour = texture(albedo, uv); }";

static workload_file *read_json(const char *json, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    return workload_file_read(test_file("w/test.json", text, -1), FILE_DEFAULT_LIMIT, error);
}

static workload *make_from(const ir_module *module, const workload_file *file, GError **error)
{
    workload_options options = WORKLOAD_OPTIONS_DEFAULT;
    options.file = file;
    return file ? workload_new(module, &options, error) : NULL;
}

static workload *make(const char *source, const char *json)
{
    g_autoptr(ir_module) module = test_shader(source == compute ? "comp" : "frag", source);
    g_autoptr(GError) error = NULL;
    g_autoptr(workload_file) file = read_json(json, &error);
    workload *data = make_from(module, file, &error);
    test_no_error(error);
    return data;
}

#define assert_floats(actual, ...)                                                                 \
    assert_memory_equal(actual, ((float[]){__VA_ARGS__}), sizeof((float[]){__VA_ARGS__}))

static void values_go_where_their_keys_say(void **state G_GNUC_UNUSED)
{
    g_autoptr(workload) data = make(
        compute, "\xef\xbb\xbf{'size': 20, 'draws': 2,\r\n 'inputs': {"
                 "'lights[1].colour.g': 9, 'Scene.lights.colour': [1, 2, 3], 'unread.spare': 1,"
                 "'binding0': {'lights': [{'power': 4}, {'power': {'per_draw': [5, 6]}}]},"
                 "'scene.basis': [[1, 2], [3, 4]], 'scene.basis[1][0]': 7, 'count': 4000000000,"
                 "'set1.binding2': [0.5, 1.5, 2.5]}}");
    assert_int_equal(data->size[0], 2);
    assert_int_equal(data->invocations, 64);
    assert_int_equal(data->draws[0].resources->len, 2);
    assert_int_equal((uint32_t)data_integers(data, 0, "scene")[0], 4000000000);
    assert_floats(data_floats(data, 0, "scene") + 4, 1, 2, 3, 4, 1, 9, 3, 5, 1, 2, 0, 0, 7, 4);
    assert_floats(data_floats(data, 1, "scene") + 11, 6);
    assert_int_equal(data_size(data, "Data"), 12);
    assert_floats(data_floats(data, 1, "Data"), 0.5f, 1.5f, 2.5f);
    assert_string_equal(data->origin, "file");
}

static void what_is_left_out_stays_synthetic(void **state G_GNUC_UNUSED)
{
    g_autoptr(workload) plain = make(compute, "{}");
    g_autoptr(workload) data = make(compute, "{'inputs': {'data[1]': 8}}");
    assert_string_equal(plain->origin, "synthetic");
    assert_string_equal(data->origin, "mixed");
    const float *before = data_floats(plain, 2, "Data");
    assert_floats(data_floats(data, 2, "Data"), before[0], 8, before[2]);
}

static void patterns_fill_arrays(void **state G_GNUC_UNUSED)
{
    g_autoptr(workload) ramp =
        make(compute, "{'inputs': {'data': {'pattern': 'ramp', 'from': 2, 'to': 4, 'size': 5},"
                      "'count': {'pattern': 'ramp', 'to': 30}}}");
    assert_floats(data_floats(ramp, 0, "Data"), 2, 2.5f, 3, 3.5f, 4);
    assert_int_equal(data_integers(ramp, 2, "scene")[0], 20);

    g_autoptr(workload) runs =
        make(compute, "{'size': 32000, 'draws': 1, 'inputs': {'data':"
                      "{'pattern': 'runs', 'probability': 0.25, 'length': 8}}}");
    const float *flags = data_floats(runs, 0, "Data");
    int on = 0, changes = 0;
    for (int i = 1; i < 32000; i++) {
        assert_true(i % 8 == 0 || flags[i] == flags[i - 1]);
        on += flags[i] == 1 && i % 8 == 0;
        changes += flags[i] != flags[i - 1];
    }
    /* Of 4,000 independent runs, within four standard deviations of p and of 2p(1 - p). */
    assert_in_range(on, 890, 1110);
    assert_in_range(changes, 1350, 1650);
}

static void patterns_fill_pictures(void **state G_GNUC_UNUSED)
{
    g_autoptr(workload) data = make(
        fragment, "{'size': [16, 16], 'inputs': {'location3.x': {'pattern': 'runs', 'length': 16},"
                  "'uv.y': {'pattern': 'ramp', 'to': 32, 'axis': 'y'},"
                  "'albedo': {'pattern': 'random', 'min': 2, 'max': 3, 'size': [5, 3]}}}");
    const workload_input *tiles = data_input(data, 3, 0), *ramp = data_input(data, 3, 1);
    assert_true(ramp->planar && !tiles->planar);
    assert_floats(ramp->plane, 0, 0, 2);
    for (int i = 0; i < 256; i++)
        assert_int_equal(tiles->words[i], tiles->words[i & ~0x33]);
    const workload_image *image = data_resource(data, 1, "albedo")->image;
    assert_int_equal(image->level_count, 3);
    for (int i = 0; i < 60; i++)
        assert_in_range(image->levels[0].texels[i], workload_float_word(2), workload_float_word(3));
}

static void keys_reach_through_addresses_and_descriptor_arrays(void **state G_GNUC_UNUSED)
{
    g_autoptr(workload) data =
        make("#version 450\n#extension GL_EXT_buffer_reference : require\n"
             "#extension GL_ARB_gpu_shader_int64 : require\n"
             "layout(buffer_reference) buffer Tints { vec4 tint[]; };"
             "layout(push_constant) uniform P { Tints typed; uint64_t plain; } p;"
             "layout(binding = 0) uniform sampler2D maps[3]; layout(location = 0) out vec4 colour;"
             "void main() { colour = p.typed.tint[1] + Tints(p.plain).tint[0]"
             "                     + texture(maps[2], vec2(0)); }",
             "{'inputs': {'p.typed.tint[1]': [1, 2, 3, 4], 'plain.tint.x': 5,"
             "'maps': 0, 'maps[2].g': 6}}");
    assert_floats(data_floats(data, 0, "typed") + 4, 1, 2, 3, 4);
    assert_floats(data_floats(data, 0, "plain"), 5);
    assert_floats(data_resource(data, 0, "maps[1]")->image->levels[0].texels, 0, 0, 0, 0);
    assert_floats(data_resource(data, 0, "maps[2]")->image->levels[0].texels, 0, 6, 0, 0);
}

static void write_png(void)
{
    g_autoptr(GBytes) png =
        workload_png_encode((uint8_t[]){255, 0, 51, 255, 0, 255, 51, 0}, 2, 1, NULL);
    test_file("w/két kép.png", g_bytes_get_data(png, NULL), (gssize)g_bytes_get_size(png));
    test_file("w/cut.png", g_bytes_get_data(png, NULL), (gssize)g_bytes_get_size(png) - 24);
}

static void files_are_found_beside_the_workload(void **state G_GNUC_UNUSED)
{
    test_file("w/raw/two.bin", (float[]){6, 7}, 8);
    g_autoptr(workload) raw = make(compute, "{'inputs': {'Data': {'file': 'raw/two.bin'},"
                                            "'lights.power': {'file': 'raw/two.bin'}}}");
    assert_int_equal(data_size(raw, "Data"), 8);
    assert_floats(data_floats(raw, 3, "Data"), 6, 7);
    assert_floats(data_floats(raw, 0, "scene") + 11, 7);

    write_png();
    g_autoptr(workload) data = make(fragment, "{'size': [2, 1], 'inputs': {"
                                              "'albedo': {'png': 'két kép.png'},"
                                              "'uv': {'png': 'két kép.png'}}}");
    const workload_image *image = data_resource(data, 0, "albedo")->image;
    assert_floats(image->levels[0].texels, 1, 0, 0.2f, 1, 0, 1, 0.2f, 0);
    assert_floats(image->levels[1].texels, 0.5f, 0.5f, 0.2f, 0.5f);
    assert_floats(data_input(data, 3, 1)->words, 0, 1);
}

static void mistakes_get_one_line_that_names_them(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *source, *json, *message;
    } cases[] = {
        {compute, "{'imputs': {}}", "'imputs'; did you mean 'inputs'"},
        {compute, "{'version': 2}", "needs a later wavecost"},
        {compute, "{'draws': 1.5}", "\"draws\" must be a whole number"},
        {compute, "{'size': 4, 'invocations': 4}", "not both"},
        {compute, "{'inputs': []}", "must be an object"},
        {compute, "{'inputs': {'bassis': 1}}", "did you mean 'basis'"},
        {compute, "{'inputs': {'set1.binding3': 1}}", "did you mean 'set1.binding2'"},
        {compute, "{'inputs': {'scene.lihgts[0]': 1}}", "did you mean 'lights'"},
        {compute, "{'inputs': {'scene': {'cuont': 1}}}", "'scene.cuont': unknown member"},
        {compute, "{'inputs': {'lights[2].power': 1}}", "past the last, 1"},
        {compute, "{'inputs': {'lights[x]': 1}}", "expected an index"},
        {compute, "{'inputs': {'count[0]': 1}}", "takes an index"},
        {compute, "{'inputs': {'data[5000]': 1}}", "larger \"size\""},
        {compute, "{'inputs': {'count': -1}}", "-1 does not fit the shader's 32-bit unsigned"},
        {compute, "{'inputs': {'count': 0.5}}", "0.5 does not fit"},
        {compute, "{'inputs': {'count': 'two.bin'}}", "not a string"},
        {compute, "{'inputs': {'basis': [1, 2, 3]}}", "'basis': expected 4 numbers, not 3"},
        {compute, "{'inputs': {'count': {'per_draw': [1, 2, 3]}}}", "of 4 entries"},
        {compute, "{'inputs': {'Data': {'length': 4, 'patern': 'runs'}}}", "mean 'pattern'"},
        {compute, "{'inputs': {'data': {'pattern': 'run'}}}", "did you mean 'runs'"},
        {compute, "{'inputs': {'data': {'pattern': 'runs', 'lenght': 2}}}", "mean 'length'"},
        {compute, "{'inputs': {'data': {'pattern': 'runs', 'probability': 2}}}", "from 0 to 1"},
        {compute, "{'inputs': {'data': {'pattern': 'random', 'min': 2}}}", "above \"max\""},
        {compute, "{'inputs': {'data': {'pattern': 'ramp', 'axis': 'y'}}}", "no axis \"y\""},
        {compute, "{'inputs': {'data': {'pattern': 'ramp', 'to': [1, 2]}}}", "for 1 component"},
        {compute, "{'inputs': {'data': {'value': 1, 'file': 'odd.bin'}}}", "give one of"},
        {compute, "{'inputs': {'data': {'file': 'absent.bin'}}}", "absent.bin"},
        {compute, "{'inputs': {'data': {'file': 'odd.bin'}}}", "has 5 bytes; expected 4"},
        {compute, "{'inputs': {'scene': {'file': 'odd.bin'}}}", "has 5 bytes; expected 80"},
        {compute, "{'inputs': {'basis': {'size': 2}}}", "takes a \"size\""},
        {compute, "{'inputs': {'data': [1, 2], 'Data': [1, 2, 3]}}", "a different size"},
        {fragment, "{'size': [2, 2, 2]}", "a width and a height"},
        {fragment, "{'inputs': {'uv.z': 1}}", "unknown member 'z'"},
        {fragment, "{'inputs': {'albedo': {'size': 4}}}", "takes 2 numbers"},
        {fragment, "{'inputs': {'albedo': {'png': 'cut.png'}}}", "cut.png: not a valid PNG"},
        {fragment, "{'inputs': {'uv': {'png': 'két kép.png'}}}", "the PNG is 2x1"},
    };
    write_png();
    test_file("w/odd.bin", "12345", 5);
    g_autoptr(ir_module) kernel = test_shader("comp", compute);
    g_autoptr(ir_module) painter = test_shader("frag", fragment);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(workload_file) file = read_json(cases[i].json, &error);
        if (make_from(cases[i].source == compute ? kernel : painter, file, &error))
            fail_msg("accepted %s", cases[i].json);
        assert_int_equal(error->code, ERROR_INPUT);
        test_contains(error->message, "test.json: ");
        test_contains(error->message, cases[i].message);
        assert_null(strchr(error->message, '\n'));
    }
}

static void huge_sizes_are_refused_before_they_are_allocated(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"{'size': [2000000000, 2000000000]}", "--max-invocations"},
        {"{'inputs': {'albedo': {'value': 1, 'size': [2000000000, 2000000000]}}}",
         "--max-workload-memory"},
    };
    g_autoptr(ir_module) module = test_shader("frag", fragment);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(workload_file) file = read_json(cases[i][0], &error);
        assert_null(make_from(module, file, &error));
        test_contains(error->message, cases[i][1]);
    }
}

static void one_number_can_be_replaced(void **state G_GNUC_UNUSED)
{
    g_autoptr(ir_module) module = test_shader("comp", compute);
    g_autoptr(GError) error = NULL;
    g_autoptr(workload_file) file = read_json(
        "{'draws': 2, 'inputs': {'data': {'pattern': 'runs'}, 'scene.basis': [1, 2, 3, 4]}}", NULL);
    assert_true(workload_file_set(file, "data.probability", 1, NULL));
    assert_true(workload_file_set(file, "inputs.data.on", 0.25, NULL));
    assert_true(workload_file_set(file, "scene.basis.1", 8, NULL));
    assert_true(workload_file_set(file, "draws", 3, NULL));
    assert_false(workload_file_set(file, "draws", 0, NULL));
    g_autoptr(workload) data = make_from(module, file, NULL);
    assert_int_equal(data->draw_count, 3);
    assert_floats(data_floats(data, 0, "Data"), 0.25f, 0.25f, 0.25f, 0.25f, 0.25f, 0.25f);
    assert_floats(data_floats(data, 0, "scene") + 12, 1, 8);
    assert_false(workload_file_set(file, "data.lenght", 1, &error));
    test_contains(error->message, "did you mean 'data.length'");
}

static void constants_are_set_by_name_or_id(void **state G_GNUC_UNUSED)
{
    const char *path = test_file("constants.comp",
                                 "#version 450\nlayout(local_size_x_id = 7) in;"
                                 "layout(constant_id = 1) const int COUNT = 1;"
                                 "layout(constant_id = 2) const bool SINE = false;"
                                 "layout(binding = 0) buffer B { float x; float y[COUNT]; } b;"
                                 "void main() { if (SINE) b.x = sin(b.x); b.y[0] = 1; }",
                                 -1);
    g_autoptr(GPtrArray) shaders = input_load(path, &INPUT_OPTIONS_DEFAULT, NULL);
    ir_module *source = ((input_shader *)shaders->pdata[0])->module;
    g_autoptr(workload_file) file =
        read_json("{'constants': {'COUNT': 5, 'SINE': true, '7': 128}}", NULL);
    assert_true(workload_specialise(file, source, NULL));
    g_autoptr(ir_module) module = input_normalise(source, true, &INPUT_OPTIONS_DEFAULT, NULL);
    assert_int_equal(test_count(module, IR_GLSL(Sin)), 1);
    g_autoptr(workload) data = make_from(module, file, NULL);
    assert_int_equal(data->size[0], 8);
    assert_int_equal(data_size(data, "b"), 24);

    g_autoptr(GError) error = NULL;
    g_autoptr(workload_file) mistyped = read_json("{'constants': {'CUONT': 5}}", NULL);
    assert_false(workload_specialise(mistyped, source, &error));
    test_contains(error->message, "did you mean 'COUNT'");
    g_autoptr(workload_file) fraction = read_json("{'constants': {'COUNT': 0.5}}", NULL);
    assert_false(workload_specialise(fraction, source, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_go_where_their_keys_say),
        cmocka_unit_test(what_is_left_out_stays_synthetic),
        cmocka_unit_test(patterns_fill_arrays),
        cmocka_unit_test(patterns_fill_pictures),
        cmocka_unit_test(keys_reach_through_addresses_and_descriptor_arrays),
        cmocka_unit_test(files_are_found_beside_the_workload),
        cmocka_unit_test(mistakes_get_one_line_that_names_them),
        cmocka_unit_test(huge_sizes_are_refused_before_they_are_allocated),
        cmocka_unit_test(one_number_can_be_replaced),
        cmocka_unit_test(constants_are_set_by_name_or_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
