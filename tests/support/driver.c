#include "tests/support/driver.h"

#include <glib.h>
#include <glob.h>

void test_use_vulkan_driver(const char *name)
{
    g_autofree char *pattern =
        g_strdup_printf("/usr/share/vulkan/icd.d/%s_icd*.json", name ? name : "no_such");
    glob_t found;
    glob(pattern, GLOB_NOCHECK, NULL, &found);
    g_autofree char *files = g_strjoinv(":", found.gl_pathv);
    globfree(&found);
    g_setenv("VK_ICD_FILENAMES", files, TRUE);
    g_unsetenv("VK_DRIVER_FILES");
    g_setenv("MESA_SHADER_CACHE_DISABLE", "true", TRUE);
    /* On a busy machine, handing work to lavapipe's threads takes longer than the work. */
    g_setenv("LP_NUM_THREADS", "0", TRUE);
}
