/* Gives each variable its memory: a region, a share of one, private rows, or an input's rows. */
#include "harness/sim/decode.h"
#include "harness/workload/number.h"

/* More than this many rows cannot fit in SIM_MAX_BYTES. */
#define MAX_PRIVATE_WORDS (SIM_MAX_BYTES / SIM_BATCH_LANES / 4)

static const GPtrArray *resources_of(const sim_decoder *decoder)
{
    return decoder->data->draws[0].resources;
}

static void set_region(sim_decoder *decoder, uint32_t index, sim_region_info info)
{
    GArray *regions = decoder->program->regions;
    g_array_set_size(regions, MAX(regions->len, index + 1));
    g_array_index(regions, sim_region_info, index) = info;
}

void sim_declare_regions(sim_decoder *decoder)
{
    const GPtrArray *resources = resources_of(decoder);
    set_region(decoder, 0, (sim_region_info){.kind = SIM_REGION_NONE});
    for (uint32_t i = 0; i < resources->len; i++) {
        const workload_resource *resource = resources->pdata[i];
        if (resource->kind == WORKLOAD_ADDRESSED_BUFFER)
            set_region(decoder, resource->binding + 1, (sim_region_info){SIM_REGION_RESOURCE, i});
    }
    decoder->program->addressed_regions = decoder->program->regions->len;
    set_region(decoder, decoder->program->addressed_regions,
               (sim_region_info){.kind = SIM_REGION_SHARED});
}

static void point_at(sim_decoder *decoder, const ir_inst *variable, uint32_t offset,
                     uint32_t region)
{
    uint32_t *rows = decoder->values[variable->id].rows = sim_words(decoder, 2);
    rows[0] = sim_constant(decoder, offset);
    rows[1] = sim_constant(decoder, region);
}

uint32_t sim_descriptor_count(const ir_inst *type)
{
    if (type->op != SpvOpTypeArray && type->op != SpvOpTypeRuntimeArray)
        return 1;
    return ir_type_member_count(type) * sim_descriptor_count(ir_arg(type, 0));
}

static bool binds(const ir_inst *variable, const ir_inst *type, const workload_resource *resource)
{
    if (ir_storage_class(variable) == SpvStorageClassPushConstant)
        return resource->kind == WORKLOAD_PUSH_CONSTANTS;
    uint32_t set = 0, binding = 0;
    ir_decorated(variable, IR_WHOLE, SpvDecorationDescriptorSet, &set);
    ir_decorated(variable, IR_WHOLE, SpvDecorationBinding, &binding);
    if (resource->set != set || resource->binding != binding)
        return false;
    if (type->op == SpvOpTypeStruct)
        return resource->kind == WORKLOAD_UNIFORM_BUFFER ||
               resource->kind == WORKLOAD_STORAGE_BUFFER;
    return type->op == SpvOpTypeSampler || resource->image;
}

static void declare_descriptors(sim_decoder *decoder, const ir_inst *variable)
{
    const ir_inst *type = ir_pointee(variable);
    while (type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray)
        type = ir_arg(type, 0);
    const GPtrArray *resources = resources_of(decoder);
    uint32_t first = decoder->program->regions->len;
    for (uint32_t i = 0; i < resources->len; i++) {
        const workload_resource *resource = resources->pdata[i];
        if (binds(variable, type, resource))
            set_region(decoder, first + resource->element,
                       (sim_region_info){SIM_REGION_RESOURCE, i});
    }
    uint32_t count = decoder->program->regions->len - first;
    if (!count && type->op != SpvOpTypeSampler) {
        g_autofree char *name = ir_name(variable, IR_WHOLE);
        sim_refuse(decoder, "the uniform '%s' (Op%s), for which the workload has no data",
                   name ? name : "", ir_op_name(type->op));
    }
    decoder->values[variable->id].layout.descriptors = count;
    point_at(decoder, variable, 0, first);
}

static void declare_private(sim_decoder *decoder, const ir_inst *variable)
{
    uint32_t words = sim_type_words(decoder, ir_pointee(variable));
    if (words > MAX_PRIVATE_WORDS - decoder->program->private_rows) {
        sim_refuse(decoder, "variables that need over %u MiB for %u invocations",
                   SIM_MAX_BYTES >> 20, decoder->program->lanes);
        return;
    }
    point_at(decoder, variable, 4 * decoder->program->private_rows, 0);
    decoder->program->private_rows += words;
    if (variable->operand_count > 1)
        sim_emit_store(decoder, variable, sim_rows(decoder, ir_arg(variable, 1)));
}

/* Its only possible initialiser is zero, which is how shared memory starts. */
static void declare_shared(sim_decoder *decoder, const ir_inst *variable)
{
    sim_program *program = decoder->program;
    uint32_t words = sim_type_words(decoder, ir_pointee(variable));
    if (ir_decorated(variable, IR_WHOLE, SpvDecorationAliased, NULL))
        sim_refuse(decoder, "shared blocks that alias each other");
    else if (words > (SIM_MAX_BYTES - program->shared_bytes) / 4)
        sim_refuse(decoder, "over %u MiB of shared memory", SIM_MAX_BYTES >> 20);
    point_at(decoder, variable, program->shared_bytes, program->addressed_regions);
    program->shared_bytes += 4 * words;
}

static void read_placement(const ir_inst *inst, uint32_t member, sim_interface_word *next)
{
    uint32_t builtin;
    if (ir_decorated(inst, member, SpvDecorationBuiltIn, &builtin)) {
        next->is_builtin = true;
        next->builtin = builtin;
        next->location = next->component = 0;
    }
    ir_decorated(inst, member, SpvDecorationLocation, &next->location);
    ir_decorated(inst, member, SpvDecorationComponent, &next->component);
    ir_decorated(inst, member, SpvDecorationIndex, &next->index);
}

static void list_vector(sim_decoder *decoder, const ir_inst *type, sim_interface_word *next,
                        GArray *words)
{
    uint32_t start = next->component;
    workload_scalar scalar = workload_number_scalar(workload_number_of(type));
    for (uint32_t i = 0; i < sim_type_words(decoder, type); i++, next->component++) {
        next->location += next->component / 4;
        next->component %= 4;
        next->scalar = ir_type_bits(type) == 64 && i % 2 ? WORKLOAD_BITS : scalar;
        g_array_append_val(words, *next);
        next->private_row++;
    }
    if (!next->is_builtin) {
        next->location++;
        next->component = start;
    }
}

static void list_words(sim_decoder *decoder, const ir_inst *type, sim_interface_word *next,
                       GArray *words)
{
    if (!ir_type_is_composite(type) || type->op == SpvOpTypeVector) {
        list_vector(decoder, type, next, words);
        return;
    }
    /* Every vertex of the triangle has the value of the fragment. */
    bool per_vertex = type == ir_pointee(next->variable) &&
                      ir_decorated(next->variable, IR_WHOLE, SpvDecorationPerVertexKHR, NULL);
    uint32_t start = next->location;
    for (uint32_t member = 0; member < ir_type_member_count(type); member++) {
        if (type->op == SpvOpTypeStruct) {
            next->component = 0;
            read_placement(type, member, next);
        } else if (per_vertex) {
            next->location = start;
        }
        list_words(decoder, ir_type_member(type, member), next, words);
    }
}

static void list_interface(sim_decoder *decoder, const ir_inst *variable, GArray *words)
{
    sim_interface_word next = {.variable = variable, .private_row = decoder->program->private_rows};
    read_placement(variable, IR_WHOLE, &next);
    list_words(decoder, ir_pointee(variable), &next, words);
}

static uint32_t global_id(sim_decoder *decoder, uint32_t axis)
{
    uint32_t group = sim_preset(decoder, SIM_ROW_GROUP_ID, axis);
    return sim_word_op(decoder, SIM_IADD,
                       sim_word_with(decoder, SIM_IMUL, group, decoder->program->local_size[axis]),
                       sim_preset(decoder, SIM_ROW_LOCAL_ID, axis));
}

static uint32_t fragment_coordinate(sim_decoder *decoder, uint32_t axis)
{
    sim_number half = sim_real(decoder, NARROW(0), axis == 3 ? 1 : 0.5);
    if (axis > 1)
        return half.low;
    return ADD(UNARY(UINT_TO_FLOAT, NARROW(sim_preset(decoder, SIM_ROW_POSITION, axis))), half).low;
}

static uint32_t builtin_row(sim_decoder *decoder, SpvBuiltIn builtin, uint32_t word)
{
    uint32_t axis = word % 3;
    switch (builtin) {
    case SpvBuiltInGlobalInvocationId:
        return global_id(decoder, axis);
    case SpvBuiltInLocalInvocationId:
        return sim_preset(decoder, SIM_ROW_LOCAL_ID, axis);
    case SpvBuiltInLocalInvocationIndex:
        return sim_preset(decoder, SIM_ROW_LOCAL_INDEX, 0);
    case SpvBuiltInWorkgroupId:
        return sim_preset(decoder, SIM_ROW_GROUP_ID, axis);
    case SpvBuiltInNumWorkgroups:
        return sim_constant(decoder, decoder->data->size[axis]);
    case SpvBuiltInWorkgroupSize:
        return sim_constant(decoder, decoder->program->local_size[axis]);
    case SpvBuiltInVertexIndex:
    case SpvBuiltInVertexId:
        return sim_preset(decoder, SIM_ROW_POSITION, 0);
    case SpvBuiltInFragCoord:
        return fragment_coordinate(decoder, word);
    case SpvBuiltInFrontFacing:
        return sim_constant(decoder, UINT32_MAX);
    case SpvBuiltInSampleMask:
        return sim_constant(decoder, word == 0);
    case SpvBuiltInSamplePosition:
        return sim_real(decoder, NARROW(0), 0.5).low;
    default: {
        uint32_t row = sim_subgroup_builtin(decoder, builtin, word);
        return row ? row : sim_constant(decoder, 0);
    }
    }
}

/* Whether every use reads a part that is known now. */
static bool is_read_directly(const ir_inst *pointer)
{
    ir_foreach_use(use, pointer) {
        const ir_inst *user = use->user;
        if (ir_is_access_chain(user)) {
            for (uint32_t i = 1; i < user->operand_count; i++) {
                if (!ir_is_constant(ir_arg(user, i)))
                    return false;
            }
            if (!is_read_directly(user))
                return false;
        } else if (user->block && user->type && user->type->op == SpvOpTypePointer) {
            return false;
        }
    }
    return true;
}

static void declare_input(sim_decoder *decoder, const ir_inst *variable)
{
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(sim_interface_word));
    list_interface(decoder, variable, words);
    sim_value *value = &decoder->values[variable->id];
    value->input_rows = sim_words(decoder, words->len);
    for (uint32_t i = 0; i < words->len; i++) {
        const sim_interface_word *word = &g_array_index(words, sim_interface_word, i);
        uint32_t slot = 4 * word->location + word->component;
        if (word->is_builtin)
            value->input_rows[i] = builtin_row(decoder, word->builtin, slot);
        else if (decoder->data->stage == SpvExecutionModelGLCompute)
            value->input_rows[i] = sim_constant(decoder, 0);
        else
            value->input_rows[i] = sim_preset(decoder, SIM_ROW_LOCATION, slot);
    }
    if (is_read_directly(variable)) {
        value->layout.input = variable;
        point_at(decoder, variable, 0, 0);
    } else {
        declare_private(decoder, variable);
        sim_emit_store(decoder, variable, value->input_rows);
    }
}

static bool is_used(const ir_inst *variable)
{
    ir_foreach_use(use, variable) {
        if (use->user->block || use->user->op == SpvOpVariable)
            return true;
    }
    return false;
}

void sim_declare_variable(sim_decoder *decoder, const ir_inst *variable)
{
    SpvStorageClass storage = ir_storage_class(variable);
    if (storage != SpvStorageClassOutput && !is_used(variable))
        return;
    if ((storage == SpvStorageClassInput || storage == SpvStorageClassOutput) &&
        sim_type_words(decoder, ir_pointee(variable)) > SIM_MAX_VALUE_WORDS) {
        sim_refuse(decoder, "an input or output of over %u words", SIM_MAX_VALUE_WORDS);
        return;
    }
    switch (storage) {
    case SpvStorageClassInput:
        declare_input(decoder, variable);
        break;
    case SpvStorageClassOutput:
        list_interface(decoder, variable, decoder->program->outputs);
        G_GNUC_FALLTHROUGH;
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
        declare_private(decoder, variable);
        break;
    case SpvStorageClassWorkgroup:
        declare_shared(decoder, variable);
        break;
    case SpvStorageClassUniform:
    case SpvStorageClassUniformConstant:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPushConstant:
        declare_descriptors(decoder, variable);
        break;
    default:
        sim_refuse(decoder, "variables of storage class %u", storage);
    }
}
