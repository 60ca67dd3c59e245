#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Stops once it is past `limit`, because a pipe or a device has no size to check first. */
static bool read_stream(const char *path, size_t limit, GString *contents)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char buffer[1 << 14];
    ssize_t size = 0;
    while (contents->len <= limit &&
           (size = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer))) > 0)
        g_string_append_len(contents, buffer, size);
    close(descriptor);
    return size >= 0;
}

GBytes *file_read(const char *path, size_t limit, GError **error)
{
    struct stat status;
    size_t expected = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    g_autoptr(GString) contents = g_string_sized_new(expected > limit ? 0 : expected);
    if (expected <= limit && !read_stream(path, limit, contents))
        error_input(error, "%s: %s", path, g_strerror(errno));
    else if (MAX(expected, contents->len) > limit)
        error_input(error, "%s: larger than %zu MiB; --max-file-size raises the limit", path,
                    limit >> 20);
    else if (!contents->len)
        error_input(error, "%s: the file is empty", path);
    else
        return g_string_free_to_bytes(g_steal_pointer(&contents));
    return NULL;
}

const char *file_text(GBytes *bytes)
{
    const char *text = g_bytes_get_data(bytes, NULL);
    return g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

char *file_named_in(const char *holder, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(holder);
    g_autofree char *portable = g_strdelimit(g_strdup(name), "\\", '/');
    return g_path_is_absolute(portable) ? g_steal_pointer(&portable)
                                        : g_build_filename(folder, portable, NULL);
}

static bool cannot_write(const char *path, GError **error)
{
    return error_input(error, "cannot write %s: %s",
                       strcmp(path, "-") == 0 ? "standard output" : path, g_strerror(errno));
}

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* A pipe, a device or a file that the shell holds open must be written to, not replaced. */
static bool is_stream(const char *path)
{
    struct stat status;
    return is_standard_output(path) || strcmp(path, "/dev/stderr") == 0 ||
           g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/self/fd/") ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool write_and_close(FILE *stream, const file_output *output)
{
    if (!stream)
        return false;
    output->write(stream, output->data);
    bool failed = fflush(stream) != 0 || ferror(stream);
    return (stream == stdout || fclose(stream) == 0) && !failed;
}

/* A file's new contents, in a hidden file beside it. */
typedef struct {
    char *target, *temporary; /* the latter is NULL unless that file exists */
} draft;

static void draft_clear(draft *file)
{
    if (file->temporary)
        unlink(file->temporary);
    g_free(file->temporary);
    g_free(file->target);
}

/* Results can run to hundreds of megabytes, so they are streamed: g_file_set_contents would need
 * a second copy in memory. Sets errno if it fails. */
static bool draft_write(draft *file, const file_output *output)
{
    struct stat old;
    bool exists = stat(output->path, &old) == 0;
    if (exists ? access(output->path, W_OK) != 0 : errno != ENOENT || !*output->path)
        return false;
    file->target = exists ? realpath(output->path, NULL) : g_strdup(output->path);
    if (!file->target)
        return false;
    g_autofree char *folder = g_path_get_dirname(file->target);
    g_autofree char *temporary = g_build_filename(folder, ".wavecost-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_WRONLY, 0666);
    if (descriptor < 0)
        return false;
    file->temporary = g_steal_pointer(&temporary);
    if (exists)
        fchmod(descriptor, old.st_mode & 0777);
    return write_and_close(fdopen(descriptor, "w"), output);
}

/* Without `commit` it only finds out whether it could. */
static bool replace_files(const file_output *outputs, size_t count, bool commit, GError **error)
{
    g_autofree draft *drafts = g_new0(draft, count);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    bool written = true;
    for (size_t i = 0; written && i < count; i++) {
        if (outputs[i].path && !is_stream(outputs[i].path))
            written = draft_write(&drafts[i], &outputs[i]) || cannot_write(outputs[i].path, error);
    }
    for (size_t i = 0; i < count; i++) {
        if (written && commit && drafts[i].temporary) {
            if (rename(drafts[i].temporary, drafts[i].target) == 0)
                g_clear_pointer(&drafts[i].temporary, g_free);
            else
                written = cannot_write(outputs[i].path, error);
        }
        draft_clear(&drafts[i]);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return written;
}

bool file_write_all(const file_output *outputs, size_t count, GError **error)
{
    if (!replace_files(outputs, count, true, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *path = outputs[i].path;
        if (path && is_stream(path) &&
            !write_and_close(is_standard_output(path) ? stdout : fopen(path, "a"), &outputs[i]))
            return cannot_write(path, error);
    }
    return true;
}

bool file_write(const char *path, void (*write)(FILE *stream, const void *data), const void *data,
                GError **error)
{
    return file_write_all(&(file_output){path, write, data}, 1, error);
}

void file_put_bytes(FILE *stream, const void *bytes)
{
    size_t size;
    const void *start = g_bytes_get_data((GBytes *)bytes, &size);
    if (size)
        fwrite(start, 1, size, stream);
}

bool file_write_bytes(const char *path, GBytes *bytes, GError **error)
{
    return file_write(path, file_put_bytes, bytes, error);
}

/* A full disk still takes an empty file. */
static void put_one_byte(FILE *stream, G_GNUC_UNUSED const void *data)
{
    fputc('\n', stream);
}

bool file_check_writable(const char *path, GError **error)
{
    if (is_standard_output(path))
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return error_input(error, "cannot write %s: it is a folder", path);
    if (is_stream(path))
        return access(path, W_OK) == 0 || cannot_write(path, error);
    return replace_files(&(file_output){path, put_one_byte, NULL}, 1, false, error);
}

bool file_make_folder(const char *path, GError **error)
{
    if (g_mkdir_with_parents(path, 0777) != 0)
        return error_input(error, "%s: cannot make the folder: %s", path, g_strerror(errno));
    return access(path, W_OK) == 0 || cannot_write(path, error);
}
