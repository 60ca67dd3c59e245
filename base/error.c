#include "base/error.h"

#include <string.h>

G_DEFINE_QUARK(wavecost_error, wavecost_error)

/* Levenshtein distance, ignoring ASCII case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j]));
            size_t skip = MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, skip);
        }
    }
    return row[length];
}

bool error_unknown_name(GError **error, const char *what, const char *name,
                        const char *const *known)
{
    const char *nearest = NULL;
    size_t best = G_MAXSIZE;
    for (; *known; known++) {
        size_t distance = edit_distance(name, *known);
        if (distance < best) {
            best = distance;
            nearest = *known;
        }
    }
    if (!nearest)
        return error_input(error, "unknown %s '%s'; there are none", what, name);
    return error_input(error, "unknown %s '%s'; did you mean '%s'?", what, name, nearest);
}
