/* The decorations and names that hang on an instruction. */
#include "ir/ir.h"

/* Whether `decoration` is about `member`, in the whole or the member form of one instruction. */
static bool applies(const ir_inst *decoration, uint32_t member, ir_op whole, ir_op of_member)
{
    if (member == IR_WHOLE)
        return decoration->op == whole;
    return decoration->op == of_member && ir_literal(decoration, 0) == member;
}

bool ir_decorated(const ir_inst *inst, uint32_t member, SpvDecoration kind, uint32_t *value)
{
    uint32_t first = member != IR_WHOLE;
    ir_foreach_decoration(decoration, inst) {
        if (!applies(decoration, member, SpvOpDecorate, SpvOpMemberDecorate) ||
            ir_literal(decoration, first) != kind)
            continue;
        if (value)
            *value = decoration->operand_count > first + 1 ? ir_literal(decoration, first + 1) : 0;
        return true;
    }
    return false;
}

char *ir_name(const ir_inst *inst, uint32_t member)
{
    uint32_t first = member != IR_WHOLE;
    ir_foreach_decoration(decoration, inst) {
        if (applies(decoration, member, SpvOpName, SpvOpMemberName) &&
            ir_literal(decoration, first))
            return ir_string(decoration, first);
    }
    return NULL;
}

void ir_attach_decoration(ir_inst *inst, ir_inst *decoration)
{
    ir_inst **tail = &inst->decorations;
    while (*tail)
        tail = &(*tail)->next;
    *tail = decoration;
}

void ir_decorate(ir_module *module, ir_inst *inst, SpvDecoration kind)
{
    if (ir_decorated(inst, IR_WHOLE, kind, NULL))
        return;
    ir_inst *decoration = ir_inst_new(module, SpvOpDecorate, NULL, 1);
    decoration->operands[0].literal = kind;
    ir_attach_decoration(inst, decoration);
}
