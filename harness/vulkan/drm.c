/* The kernel's render nodes, from libdrm. Like Vulkan's loader, it is opened at run time. */
#include "harness/vulkan/survey.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xf86drm.h>

#define MAX_NODES 64

char *vulkan_node_problem(const char *path)
{
    if (faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) == 0)
        return NULL;
    int reason = errno;
    struct stat status;
    if (reason != EACCES || stat(path, &status) != 0)
        return g_strdup_printf("cannot open it: %s; a container needs the node passed in",
                               g_strerror(reason));
    const struct group *owner = getgrgid(status.st_gid);
    if (!owner || (status.st_mode & (S_IRGRP | S_IWGRP)) != (S_IRGRP | S_IWGRP))
        return g_strdup_printf("you may not open it: its mode is %03o, and its group %u",
                               status.st_mode & 0777, status.st_gid);
    return g_strdup_printf("you may not open it; join the group '%s' and log in again",
                           owner->gr_name);
}

/* From sysfs, since asking the node itself takes the right to open it. */
static json_t *kernel_driver(const char *path)
{
    g_autofree char *node = g_path_get_basename(path);
    g_autofree char *link = g_strdup_printf("/sys/class/drm/%s/device/driver", node);
    g_autofree char *target = g_file_read_link(link, NULL);
    g_autofree char *name = target ? g_path_get_basename(target) : NULL;
    return json_text(name);
}

static json_t *describe_node(const drmDevice *device)
{
    const char *path = device->nodes[DRM_NODE_RENDER];
    json_t *node =
        json_pack("{s:o, s:o}", "node", json_text(path), "kernel_driver", kernel_driver(path));
    if (device->bustype == DRM_BUS_PCI) {
        const drmPciBusInfo *bus = device->businfo.pci;
        const drmPciDeviceInfo *ids = device->deviceinfo.pci;
        json_object_set_new(node, "vendor_id", json_sprintf("%04x", ids->vendor_id));
        json_object_set_new(node, "device_id", json_sprintf("%04x", ids->device_id));
        json_object_set_new(
            node, "pci",
            json_sprintf("%04x:%02x:%02x.%u", bus->domain, bus->bus, bus->dev, bus->func));
    }
    g_autofree char *problem = vulkan_node_problem(path);
    if (problem)
        json_object_set_new(node, "problem", json_text(problem));
    return node;
}

json_t *vulkan_render_nodes(void)
{
    json_t *nodes = json_array();
    void *library = dlopen("libdrm.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return nodes;
    typeof(drmGetDevices2) *get = dlsym(library, "drmGetDevices2");
    typeof(drmFreeDevices) *release = dlsym(library, "drmFreeDevices");
    drmDevicePtr devices[MAX_NODES];
    int count = get && release ? get(0, devices, MAX_NODES) : 0;
    for (int i = 0; i < MIN(count, MAX_NODES); i++) {
        if (devices[i]->available_nodes & 1 << DRM_NODE_RENDER)
            json_array_append_new(nodes, describe_node(devices[i]));
    }
    if (count > 0)
        release(devices, MIN(count, MAX_NODES));
    dlclose(library);
    return nodes;
}

static bool agree(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* A driver that does not name its node is matched by its PCI ids. */
static json_t *device_of(json_t *devices, const json_t *node)
{
    size_t i;
    json_t *device;
    json_array_foreach(devices, i, device) {
        if (agree(device, node, "node"))
            return device;
    }
    json_array_foreach(devices, i, device) {
        if (!json_object_get(device, "node") && agree(device, node, "vendor_id") &&
            agree(device, node, "device_id"))
            return device;
    }
    return NULL;
}

void vulkan_join_nodes(json_t *devices, json_t *nodes)
{
    size_t i;
    json_t *node;
    json_array_foreach(nodes, i, node) {
        json_t *device = device_of(devices, node);
        if (device) {
            json_object_set(device, "node", json_object_get(node, "node"));
            json_object_set(device, "kernel_driver", json_object_get(node, "kernel_driver"));
        } else if (!json_object_get(node, "problem")) {
            json_object_set_new(node, "problem", json_string("no Vulkan driver takes it"));
        }
    }
}
