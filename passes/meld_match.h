/* Which two instructions meld can turn into one, and what that one must choose between. */
#pragma once

#include "ir/ir.h"

/* A value from each side of an if. */
typedef ir_inst *meld_pair[2];

/* Whether one operation, on selected operands, can stand for both. */
bool meld_can_match(const ir_inst *a, const ir_inst *b);
/* The values, a pair for each operand of `a`, between which the melded operation must choose.
 * Null pairs where there is no choice. The caller frees it. */
meld_pair *meld_list_choices(const ir_inst *a, const ir_inst *b);
/* What such a choice weighs, in the units of weight.h. */
int meld_select_weight(const ir_inst *value);
