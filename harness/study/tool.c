#include "harness/study/tool.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

char **tool_parse(const char *command, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!strstr(command, "{in}") || !strstr(command, "{out}")) {
        error_input(error, "the command needs {in} and {out}, as in 'spirv-opt -O {in} -o {out}'");
        return NULL;
    }
    if (!g_shell_parse_argv(command, NULL, &words, NULL)) {
        error_input(error, "the command has a quote that is not closed");
        return NULL;
    }
    for (char **word = words; *word; word++) {
        if (g_strv_contains((const char *[]){"|", ">", "<", "&&", "||", NULL}, *word) ||
            g_str_has_prefix(*word, ">{")) {
            error_input(error, "no shell runs the command, so '%s' has no meaning; use a script",
                        *word);
            return NULL;
        }
    }
    g_autofree char *program = g_find_program_in_path(words[0]);
    if (program)
        return g_steal_pointer(&words);
    error_input(error, "cannot find the program '%s'", words[0]);
    return NULL;
}

/* A temporary folder, and a process that clears up once its socket closes: a worker that is
 * interrupted or runs out of time gets no chance to. */
typedef struct {
    char *folder;
    pid_t janitor;
    int socket; /* takes the process group to end, or 0 for none */
} workplace;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk)
{
    remove(path);
    return 0;
}

static void remove_folder(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

G_GNUC_NORETURN static void clear_up_later(const char *folder, int socket)
{
    setsid();
    pid_t group = 0, told;
    while (TEMP_FAILURE_RETRY(recv(socket, &told, sizeof told, MSG_WAITALL)) == sizeof told)
        group = told;
    if (group)
        kill(-group, SIGKILL);
    remove_folder(folder);
    _exit(0);
}

static bool workplace_open(workplace *place, GError **error)
{
    int sockets[2];
    place->folder = g_dir_make_tmp("wavecost-XXXXXX", error);
    if (!place->folder)
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_internal(error, "cannot start a process: %s", g_strerror(errno));
    place->janitor = fork();
    int reason = errno;
    if (place->janitor == 0) {
        close(sockets[0]);
        clear_up_later(place->folder, sockets[1]);
    }
    close(sockets[1]);
    place->socket = sockets[0];
    return place->janitor > 0 ||
           error_internal(error, "cannot start a process: %s", g_strerror(reason));
}

static void workplace_close(workplace *place)
{
    if (place->janitor)
        close(place->socket);
    if (place->janitor > 0)
        TEMP_FAILURE_RETRY(waitpid(place->janitor, NULL, 0));
    else if (place->folder)
        remove_folder(place->folder);
    g_free(place->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(workplace, workplace_close)

/* In a process group of its own. Returns an errno. */
static int start(char *const *words, const char *log, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int failure = posix_spawnp(pid, words[0], &files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* Leaves it unreaped, so that its group's id cannot pass to another process. */
static bool ends_in_time(pid_t pid, unsigned seconds)
{
    gint64 deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    for (; g_get_monotonic_time() < deadline; g_usleep(G_TIME_SPAN_MILLISECOND)) {
        siginfo_t info = {0};
        if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid)
            return true;
    }
    return false;
}

/* ": " and the first line that is not blank, or nothing. */
static char *first_line(const char *path)
{
    char text[400] = "";
    FILE *stream = fopen(path, "re");
    if (stream) {
        text[fread(text, 1, sizeof text - 1, stream)] = '\0';
        fclose(stream);
    }
    g_strchug(text);
    return g_strdup_printf("%s%.*s", *text ? ": " : "", (int)strcspn(text, "\r\n"), text);
}

static bool execute(const workplace *place, char *const *words, const char *output,
                    unsigned seconds, GError **error)
{
    g_autofree char *log = g_build_filename(place->folder, "errors", NULL);
    pid_t pid;
    int status = start(words, log, &pid);
    if (status)
        return error_input(error, "cannot run %s: %s", words[0], g_strerror(status));
    send(place->socket, &pid, sizeof pid, MSG_NOSIGNAL);
    bool ended = ends_in_time(pid, seconds);
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL); /* it may have left its group */
    send(place->socket, &(pid_t){0}, sizeof pid, MSG_NOSIGNAL);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));

    g_autofree char *said = first_line(log);
    if (!ended)
        return error_input(error, "%s was not done after %u s; --tool-timeout raises the limit",
                           words[0], seconds);
    if (WIFSIGNALED(status))
        return error_input(error, "%s crashed (%s)%s", words[0], g_strsignal(WTERMSIG(status)),
                           said);
    if (WEXITSTATUS(status))
        return error_input(error, "%s exited with status %d%s", words[0], WEXITSTATUS(status),
                           said);
    return g_file_test(output, G_FILE_TEST_IS_REGULAR) ||
           error_input(error, "%s did not write {out}%s", words[0], said);
}

static char *replace_two(const char *text, const char *first, const char *for_first,
                         const char *second, const char *for_second)
{
    GString *result = g_string_new(text);
    g_string_replace(result, first, for_first, 0);
    g_string_replace(result, second, for_second, 0);
    return g_string_free(result, FALSE);
}

GPtrArray *tool_run(char *const *words, const ir_module *module, unsigned seconds,
                    const input_options *options, GError **error)
{
    g_auto(workplace) place = {0};
    if (!workplace_open(&place, error))
        return NULL;
    g_autofree char *input = g_build_filename(place.folder, "in.spv", NULL);
    g_autofree char *output = g_build_filename(place.folder, "out.spv", NULL);
    g_auto(GStrv) filled = g_strdupv((char **)words);
    for (char **word = filled + 1; *word; word++) {
        g_autofree char *pattern = *word;
        *word = replace_two(pattern, "{in}", input, "{out}", output);
    }

    input_options plain = *options;
    plain.text = plain.entry = NULL;
    g_autoptr(GBytes) binary = ir_module_write(module);
    g_autoptr(GError) failure = NULL;
    if (file_write_bytes(input, binary, &failure) &&
        execute(&place, filled, output, seconds, &failure)) {
        GPtrArray *shaders = input_load(output, &plain, &failure);
        if (shaders)
            return shaders;
    }
    /* Temporary names would make each run's message differ. */
    g_autofree char *message = replace_two(failure->message, input, "{in}", output, "{out}");
    g_set_error_literal(error, failure->domain, failure->code, message);
    return NULL;
}
