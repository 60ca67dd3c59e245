#include "harness/vulkan/driver.h"

#include "harness/vulkan/mock_node.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_TAIL 400

struct driver {
    driver_setup setup;
    GPid pid; /* 0: not running */
    FILE *channel;
    int log; /* what the child prints */
};

void driver_setup_clear(driver_setup *setup)
{
    g_clear_pointer(&setup->manifest, g_free);
    g_clear_pointer(&setup->shim, g_free);
    g_clear_pointer(&setup->pci_id, g_free);
    g_clear_pointer(&setup->environment, g_strfreev);
}

static char *find_in(const char *const *folders, const char *stem)
{
    struct utsname host;
    uname(&host);
    for (; *folders; folders++) {
        for (int plain = 0; plain < 2; plain++) {
            g_autofree char *path = g_strdup_printf("%s/vulkan/icd.d/%s%s%s.json", *folders, stem,
                                                    plain ? "" : ".", plain ? "" : host.machine);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}

char *driver_find_manifest(const char *stem)
{
    return find_in(g_get_system_config_dirs(), stem)
               ?: find_in((const char *[]){"/etc", NULL}, stem)
                  ?: find_in(g_get_system_data_dirs(), stem);
}

driver *driver_new(driver_setup setup)
{
    driver *self = g_new0(driver, 1);
    self->setup = setup;
    return self;
}

static char **child_environment(const driver_setup *setup)
{
    g_autofree char *sanitizer =
        g_strconcat(g_getenv("ASAN_OPTIONS") ?: "",
                    ":verify_asan_link_order=0:handle_segv=0:handle_sigfpe=0", NULL);
    const char *const settings[][2] = {
        {"LD_PRELOAD", DRIVER_PRELOAD_PATH},   {"ASAN_OPTIONS", sanitizer},
        {"VK_ICD_FILENAMES", setup->manifest}, {"VK_DRIVER_FILES", setup->manifest},
        {"VK_LOADER_LAYERS_DISABLE", "~all~"}, {"NODEVICE_SELECT", "1"},
        {"MESA_SHADER_CACHE_DISABLE", "true"}, {"INTEL_NO_HW", "1"},
        {MOCK_NODE_VARIABLE, setup->pci_id},   {"VK_ADD_DRIVER_FILES", NULL},
        {"VK_LOADER_DRIVERS_SELECT", NULL},    {"VK_LOADER_DRIVERS_DISABLE", NULL},
        {"VK_INSTANCE_LAYERS", NULL},
    };
    char **environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        environment = settings[i][1]
                          ? g_environ_setenv(environment, settings[i][0], settings[i][1], TRUE)
                          : g_environ_unsetenv(environment, settings[i][0]);
    for (char **setting = setup->environment; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        size_t length = strlen(parts[0]);
        bool appends = parts[0][length - 1] == '+';
        parts[0][length - appends] = '\0';
        const char *old = appends ? g_environ_getenv(environment, parts[0]) : NULL;
        g_autofree char *value = g_strjoin(",", parts[1], old, NULL);
        environment = g_environ_setenv(environment, parts[0], value, TRUE);
    }
    return environment;
}

static int open_preload(const driver_setup *setup)
{
    if (setup->shim)
        return open(setup->shim, O_RDONLY | O_CLOEXEC);
    int library = memfd_create("mock-node-library", MFD_CLOEXEC);
    if (library >= 0 && write(library, mock_node_library, mock_node_library_size) < 0) {
        close(library);
        return -1;
    }
    return library;
}

static bool start(driver *self, GError **error)
{
    int preload = open_preload(&self->setup), sockets[2];
    if (preload < 0)
        return error_input(error, "%s: %s", self->setup.shim ?: "the mock render node",
                           g_strerror(errno));
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        close(preload);
        return error_internal(error, "cannot start the driver: %s", g_strerror(errno));
    }
    self->log = memfd_create("driver-log", MFD_CLOEXEC);
    self->channel = fdopen(sockets[0], "r");
    g_auto(GStrv) environment = child_environment(&self->setup);
    const char *const arguments[] = {"/proc/self/exe", DRIVER_CHILD_ARGUMENT, NULL};
    bool started = g_spawn_async_with_pipes_and_fds(
        NULL, arguments, (const char *const *)environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
        sockets[1], self->log, self->log, &preload, &(int){DRIVER_PRELOAD_DESCRIPTOR}, 1,
        &self->pid, NULL, NULL, NULL, error);
    close(preload);
    close(sockets[1]);
    if (!started) {
        fclose(self->channel);
        close(self->log);
    }
    return started;
}

/* Returns the child's wait status. */
static int reap(driver *self)
{
    int status = 0;
    kill(self->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(self->pid, &status, 0));
    fclose(self->channel);
    close(self->log);
    self->pid = 0;
    return status;
}

void driver_stop(driver *self)
{
    if (self->pid)
        reap(self);
}

void driver_free(driver *self)
{
    driver_stop(self);
    driver_setup_clear(&self->setup);
    g_free(self);
}

/* ": " and the last line that the child has printed since `start`, or "". */
static char *last_words(const driver *self, off_t start)
{
    char tail[LOG_TAIL + 1] = "";
    off_t end = lseek(self->log, 0, SEEK_END);
    if (pread(self->log, tail, LOG_TAIL, MAX(end - LOG_TAIL, start)) <= 0 || !*g_strstrip(tail))
        return g_strdup("");
    char *line = strrchr(tail, '\n');
    return g_strconcat(": ", line ? g_strchug(line + 1) : tail, NULL);
}

static bool send_all(const driver *self, const void *bytes, size_t size)
{
    for (ssize_t sent; size; size -= sent, bytes = (const char *)bytes + sent) {
        sent = TEMP_FAILURE_RETRY(send(fileno(self->channel), bytes, size, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
    }
    return true;
}

static json_t *ask(driver *self, driver_question question, const void *binary, GError **error)
{
    if (!self->pid && !start(self, error))
        return NULL;
    off_t logged = lseek(self->log, 0, SEEK_END);
    char *line = NULL;
    bool answered = send_all(self, &question, sizeof question) &&
                    send_all(self, binary, question.size) &&
                    getline(&line, &(size_t){0}, self->channel) > 0;
    g_autoptr(json_t) reply = answered ? json_loads(line, 0, NULL) : NULL;
    free(line);
    if (json_object_get(reply, "answer"))
        return json_incref(json_object_get(reply, "answer"));

    g_autofree char *words = last_words(self, logged);
    if (reply) {
        g_set_error(error, WAVECOST_ERROR, (int)json_integer_value(json_object_get(reply, "code")),
                    "%s%s", json_string_value(json_object_get(reply, "error")), words);
        return NULL;
    }
    int status = reap(self);
    error_internal(error, "the driver crashed (%s)%s",
                   WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it exited", words);
    return NULL;
}

json_t *driver_identify(driver *self, GError **error)
{
    return ask(self, (driver_question){0}, NULL, error);
}

json_t *driver_compile(driver *self, GBytes *binary, driver_request request, GError **error)
{
    return ask(self, (driver_question){g_bytes_get_size(binary), request},
               g_bytes_get_data(binary, NULL), error);
}
