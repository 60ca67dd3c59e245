/* Values seen one component at a time, as a scalarising compiler sees them. */
#pragma once

#include "ir/ir.h"

typedef struct {
    ir_inst *value; /* NULL: undefined */
    uint32_t index;
} ir_component;

/* Where a component of a scalar or vector really comes from, through shuffles, extracts, inserts
 * and constructs. It may stop early in a very long chain of them. */
ir_component ir_component_source(const ir_inst *value, uint32_t index);
/* The same source, or constants with the same bits. */
bool ir_component_equal(ir_component a, ir_component b);

/* A value that a scalar integer, read as unsigned, provably does not exceed. */
uint64_t ir_upper_bound(const ir_inst *value);

/* Which components of each scalar or vector have an effect. Other types are all or nothing. */
typedef struct ir_demand ir_demand;

ir_demand *ir_demand_new(const ir_function *function);
void ir_demand_free(ir_demand *demand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ir_demand, ir_demand_free)

/* A bit per component. Every component of an instruction that is newer than the analysis. */
uint32_t ir_demand_mask(const ir_demand *demand, const ir_inst *value);
/* Tells the analysis that `replacement`, if new, has taken over the uses of `old`. */
void ir_demand_transfer(ir_demand *demand, const ir_inst *old, const ir_inst *replacement);
