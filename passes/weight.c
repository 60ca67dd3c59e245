#include "passes/weight.h"

#include "ir/type.h"
#include "passes/nir_count.h"

#define WEIGHT_TEXTURE 16
#define WEIGHT_BUFFER_LOAD 8
#define WEIGHT_INTEGER_DIVISION 16 /* no GPU has the instruction */

static uint8_t extra_weight(uint32_t use)
{
    if (use == IR_USES_POW)
        return 2 * WEIGHT_SPECIAL; /* a logarithm, a multiply and an exponential */
    return use & (IR_USES_DIV | IR_USES_REM) ? 0 : WEIGHT_SPECIAL - 1;
}

uint32_t weight_of(const ir_inst *inst, const ir_demand *demand)
{
    ir_op_class kind = ir_info(inst)->cost_class;
    if (kind == IR_CLASS_SAMPLE || kind == IR_CLASS_IMAGE)
        return WEIGHT_TEXTURE;
    if (inst->op == SpvOpLoad)
        return ir_pointer_is_storage_buffer(ir_arg(inst, 0)) ? WEIGHT_BUFFER_LOAD : 0;

    pass_target weights = {0};
    for (int bit = 0; bit < IR_USES_COUNT; bit++)
        weights.extra_count[bit] = extra_weight(1u << bit);
    nir_tally tally = {0};
    nir_count_add(&tally, inst, demand, &weights);
    bool divides = ir_is(inst, IR_TRAPS) && tally.uses;
    return tally.count * (divides ? WEIGHT_INTEGER_DIVISION : 1);
}
