/* One copy of each type and constant that the builder asks for. */
#include "ir/builder.h"
#include "ir/inst_set.h"
#include "ir/type.h"

static guint global_hash(gconstpointer key)
{
    const ir_inst *inst = key;
    guint hash = inst->op * 31 + (inst->type ? inst->type->id : 0);
    for (uint32_t i = 0; i < inst->operand_count; i++)
        hash = hash * 31 + (ir_arg(inst, i) ? ir_arg(inst, i)->id : ir_literal(inst, i));
    return hash;
}

static gboolean global_equal(gconstpointer left, gconstpointer right)
{
    const ir_inst *a = left, *b = right;
    return a->type == b->type && ir_same_words(a, b);
}

static bool has_only_names(const ir_inst *inst)
{
    ir_foreach_decoration(decoration, inst) {
        if (decoration->op != SpvOpName)
            return false;
    }
    return true;
}

static ir_inst *intern(ir_module *module, ir_op op, ir_inst *type, ir_operand *operands,
                       uint32_t count)
{
    if (!module->interned) {
        module->interned = g_hash_table_new(global_hash, global_equal);
        ir_foreach_global(inst, module, IR_SECTION_GLOBALS) {
            if (has_only_names(inst) && !g_hash_table_contains(module->interned, inst))
                g_hash_table_add(module->interned, inst);
        }
    }
    ir_inst key = {.op = op, .type = type, .operands = operands, .operand_count = count};
    ir_inst *inst = g_hash_table_lookup(module->interned, &key);
    if (inst && inst->list)
        return inst;
    inst = ir_inst_copy(module, &key);
    inst->id = module->id_bound++;
    ir_list_append(&module->sections[IR_SECTION_GLOBALS], inst);
    g_hash_table_add(module->interned, inst);
    return inst;
}

ir_inst *ir_bool_type(ir_module *module)
{
    return intern(module, SpvOpTypeBool, NULL, NULL, 0);
}

ir_inst *ir_int_type(ir_module *module, uint32_t bits, bool is_signed)
{
    return intern(module, SpvOpTypeInt, NULL,
                  (ir_operand[]){{.literal = bits}, {.literal = is_signed}}, 2);
}

ir_inst *ir_float_type(ir_module *module, uint32_t bits)
{
    return intern(module, SpvOpTypeFloat, NULL, (ir_operand[]){{.literal = bits}}, 1);
}

ir_inst *ir_vector_type(ir_module *module, ir_inst *scalar, uint32_t width)
{
    if (width == 1)
        return scalar;
    return intern(module, SpvOpTypeVector, NULL,
                  (ir_operand[]){{.def = scalar}, {.literal = width}}, 2);
}

ir_inst *ir_pointer_type(ir_module *module, SpvStorageClass storage, ir_inst *pointee)
{
    return intern(module, SpvOpTypePointer, NULL,
                  (ir_operand[]){{.literal = storage}, {.def = pointee}}, 2);
}

ir_inst *ir_constant_composite(ir_module *module, ir_inst *type, ir_inst *const *members)
{
    uint32_t count = ir_type_member_count(type);
    g_autofree ir_operand *operands = g_new0(ir_operand, count);
    for (uint32_t i = 0; i < count; i++)
        operands[i].def = members[i];
    return intern(module, SpvOpConstantComposite, type, operands, count);
}

ir_inst *ir_constant(ir_module *module, ir_inst *type, uint64_t bits)
{
    if (type->op == SpvOpTypeVector) {
        g_autofree ir_inst **members = g_new0(ir_inst *, ir_type_width(type));
        for (uint32_t i = 0; i < ir_type_width(type); i++)
            members[i] = ir_constant(module, ir_arg(type, 0), bits);
        return ir_constant_composite(module, type, members);
    }
    if (type->op == SpvOpTypeBool)
        return intern(module, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type, NULL, 0);
    /* SPIR-V wants a narrow signed literal sign-extended, and any other zero-extended. */
    uint32_t size = ir_type_bits(type);
    if (size < 32) {
        bits &= (1u << size) - 1;
        if (type->op == SpvOpTypeInt && ir_literal(type, 1) && bits << 1 >> size)
            bits |= UINT64_MAX << size;
    }
    ir_operand words[] = {{.literal = (uint32_t)bits}, {.literal = (uint32_t)(bits >> 32)}};
    return intern(module, SpvOpConstant, type, words, size > 32 ? 2 : 1);
}

ir_inst *ir_undef(ir_module *module, ir_inst *type)
{
    return intern(module, SpvOpUndef, type, NULL, 0);
}
