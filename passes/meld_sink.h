/* The step of meld that sinks matching chains below an if. */
#pragma once

#include "ir/block.h"
#include "ir/component.h"

/* Sinks those that save weight, and returns whether there were any. */
bool meld_sink_chains(const ir_if *shape, const ir_demand *demand);
