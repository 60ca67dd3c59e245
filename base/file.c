#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static bool cannot_write(const char *path, GError **error)
{
    return error_input(error, "cannot write %s: %s", path, g_strerror(errno));
}

/* A pipe or a device must be written to, not replaced. */
static bool is_special(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool file_check_writable(const char *path, GError **error)
{
    if (strcmp(path, "-") == 0)
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return error_input(error, "cannot write %s: it is a folder", path);
    if (is_special(path))
        return g_access(path, W_OK) == 0 || cannot_write(path, error);
    g_autofree char *probe = g_strconcat(path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp(probe);
    if (descriptor < 0)
        return cannot_write(path, error);
    close(descriptor);
    g_unlink(probe);
    return true;
}

static bool write_and_close(FILE *stream, void (*write)(FILE *, const void *), const void *data)
{
    if (!stream)
        return false;
    write(stream, data);
    bool failed = fflush(stream) != 0 || ferror(stream);
    return (stream == stdout || fclose(stream) == 0) && !failed;
}

/* Results can run to hundreds of megabytes, so they are streamed: g_file_set_contents would need
 * a second copy in memory. */
bool file_write(const char *path, void (*write)(FILE *stream, const void *data), const void *data,
                GError **error)
{
    if (strcmp(path, "-") == 0)
        return write_and_close(stdout, write, data) || cannot_write("standard output", error);
    if (is_special(path))
        return write_and_close(fopen(path, "w"), write, data) || cannot_write(path, error);

    g_autofree char *real = realpath(path, NULL);
    g_autofree char *temporary = g_strconcat(real ? real : path, ".XXXXXX", NULL);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int descriptor = g_mkstemp_full(temporary, O_WRONLY, 0666);
    bool written = descriptor >= 0 && write_and_close(fdopen(descriptor, "w"), write, data) &&
                   g_rename(temporary, real ? real : path) == 0;
    if (!written) {
        cannot_write(path, error);
        g_unlink(temporary);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return written;
}

static void write_bytes(FILE *stream, const void *data)
{
    size_t size;
    const void *bytes = g_bytes_get_data((GBytes *)data, &size);
    fwrite(bytes, 1, size, stream);
}

bool file_write_bytes(const char *path, GBytes *bytes, GError **error)
{
    return file_write(path, write_bytes, bytes, error);
}
