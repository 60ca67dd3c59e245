/* What the passes, the simulator and the models know about each opcode. The rows are in
 * opcodes.def. */
#pragma once

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>
#include <stdint.h>

/* An SpvOp or, so that both kinds look alike, a GLSL.std.450 instruction: IR_GLSL(Sin). The
 * operands of the latter are its arguments alone. */
typedef uint32_t ir_op;
#define IR_GLSL_BASE 0x10000u
#define IR_GLSL(name) (IR_GLSL_BASE + GLSLstd450##name)

enum {
    /* No side effect, and the result depends on the operands alone. */
    IR_PURE = 1 << 0,
    /* The first two operands can swap. */
    IR_COMMUTATIVE = 1 << 1,
    /* Component i of the result reads only component i of each vector operand. */
    IR_COMPONENTWISE = 1 << 2,
    /* Some operand values are undefined behaviour, so it is not safe to speculate as it is. */
    IR_TRAPS = 1 << 3,
    /* No side effect, but reads memory or a texture. */
    IR_READS = 1 << 4,
    /* Reads the other lanes of its 2x2 quad. */
    IR_DERIVATIVE = 1 << 5,
    /* Depends on which lanes of the subgroup are active. */
    IR_SUBGROUP = 1 << 6,
    /* Must be neither removed nor moved. Any opcode without a row has this flag alone. */
    IR_SIDE_EFFECT = 1 << 7,
    IR_TERMINATOR = 1 << 8,
    /* Every active lane gets the same result, whatever the operands. */
    IR_UNIFORM_RESULT = 1 << 9,
};

/* The kind of work that an operation is. */
typedef enum {
    IR_CLASS_UNKNOWN,
    IR_CLASS_MOVE,     /* renames values: phis, swizzles, pointers, bit casts */
    IR_CLASS_MODIFIER, /* negate and abs */
    IR_CLASS_FLOAT,
    IR_CLASS_INTEGER,
    IR_CLASS_LOGIC, /* booleans, bits and shifts */
    IR_CLASS_COMPARE,
    IR_CLASS_SELECT,
    IR_CLASS_CONVERT,
    IR_CLASS_SPECIAL,   /* needs one of the IR_USES_ functions */
    IR_CLASS_GEOMETRIC, /* mixes the components of vectors and matrices */
    IR_CLASS_DERIVATIVE,
    IR_CLASS_SAMPLE, /* through a sampler, so any coordinate is safe */
    IR_CLASS_IMAGE,  /* fetches, reads and writes texels by index */
    IR_CLASS_QUERY,
    IR_CLASS_MEMORY,
    IR_CLASS_ATOMIC,
    IR_CLASS_BARRIER,
    IR_CLASS_SUBGROUP,
    IR_CLASS_CONTROL,
} ir_op_class;

/* The costly functions that an operation needs once it is expanded. */
enum {
    IR_USES_SIN = 1 << 0,
    IR_USES_COS = 1 << 1,
    IR_USES_EXP2 = 1 << 2,
    IR_USES_LOG2 = 1 << 3,
    IR_USES_POW = 1 << 4,
    IR_USES_RCP = 1 << 5,
    IR_USES_RSQ = 1 << 6,
    IR_USES_SQRT = 1 << 7,
    IR_USES_DIV = 1 << 8,
    IR_USES_REM = 1 << 9,
    IR_USES_COUNT = 10,
};
/* "sin", "cos" and so on, by bit, then NULL. */
extern const char *const ir_uses_names[IR_USES_COUNT + 1];

typedef struct {
    const char *name; /* "FAdd", "Sin"; NULL for an opcode without a row */
    uint16_t flags;
    ir_op_class cost_class;
    uint16_t uses;
    /* The ALU instructions that it is in Mesa's NIR when peephole select counts them: so many
     * for each component, and so many once. */
    int8_t nir_each, nir_once;
} ir_op_info;

/* Never NULL. */
const ir_op_info *ir_op_lookup(ir_op op);
/* A name for any opcode, for messages. */
const char *ir_op_name(ir_op op);
