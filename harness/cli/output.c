#include "base/file.h"
#include "harness/cli/cli.h"

#include <string.h>
#include <unistd.h>

void cli_complain(const char *path, const char *message)
{
    bool prefix = path && !strstr(message, path);
    g_autofree char *line = g_strconcat(prefix ? path : "", prefix ? ": " : "", message, NULL);
    g_autofree char *printable = page_printable(line);
    fprintf(stderr, "wavecost: %s\n", printable);
}

int cli_fail(const char *path, const GError *error)
{
    bool unsupported = g_error_matches(error, WAVECOST_ERROR, ERROR_UNSUPPORTED);
    g_autofree char *message =
        g_strconcat(unsupported ? "unsupported: " : "", error->message, NULL);
    cli_complain(path, message);
    return CLI_BAD_INPUT;
}

void cli_progress(size_t done, size_t total)
{
    static const char bar[] = "##############################";
    const int width = sizeof bar - 1;
    if (!isatty(STDERR_FILENO))
        return;
    if (done < total)
        fprintf(stderr, "\r[%-*.*s] %zu/%zu", width, (int)(width * done / total), bar, done, total);
    else
        fputs("\r\033[K", stderr);
}

bool cli_write_reports(const cli_flags *flags, void (*write_json)(FILE *, const void *),
                       const void *json, const page *report, GError **error)
{
    if (flags->json_path && !file_write(flags->json_path, write_json, json, error))
        return false;
    return g_strcmp0(flags->json_path, "-") == 0 || file_write("-", page_write, report, error);
}
