/* A worker reads a job's index from its socket, and writes back the answer's size and bytes. */
#include "harness/study/pool.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_BYTES (64 << 20)

typedef struct {
    pid_t pid; /* 0: not running */
    int socket;
    GString *answer; /* NULL: idle */
    size_t job;
    gint64 deadline;
} worker;

typedef struct {
    GString *answer;
    char *failure;
} outcome;

typedef struct {
    const pool_jobs *jobs;
    const pool_options *options;
    worker *workers;
    unsigned worker_count;
    outcome *outcomes;
    size_t started, finished, collected;
} pool;

static bool send_all(int socket, const void *bytes, size_t size)
{
    for (ssize_t sent; size; size -= sent, bytes = (const char *)bytes + sent) {
        sent = TEMP_FAILURE_RETRY(send(socket, bytes, size, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
    }
    return true;
}

static void serve(const pool_jobs *jobs, int socket)
{
    /* Or else each job gives its memory back to the system, and the next faults it in again. */
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 16);
    size_t job;
    while (TEMP_FAILURE_RETRY(recv(socket, &job, sizeof job, MSG_WAITALL)) == sizeof job) {
        g_autoptr(GString) answer = g_string_new(NULL);
        jobs->work(job, answer, jobs->data);
        g_string_prepend_len(answer, (const char *)&(size_t){answer->len}, sizeof(size_t));
        if (!send_all(socket, answer->str, answer->len))
            return;
    }
}

static bool start_worker(const pool *state, worker *slot, GError **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_internal(error, "cannot start a worker: %s", g_strerror(errno));
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* What a library prints must not end up among the results. */
        dup2(STDERR_FILENO, STDOUT_FILENO);
        close(sockets[0]);
        serve(state->jobs, sockets[1]);
        _exit(0);
    }
    int reason = errno;
    close(sockets[1]);
    if (pid < 0) {
        close(sockets[0]);
        return error_internal(error, "cannot start a worker: %s", g_strerror(reason));
    }
    *slot = (worker){.pid = pid, .socket = sockets[0]};
    return true;
}

/* Returns its wait status. */
static int stop_worker(worker *slot)
{
    int status = 0;
    kill(slot->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(slot->pid, &status, 0));
    close(slot->socket);
    slot->pid = 0;
    return status;
}

static void finish_job(pool *state, worker *slot, char *failure)
{
    state->outcomes[slot->job] = (outcome){slot->answer, failure};
    g_string_erase(slot->answer, 0, failure ? -1 : (gssize)sizeof(size_t));
    slot->answer = NULL;
    state->finished++;
    if (state->options->progress)
        state->options->progress(state->finished, state->jobs->count);
}

static bool is_whole(const GString *received)
{
    size_t size = 0;
    memcpy(&size, received->str, MIN(received->len, sizeof size));
    return received->len == sizeof size + size;
}

static void receive(pool *state, worker *slot)
{
    char buffer[1 << 16];
    ssize_t size = TEMP_FAILURE_RETRY(recv(slot->socket, buffer, sizeof buffer, 0));
    if (size > 0) {
        g_string_append_len(slot->answer, buffer, size);
        if (is_whole(slot->answer))
            finish_job(state, slot, NULL);
        return;
    }
    int status = stop_worker(slot);
    finish_job(state, slot,
               WIFSIGNALED(status)
                   ? g_strdup_printf("the worker crashed (%s)", g_strsignal(WTERMSIG(status)))
                   : g_strdup_printf("the worker exited with status %d", WEXITSTATUS(status)));
}

static bool hand_out(pool *state, GError **error)
{
    for (unsigned i = 0; i < state->worker_count && state->started < state->jobs->count; i++) {
        worker *slot = &state->workers[i];
        if (slot->answer)
            continue;
        /* One that was killed while idle costs no job. */
        if (slot->pid && !send_all(slot->socket, &state->started, sizeof state->started))
            stop_worker(slot);
        if (!slot->pid) {
            if (!start_worker(state, slot, error))
                return false;
            send_all(slot->socket, &state->started, sizeof state->started);
        }
        slot->job = state->started++;
        slot->answer = g_string_new(NULL);
        slot->deadline = g_get_monotonic_time() + state->options->seconds * G_TIME_SPAN_SECOND;
    }
    return true;
}

static void wait_for_workers(pool *state)
{
    g_autofree struct pollfd *polled = g_new(struct pollfd, state->worker_count);
    gint64 wait = G_TIME_SPAN_MINUTE;
    for (unsigned i = 0; i < state->worker_count; i++) {
        const worker *slot = &state->workers[i];
        gint64 left = slot->deadline - g_get_monotonic_time();
        polled[i] = (struct pollfd){.fd = slot->answer ? slot->socket : -1, .events = POLLIN};
        if (slot->answer)
            wait = CLAMP(left, 0, wait);
    }
    poll(polled, state->worker_count, (int)(wait / G_TIME_SPAN_MILLISECOND) + 1);
    for (unsigned i = 0; i < state->worker_count; i++) {
        worker *slot = &state->workers[i];
        if (slot->answer && polled[i].revents) {
            receive(state, slot);
        } else if (slot->answer && g_get_monotonic_time() >= slot->deadline) {
            stop_worker(slot);
            finish_job(state, slot,
                       g_strdup_printf("not done after %u s; --timeout raises the limit",
                                       state->options->seconds));
        }
    }
}

static void collect_ready(pool *state)
{
    for (; state->collected < state->jobs->count; state->collected++) {
        outcome *next = &state->outcomes[state->collected];
        if (!next->answer)
            return;
        state->jobs->collect(state->collected, next->answer, next->failure, state->jobs->data);
        g_string_free(g_steal_pointer(&next->answer), TRUE);
        g_clear_pointer(&next->failure, g_free);
    }
}

bool pool_run(const pool_jobs *jobs, const pool_options *options, GError **error)
{
    unsigned count = (unsigned)MIN(options->workers, jobs->count);
    g_autofree worker *workers = g_new0(worker, count);
    g_autofree outcome *outcomes = g_new0(outcome, jobs->count);
    pool state = {jobs, options, workers, count, outcomes, 0, 0, 0};
    bool running;
    /* Workers get their next job before the last answers are read, so that they never wait. */
    while ((running = hand_out(&state, error))) {
        collect_ready(&state);
        if (state.finished == jobs->count)
            break;
        wait_for_workers(&state);
    }
    for (unsigned i = 0; i < count; i++) {
        if (workers[i].pid)
            stop_worker(&workers[i]);
    }
    return running;
}
