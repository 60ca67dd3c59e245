/* Reading users' files. Errors name the file. */
#pragma once

#include "base/error.h"

/* The bytes of a file, followed by a NUL that the size does not count. Refuses an empty file, and
 * one of more than `limit` bytes, naming --max-file-size. */
GBytes *file_read(const char *path, size_t limit, GError **error);

/* The text in `bytes` after any UTF-8 byte order mark. It points into `bytes`. */
const char *file_text(GBytes *bytes);

#define FILE_DEFAULT_LIMIT ((size_t)64 << 20)
