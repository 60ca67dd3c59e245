#include "harness/vulkan/capture.h"

#include "harness/vulkan/interface.h"
#include "harness/workload/number.h"
#include "ir/block.h"
#include "ir/type.h"

#define OUTPUT_BYTES 16

typedef struct {
    ir_builder builder;
    const workload *data;
    const GPtrArray *outputs;
    ir_inst *buffer, *source; /* the latter is VertexIndex or FragCoord */
    ir_inst *first_word;      /* of this invocation, in output 0 */
} capturer;

static char *slot_key(const vulkan_slot *slot)
{
    return workload_output_key(slot->builtin != VULKAN_NO_BUILTIN, slot->builtin, slot->location,
                               slot->index);
}

static guint find_output(const GPtrArray *outputs, const char *key)
{
    guint i = 0;
    while (i < outputs->len && !g_str_equal(((workload_output *)outputs->pdata[i])->key, key))
        i++;
    return i;
}

static workload_output *add_output(GPtrArray *outputs, const workload *data, const char *key,
                                   const char *name)
{
    guint index = find_output(outputs, key);
    if (index == outputs->len) {
        bool fragment = data->stage == SpvExecutionModelFragment;
        workload_output output = {.key = g_strdup(key),
                                  .name = g_strdup(name ? name : key),
                                  .layout = g_bytes_new((uint8_t[OUTPUT_BYTES]){0}, OUTPUT_BYTES),
                                  .width = fragment ? data->size[0] : 0,
                                  .height = fragment ? data->size[1] : 0};
        g_ptr_array_add(outputs, g_memdup2(&output, sizeof output));
    }
    return outputs->pdata[index];
}

GPtrArray *vulkan_captured_outputs(const ir_module *module, const workload *data, GError **error)
{
    g_autoptr(GArray) slots = vulkan_slots(module, SpvStorageClassOutput, error);
    if (!slots)
        return NULL;
    GPtrArray *outputs = workload_outputs_new();
    for (guint i = 0; i < slots->len; i++) {
        const vulkan_slot *slot = &g_array_index(slots, vulkan_slot, i);
        g_autofree char *key = slot_key(slot), *name = ir_name(slot->variable, IR_WHOLE);
        workload_output *output = add_output(outputs, data, key, name);
        size_t size;
        uint8_t *layout = g_bytes_unref_to_data(output->layout, &size);
        for (size_t k = slot->component; k < MIN(slot->component + ir_type_width(slot->type), 4);
             k++)
            layout[4 * k] = workload_number_scalar(workload_number_of(slot->type));
        output->layout = g_bytes_new_take(layout, size);
    }
    if (data->stage == SpvExecutionModelFragment)
        add_output(outputs, data, "discarded", NULL);
    return outputs;
}

static ir_inst *add_buffer(ir_module *module, uint32_t binding)
{
    ir_inst *word = ir_int_type(module, 32, false);
    ir_inst *array = vulkan_add_type(module, SpvOpTypeRuntimeArray, &word, 1);
    ir_inst *block = vulkan_add_type(module, SpvOpTypeStruct, &array, 1);
    bool old = module->version < IR_VERSION(1, 3);
    vulkan_decorate(module, array, IR_WHOLE, SpvDecorationArrayStride, 4);
    vulkan_decorate(module, block, 0, SpvDecorationOffset, 0);
    ir_decorate(module, block, old ? SpvDecorationBufferBlock : SpvDecorationBlock);
    ir_inst *buffer = vulkan_add_variable(
        module, old ? SpvStorageClassUniform : SpvStorageClassStorageBuffer, block);
    vulkan_decorate(module, buffer, IR_WHOLE, SpvDecorationDescriptorSet, 0);
    vulkan_decorate(module, buffer, IR_WHOLE, SpvDecorationBinding, binding);
    return buffer;
}

static ir_inst *add_source(ir_module *module, bool fragment)
{
    SpvBuiltIn builtin = fragment ? SpvBuiltInFragCoord : SpvBuiltInVertexIndex;
    ir_inst *variable = vulkan_find_builtin(module, builtin);
    if (variable)
        return variable;
    variable = vulkan_add_variable(module, SpvStorageClassInput,
                                   fragment ? ir_vector_type(module, ir_float_type(module, 32), 4)
                                            : ir_int_type(module, 32, true));
    vulkan_decorate(module, variable, IR_WHOLE, SpvDecorationBuiltIn, builtin);
    return variable;
}

static ir_inst *invocation_index(capturer *state)
{
    ir_builder *builder = &state->builder;
    ir_inst *word = ir_int_type(builder->module, 32, false);
    ir_inst *source = ir_build(builder, SpvOpLoad, ir_pointee(state->source), state->source);
    if (state->data->stage == SpvExecutionModelVertex)
        return source;
    ir_inst *x = ir_build(builder, SpvOpConvertFToU, word, ir_build_extract(builder, source, 0));
    ir_inst *y = ir_build(builder, SpvOpConvertFToU, word, ir_build_extract(builder, source, 1));
    ir_inst *width = vulkan_word(builder->module, state->data->size[0]);
    return ir_build(builder, SpvOpIAdd, word, x, ir_build(builder, SpvOpIMul, word, y, width));
}

static ir_inst *as_word(ir_builder *builder, ir_inst *value)
{
    ir_module *module = builder->module;
    ir_inst *word = ir_int_type(module, 32, false), *real = ir_float_type(module, 32);
    if (ir_type_bits(value->type) == 32)
        return value->type == word ? value : ir_build(builder, SpvOpBitcast, word, value);
    if (!ir_type_is_float(value->type))
        return ir_build(builder, SpvOpUConvert, word, value);
    ir_inst *pair =
        ir_build(builder, SpvOpCompositeConstruct, ir_vector_type(module, real, 2),
                 ir_build(builder, SpvOpFConvert, real, value), ir_constant(module, real, 0));
    return ir_build(builder, IR_GLSL(PackHalf2x16), word, pair);
}

static void store_word(capturer *state, const char *key, uint32_t component, ir_inst *value)
{
    ir_builder *builder = &state->builder;
    ir_module *module = builder->module;
    guint output = find_output(state->outputs, key);
    if (output == state->outputs->len)
        return;
    uint32_t offset = output * state->data->size[0] * state->data->size[1] * 4 + component;
    ir_inst *index =
        ir_build(builder, SpvOpIAdd, value->type, state->first_word, vulkan_word(module, offset));
    ir_inst *pointer = ir_pointer_type(module, ir_storage_class(state->buffer), value->type);
    ir_build(
        builder, SpvOpStore, NULL,
        ir_build(builder, SpvOpAccessChain, pointer, state->buffer, vulkan_word(module, 0), index),
        value);
}

static void store_slot(capturer *state, const vulkan_slot *slot)
{
    ir_builder *builder = &state->builder;
    g_autofree char *key = slot_key(slot);
    ir_inst *value = ir_build(builder, SpvOpLoad, slot->type,
                              vulkan_slot_pointer(builder, slot, slot->variable));
    uint32_t width = ir_type_width(slot->type);
    for (uint32_t i = 0; i < width; i++)
        store_word(state, key, slot->component + i,
                   as_word(builder, width > 1 ? ir_build_extract(builder, value, i) : value));
}

bool vulkan_capture_outputs(ir_module *module, const workload *data, const GPtrArray *outputs,
                            uint32_t binding, GError **error)
{
    g_autoptr(GArray) slots = vulkan_slots(module, SpvStorageClassOutput, error);
    if (!slots)
        return false;
    capturer state = {.data = data, .outputs = outputs, .buffer = add_buffer(module, binding)};
    state.source = add_source(module, data->stage == SpvExecutionModelFragment);
    ir_foreach_block(block, ir_entry_function(module)) {
        if (ir_block_terminator(block)->op != SpvOpReturn)
            continue;
        state.builder = (ir_builder){module, block, ir_block_terminator(block), NULL};
        state.first_word = ir_build(&state.builder, SpvOpIMul, ir_int_type(module, 32, false),
                                    invocation_index(&state), vulkan_word(module, 4));
        for (guint i = 0; i < slots->len; i++) {
            if (g_array_index(slots, vulkan_slot, i).used)
                store_slot(&state, &g_array_index(slots, vulkan_slot, i));
        }
        store_word(&state, "discarded", 0, vulkan_word(module, 0));
    }
    return true;
}
