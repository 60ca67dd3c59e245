#include "ir/opcode.h"

#include "ir/spirv.h"

const char *const ir_uses_names[] = {"sin", "cos",  "exp2", "log2", "pow", "rcp",
                                     "rsq", "sqrt", "div",  "rem",  NULL};

#define EACH (IR_PURE | IR_COMPONENTWISE)
#define SWAPS (EACH | IR_COMMUTATIVE)
#define ROW(op, class, ...) {.name = #op, .cost_class = IR_CLASS_##class, .flags = __VA_ARGS__},

static const ir_op_info rows[] = {
    {.flags = IR_SIDE_EFFECT},
#define CORE ROW
#define GLSL ROW
#include "ir/opcodes.def"
#undef CORE
#undef GLSL
};

enum {
    ROW_UNKNOWN,
#define CORE(op, ...) ROW_CORE_##op,
#define GLSL(op, ...) ROW_GLSL_##op,
#include "ir/opcodes.def"
#undef CORE
#undef GLSL
};

static const uint16_t core_rows[] = {
#define CORE(op, ...) [SpvOp##op] = ROW_CORE_##op,
#define GLSL(...)
#include "ir/opcodes.def"
#undef CORE
#undef GLSL
};

static const uint16_t glsl_rows[] = {
#define CORE(...)
#define GLSL(op, ...) [GLSLstd450##op] = ROW_GLSL_##op,
#include "ir/opcodes.def"
#undef CORE
#undef GLSL
};

const ir_op_info *ir_op_lookup(ir_op op)
{
    if (op < G_N_ELEMENTS(core_rows))
        return &rows[core_rows[op]];
    if (op - IR_GLSL_BASE < G_N_ELEMENTS(glsl_rows))
        return &rows[glsl_rows[op - IR_GLSL_BASE]];
    return &rows[ROW_UNKNOWN];
}

const char *ir_op_name(ir_op op)
{
    const char *name = ir_op_lookup(op)->name;
    return name ? name : spirv_opcode_name(op < IR_GLSL_BASE ? op : SpvOpExtInst);
}
