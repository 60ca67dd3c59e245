/* Reading and writing users' files. Errors name the file. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* The bytes of a file or a pipe, followed by a NUL that the size does not count. Refuses an empty
 * one, and one of more than `limit` bytes, naming --max-file-size. */
GBytes *file_read(const char *path, size_t limit, GError **error);

/* The text in `bytes` after any UTF-8 byte order mark. It points into `bytes`. */
const char *file_text(GBytes *bytes);

/* The path of `name`, as written in the file `holder` with either kind of slash. */
char *file_named_in(const char *holder, const char *name);

#define FILE_DEFAULT_LIMIT ((size_t)64 << 20)

typedef struct {
    const char *path; /* "-" is standard output; NULL writes nothing */
    void (*write)(FILE *stream, const void *data);
    const void *data;
} file_output;

/* Replaces all the files or, if one cannot be written in full, none. A signal waits until that is
 * settled. Standard output, pipes and devices are written after the files. */
bool file_write_all(const file_output *outputs, size_t count, GError **error);
/* The same for one. */
bool file_write(const char *path, void (*write)(FILE *stream, const void *data), const void *data,
                GError **error);
bool file_write_bytes(const char *path, GBytes *bytes, GError **error);
/* For a file_output whose data is a GBytes. */
void file_put_bytes(FILE *stream, const void *bytes);

/* Whether file_write could replace `path`, so that a long run need not end in that error. */
bool file_check_writable(const char *path, GError **error);
/* Makes a folder and its parents, unless it is there, and checks that it takes files. */
bool file_make_folder(const char *path, GError **error);
