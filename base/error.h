/* The program's one GError domain. Messages are one line, and name the cause. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WAVECOST_ERROR (wavecost_error_quark())
GQuark wavecost_error_quark(void);

typedef enum {
    ERROR_INPUT,       /* bad usage or bad input: the user can mend it */
    ERROR_UNSUPPORTED, /* valid, but beyond this program or that GPU */
    ERROR_INTERNAL,    /* a fault of this program or of a library */
} error_code;

/* Each sets `error` and is false, so that a caller can write `return error_input(...)`. */
#define error_set(error, code, ...) (g_set_error(error, WAVECOST_ERROR, code, __VA_ARGS__), false)
#define error_input(error, ...) error_false(error_set(error, ERROR_INPUT, __VA_ARGS__))
#define error_unsupported(error, ...) error_false(error_set(error, ERROR_UNSUPPORTED, __VA_ARGS__))
#define error_internal(error, ...) error_false(error_set(error, ERROR_INTERNAL, __VA_ARGS__))

/* Lets the macros above stand as statements too, without an unused-value warning. */
static inline bool error_false(bool result)
{
    return result;
}

/* Sets "unknown WHAT 'NAME'; did you mean 'NEAREST'?" and returns false. `known` ends in NULL. */
bool error_unknown_name(GError **error, const char *what, const char *name,
                        const char *const *known);
