/* The devices of this machine: Vulkan's, joined with the kernel's render nodes. */
#pragma once

#include "base/json.h"

/* An object with
 *   "devices": in the loader's order, each with "gpu" ("vulkan:0"), "device", "type", "vendor_id",
 *       "device_id", "driver", "driver_version", "vulkan" and "subgroup_size"; "node" and
 *       "kernel_driver" where it has a render node; and "problem" if it cannot be measured on;
 *   "nodes": each with "node", "kernel_driver", "vendor_id", "device_id" and "pci" where it has
 *       them, and "problem" if it cannot be opened or no Vulkan driver takes it;
 *   "problem": why there is no device, if there is none.
 * It asks in a child process, so the caller is left without threads, and survives a bad driver. */
json_t *vulkan_survey(void);

/* The index of the device to measure on, discrete ones first; -1 if there is none. */
int vulkan_best_device(const json_t *survey);

/* The parts of the above that are in drm.c: the "nodes", and matching them with "devices". */
json_t *vulkan_render_nodes(void);
void vulkan_join_nodes(json_t *devices, json_t *nodes);
/* Why a node cannot be opened and what to do about it, or NULL if it can. The caller frees it. */
char *vulkan_node_problem(const char *path);
