/* Reading and writing users' files. Errors name the file. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* The bytes of a file, followed by a NUL that the size does not count. Refuses an empty file, and
 * one of more than `limit` bytes, naming --max-file-size. */
GBytes *file_read(const char *path, size_t limit, GError **error);

/* The text in `bytes` after any UTF-8 byte order mark. It points into `bytes`. */
const char *file_text(GBytes *bytes);

#define FILE_DEFAULT_LIMIT ((size_t)64 << 20)

/* Has `write` produce the file's contents. The path holds the old file or the whole new one at
 * every moment, whatever interrupts. "-" is standard output. */
bool file_write(const char *path, void (*write)(FILE *stream, const void *data), const void *data,
                GError **error);
bool file_write_bytes(const char *path, GBytes *bytes, GError **error);
/* Whether file_write could replace `path`, so that a long run need not end in that error. */
bool file_check_writable(const char *path, GError **error);
