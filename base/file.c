#include "base/file.h"

#include <errno.h>
#include <glib/gstdio.h>

GBytes *file_read(const char *path, size_t limit, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0) {
        error_input(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    if ((size_t)status.st_size > limit) {
        error_input(error, "%s: larger than %zu MiB; --max-file-size raises the limit", path,
                    limit >> 20);
        return NULL;
    }
    g_autofree char *contents = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &contents, &size, error))
        return NULL;
    if (size == 0) {
        error_input(error, "%s: the file is empty", path);
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&contents), size);
}

const char *file_text(GBytes *bytes)
{
    const char *text = g_bytes_get_data(bytes, NULL);
    return g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
}
