#include "passes/pass.h"

#include "passes/flatten.h"
#include "passes/mesa.h"

#include <string.h>

const pass_info *const pass_list[] = {&flatten_pass, &mesa_pass, NULL};

static const char *const switch_choices[] = {"no", "yes", NULL};

static bool parse_choice(const char *const *choices, const char *text, int32_t *index,
                         GError **error)
{
    for (*index = 0; choices[*index]; ++*index) {
        if (g_ascii_strcasecmp(text, choices[*index]) == 0)
            return true;
    }
    return error_unknown_name(error, "value", text, choices);
}

static bool parse_set(const char *const *choices, const char *text, int32_t *set, GError **error)
{
    g_auto(GStrv) members = g_strsplit(text, "+", -1);
    *set = 0;
    for (char **member = members; *member; member++) {
        int32_t index;
        if (!parse_choice(choices, *member, &index, error))
            return false;
        *set |= 1 << index;
    }
    return true;
}

static bool parse_limit(const char *text, int32_t *limit, GError **error)
{
    guint64 number = PASS_UNLIMITED;
    if (g_ascii_strcasecmp(text, "all") != 0 &&
        !g_ascii_string_to_unsigned(text, 10, 0, PASS_UNLIMITED - 1, &number, NULL))
        return error_input(error, "'%s' is neither a whole number from 0 nor 'all'", text);
    *limit = (int32_t)number;
    return true;
}

static bool parse_value(const pass_option *option, const char *text, void *options, GError **error)
{
    int32_t *value = (int32_t *)((char *)options + option->offset);
    switch (option->kind) {
    case PASS_OPTION_SWITCH:
        return parse_choice(switch_choices, text, value, error);
    case PASS_OPTION_CHOICE:
        return parse_choice(option->choices, text, value, error);
    case PASS_OPTION_SET:
        return parse_set(option->choices, text, value, error);
    default:
        return parse_limit(text, value, error);
    }
}

static const pass_option *find_option(const pass_info *pass, const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_autofree char *what = g_strconcat(pass->name, " option", NULL);
    for (const pass_info *owner = pass; owner; owner = owner->extends) {
        for (const pass_option *option = owner->options; option && option->name; option++) {
            if (g_ascii_strcasecmp(name, option->name) == 0)
                return option;
            g_ptr_array_add(known, (gpointer)option->name);
        }
    }
    g_ptr_array_add(known, NULL);
    error_unknown_name(error, what, name, (const char *const *)known->pdata);
    return NULL;
}

bool pass_apply_settings(const pass_info *pass, char *const *settings, void *options,
                         GError **error)
{
    for (; *settings; settings++) {
        g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
        const pass_option *option = find_option(pass, parts[0] ? g_strstrip(parts[0]) : "", error);
        if (!option)
            return false;
        if (!parts[1] || !*g_strstrip(parts[1])) {
            g_autofree char *syntax = pass_option_syntax(option);
            return error_input(error, "option '%s' needs a value: %s=%s", option->name,
                               option->name, syntax);
        }
        if (!parse_value(option, parts[1], options, error)) {
            g_prefix_error(error, "option '%s': ", option->name);
            return false;
        }
    }
    return true;
}

char *pass_option_syntax(const pass_option *option)
{
    switch (option->kind) {
    case PASS_OPTION_SWITCH:
        return g_strdup("yes|no");
    case PASS_OPTION_CHOICE:
        return g_strjoinv("|", (char **)option->choices);
    case PASS_OPTION_SET:
        return g_strdup("NAME+NAME");
    default:
        return g_strdup("N|all");
    }
}
