/* Points the descriptor sets at the buffers, images and samplers of a workload. */
#include "harness/vulkan/resources.h"
#include "ir/type.h"

typedef struct {
    bool nearest, compares;
} sampler_needs;

/* A sampler on its own is known only by its uses, which this follows from its variable. */
static void trace_sampler(const ir_inst *value, sampler_needs *needs)
{
    ir_foreach_use(use, value) {
        const ir_inst *user = use->user;
        needs->compares |= strstr(ir_op_name(user->op), "Dref") != NULL;
        if (user->op == SpvOpSampledImage)
            needs->nearest |= !ir_type_is_float(ir_arg(ir_arg(user, 0)->type, 0));
        if (ir_is_access_chain(user) || user->op == SpvOpLoad || user->op == SpvOpCopyObject ||
            user->op == SpvOpSampledImage)
            trace_sampler(user, needs);
    }
}

static sampler_needs needs_of(const workload_resource *resource, const ir_module *base)
{
    if (resource->image)
        return (sampler_needs){resource->image->kind != WORKLOAD_TEXEL_FLOAT,
                               resource->image->compared};
    sampler_needs needs = {0};
    ir_foreach_global(inst, base, IR_SECTION_GLOBALS) {
        uint32_t set = 0, binding;
        ir_decorated(inst, IR_WHOLE, SpvDecorationDescriptorSet, &set);
        if (ir_decorated(inst, IR_WHOLE, SpvDecorationBinding, &binding) &&
            binding == resource->binding && set == resource->set)
            trace_sampler(inst, &needs);
    }
    return needs;
}

static void write_descriptor(const vulkan_device *device, VkWriteDescriptorSet write,
                             const vulkan_store *store, VkSampler sampler)
{
    const vulkan_store none = {0};
    store = store ? store : &none;
    write.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
    write.descriptorCount = 1;
    write.pBufferInfo = &(VkDescriptorBufferInfo){store->buffer.handle, 0, VK_WHOLE_SIZE};
    write.pImageInfo =
        &(VkDescriptorImageInfo){sampler, store->image.view, vulkan_store_layout(store)};
    write.pTexelBufferView = &store->texel_view;
    device->vk->UpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
}

static bool write_draw(vulkan_resources *resources, uint32_t index, const ir_module *base,
                       GError **error)
{
    const vulkan_layout *layout = resources->layout;
    const vulkan_device *device = layout->device;
    vulkan_draw *draw = &resources->draws[index];
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = resources->descriptors,
                                        .descriptorSetCount = layout->set_count,
                                        .pSetLayouts = layout->sets};
    if (!vulkan_check(device->vk->AllocateDescriptorSets(device->handle, &info, draw->sets),
                      "allocate descriptors", error))
        return false;
    const GPtrArray *list = layout->data->draws[index].resources;
    for (guint i = 0; i < list->len; i++) {
        const workload_resource *resource = list->pdata[i];
        if (!vulkan_is_descriptor(resource))
            continue;
        VkSampler sampler = VK_NULL_HANDLE;
        if (resource->combined || resource->kind == WORKLOAD_SAMPLER) {
            sampler_needs needs = needs_of(resource, base);
            if (!vulkan_sampler(resources->heap, needs.nearest, needs.compares, &sampler, error))
                return false;
        }
        write_descriptor(device,
                         (VkWriteDescriptorSet){.dstSet = draw->sets[resource->set],
                                                .dstBinding = resource->binding,
                                                .dstArrayElement = resource->element,
                                                .descriptorType = vulkan_descriptor_type(resource)},
                         draw->stores[i], sampler);
    }
    if (draw->capture)
        write_descriptor(
            device,
            (VkWriteDescriptorSet){.dstSet = draw->sets[0],
                                   .dstBinding = layout->capture_binding,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
            draw->capture, VK_NULL_HANDLE);
    return true;
}

bool vulkan_write_descriptors(vulkan_resources *resources, const ir_module *base, GError **error)
{
    const vulkan_layout *layout = resources->layout;
    uint32_t draws = layout->data->draw_count;
    /* One of each to spare: for the capture, and since none may be 0. */
    VkDescriptorPoolSize sizes[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER + 1];
    for (size_t type = 0; type < G_N_ELEMENTS(sizes); type++)
        sizes[type] = (VkDescriptorPoolSize){type, draws};
    const GPtrArray *list = layout->data->draws[0].resources;
    for (guint i = 0; i < list->len; i++)
        sizes[vulkan_descriptor_type(list->pdata[i])].descriptorCount += draws;
    VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = draws * layout->set_count,
                                       .poolSizeCount = G_N_ELEMENTS(sizes),
                                       .pPoolSizes = sizes};
    const vulkan_device *device = layout->device;
    bool written = vulkan_check(
        device->vk->CreateDescriptorPool(device->handle, &info, NULL, &resources->descriptors),
        "allocate descriptors", error);
    for (uint32_t i = 0; written && i < draws; i++)
        written = write_draw(resources, i, base, error);
    return written;
}
