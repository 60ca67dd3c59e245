/* Makes instructions at a cursor, and finds or makes the types and constants that they need. */
#pragma once

#include "ir/component.h"

typedef struct {
    ir_module *module;
    ir_block *block;
    ir_inst *before; /* NULL: at the end of `block` */
    /* New instructions take the source line of this one and, where they can, its
     * RelaxedPrecision and NoContraction. May be NULL. */
    const ir_inst *model;
} ir_builder;

/* Inserts before `inst`, which is also the model. */
ir_builder ir_builder_before(ir_inst *inst);
ir_builder ir_builder_at_end(ir_block *block, const ir_inst *model);

/* An instruction whose operands are `count` ids; it has a result unless `type` is NULL. */
ir_inst *ir_build_list(ir_builder *builder, ir_op op, ir_inst *type, ir_inst *const *args,
                       uint32_t count);
#define ir_build(builder, op, type, ...)                                                           \
    ir_build_list(builder, op, type, (ir_inst *[]){__VA_ARGS__},                                   \
                  sizeof((ir_inst *[]){__VA_ARGS__}) / sizeof(ir_inst *))

ir_inst *ir_build_extract(ir_builder *builder, ir_inst *composite, uint32_t index);
/* A defined component as a scalar. */
ir_inst *ir_build_component(ir_builder *builder, ir_component component);
/* Defined components as a vector, a constant if they all are; a scalar for a width of 1. */
ir_inst *ir_build_vector(ir_builder *builder, const ir_component *components, uint32_t width);
/* `value` in every component; `value` itself for a width of 1. */
ir_inst *ir_build_splat(ir_builder *builder, ir_inst *value, uint32_t width);
/* condition ? a : b for a scalar condition and any data type, in a form that the module's SPIR-V
 * version allows. */
ir_inst *ir_build_select(ir_builder *builder, ir_inst *condition, ir_inst *a, ir_inst *b);
/* Ends the block with OpSelectionMerge and OpBranchConditional, and returns the latter. */
ir_inst *ir_build_if(ir_builder *builder, ir_inst *condition, ir_block *when_true,
                     ir_block *when_false, ir_block *merge, uint32_t control);
/* Ends the header of an if or a switch with a plain jump instead. Phis are the caller's job. */
void ir_replace_branch(ir_block *header, ir_block *target);
/* A variable of the Function class, at the top of the function. */
ir_inst *ir_local_variable(ir_function *function, ir_inst *type);

/* Each returns the module's own undecorated type or constant, adding it if need be. The caller
 * sees to capabilities. */
ir_inst *ir_bool_type(ir_module *module);
ir_inst *ir_int_type(ir_module *module, uint32_t bits, bool is_signed);
ir_inst *ir_float_type(ir_module *module, uint32_t bits);
/* `scalar` itself for a width of 1. */
ir_inst *ir_vector_type(ir_module *module, ir_inst *scalar, uint32_t width);
ir_inst *ir_pointer_type(ir_module *module, SpvStorageClass storage, ir_inst *pointee);
/* A scalar, or a vector with those bits in every component. */
ir_inst *ir_constant(ir_module *module, ir_inst *type, uint64_t bits);
ir_inst *ir_constant_composite(ir_module *module, ir_inst *type, ir_inst *const *members);
ir_inst *ir_undef(ir_module *module, ir_inst *type);

/* The OpExtInstImport of that name, or NULL. */
ir_inst *ir_find_import(const ir_module *module, const char *name);
