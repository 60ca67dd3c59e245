/*   if (c) color = a;          if (c) local = a;
 *   else   color = b;    =>    else   local = b;
 *                              color = local;
 *
 * A store blocks flattening, so drivers do this first (nir_lower_io_to_temporaries).
 */
#include "harness/input/normalise.h"
#include "ir/block.h"
#include "ir/builder.h"
#include "ir/type.h"

/* Whether `pointer` is only loaded, stored and indexed, all within `function`. */
static bool is_plain(const ir_inst *pointer, const ir_function *function)
{
    ir_foreach_use(use, pointer) {
        const ir_inst *user = use->user;
        if (user->op == SpvOpEntryPoint)
            continue;
        if (!user->block || user->block->function != function || use != user->operands)
            return false;
        if (ir_is_access_chain(user) ? !is_plain(user, function)
                                     : user->op != SpvOpLoad && user->op != SpvOpStore)
            return false;
    }
    return true;
}

static void make_local(ir_module *module, ir_inst *chain)
{
    chain->type = ir_pointer_type(module, SpvStorageClassFunction, ir_pointee(chain));
    ir_foreach_use(use, chain) {
        if (ir_is_access_chain(use->user))
            make_local(module, use->user);
    }
}

static void copy_at_returns(ir_function *function, ir_inst *local, ir_inst *output, ir_inst *member)
{
    ir_inst *type = ir_pointee(local);
    ir_foreach_block(block, function) {
        if (ir_block_terminator(block)->op != SpvOpReturn)
            continue;
        ir_builder builder = ir_builder_before(ir_block_terminator(block));
        ir_inst *pointer = ir_pointer_type(function->module, SpvStorageClassOutput, type);
        ir_inst *target =
            member ? ir_build(&builder, SpvOpAccessChain, pointer, output, member) : output;
        ir_build(&builder, SpvOpStore, NULL, target, ir_build(&builder, SpvOpLoad, type, local));
    }
}

static void shadow_whole(ir_function *function, ir_inst *output)
{
    ir_inst *local = NULL;
    ir_foreach_use(use, output) {
        if (!use->user->block)
            continue;
        local = local ? local : ir_local_variable(function, ir_pointee(output));
        ir_operand_set(use, local);
    }
    if (!local)
        return;
    make_local(function->module, local);
    copy_at_returns(function, local, output, NULL);
}

/* For a block such as gl_PerVertex, whose unused members must stay unwritten. */
static void shadow_member(ir_function *function, ir_inst *output, uint32_t member)
{
    ir_inst *local = NULL, *index = NULL;
    ir_foreach_use(use, output) {
        ir_inst *chain = use->user;
        if (!chain->block || ir_constant_bits(ir_arg(chain, 1), 0) != member)
            continue;
        index = ir_arg(chain, 1);
        if (!local)
            local = ir_local_variable(function, ir_type_member(ir_pointee(output), member));
        ir_operand_set(use, local);
        for (uint32_t i = 2; i < chain->operand_count; i++)
            ir_set_arg(chain, i - 1, ir_arg(chain, i));
        ir_inst_resize(function->module, chain, chain->operand_count - 1);
        if (chain->operand_count == 1) {
            ir_replace_uses(chain, local);
            ir_inst_remove(chain);
        }
    }
    if (!local)
        return;
    make_local(function->module, local);
    copy_at_returns(function, local, output, index);
}

static bool is_used_by_member(const ir_inst *output)
{
    ir_foreach_use(use, output) {
        if (use->user->block && (!ir_is_access_chain(use->user) || use->user->operand_count < 2))
            return false;
    }
    return ir_pointee(output)->op == SpvOpTypeStruct;
}

void input_shadow_outputs(ir_module *module)
{
    /* Other stages share their outputs between invocations, or emit them as they go. */
    SpvExecutionModel stage = ir_entry_stage(module);
    if (stage != SpvExecutionModelVertex && stage != SpvExecutionModelFragment)
        return;
    ir_function *function = ir_entry_function(module);
    ir_foreach_global(output, module, IR_SECTION_GLOBALS) {
        if (output->op != SpvOpVariable || ir_storage_class(output) != SpvStorageClassOutput ||
            output->operand_count > 1 || !is_plain(output, function))
            continue;
        if (!is_used_by_member(output)) {
            shadow_whole(function, output);
            continue;
        }
        for (uint32_t member = 0; member < ir_type_member_count(ir_pointee(output)); member++)
            shadow_member(function, output, member);
    }
}
