/* The text that json_dumps gives, in a tenth of its time: a comparison writes 90 rows a shader,
 * which took longer than pricing them. jansson still writes whatever is not plain. */
#include "base/json.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#define PLACES 4
#define SCALE 10000

/* g_string_append_len is a call that handles every case; nearly all pieces fit as it is. */
static inline void append(GString *line, const char *text, size_t length)
{
    if (line->len + length >= line->allocated_len) {
        g_string_append_len(line, text, (gssize)length);
        return;
    }
    memcpy(line->str + line->len, text, length);
    line->str[line->len += length] = '\0';
}

static void append_by_library(GString *line, const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(14));
    g_string_append(line, text);
}

static void append_text(GString *line, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)text[i] < ' ' || text[i] == '"' || text[i] == '\\') {
            g_autoptr(json_t) value = json_stringn_nocheck(text, length);
            append_by_library(line, value);
            return;
        }
    }
    g_string_append_c(line, '"');
    append(line, text, length);
    g_string_append_c(line, '"');
}

/* Of `digits` over ten to the power of `places`. */
static void append_decimal(GString *line, bool negative, uint64_t digits, int places)
{
    char text[24], *end = text + sizeof text, *start = end;
    for (int place = 0; digits || place <= places; place++, digits /= 10) {
        if (places && place == places)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    if (negative)
        *--start = '-';
    append(line, start, end - start);
}

static void append_real(GString *line, const json_t *value)
{
    double number = json_real_value(value), size = fabs(number);
    uint64_t digits = size < 1e9 ? (uint64_t)llrint(size * SCALE) : 0;
    if ((double)digits / SCALE != size) {
        append_by_library(line, value);
        return;
    }
    int places = PLACES;
    for (; places > 1 && digits % 10 == 0; places--)
        digits /= 10;
    append_decimal(line, signbit(number), digits, places);
}

static void append_object(GString *line, json_t *object)
{
    g_string_append_c(line, '{');
    for (void *member = json_object_iter(object); member;) {
        const char *key = json_object_iter_key(member);
        append_text(line, key, strlen(key));
        append(line, ": ", 2);
        json_append(line, json_object_iter_value(member));
        if ((member = json_object_iter_next(object, member)))
            append(line, ", ", 2);
    }
    g_string_append_c(line, '}');
}

void json_append(GString *line, const json_t *value)
{
    if (json_is_object(value))
        append_object(line, (json_t *)value);
    else if (json_is_string(value))
        append_text(line, json_string_value(value), json_string_length(value));
    else if (json_is_real(value))
        append_real(line, value);
    else if (json_is_integer(value) && json_integer_value(value) >= 0)
        append_decimal(line, false, (uint64_t)json_integer_value(value), 0);
    else if (json_is_boolean(value))
        g_string_append(line, json_is_true(value) ? "true" : "false");
    else
        append_by_library(line, value);
}

char *json_line(const json_t *value)
{
    if (!value)
        return NULL;
    GString *line = g_string_new(NULL);
    json_append(line, value);
    return g_string_free(line, FALSE);
}
