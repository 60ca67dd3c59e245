/* glslang and SPIRV-Tools can overflow the stack or never return, before any limit of ours applies.
 * A command on one shader has no pool of workers to absorb that, so it runs in a child process. */
#include "harness/cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int report_end(const char *path, const cli_flags *flags, int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    int cause = WTERMSIG(status);
    /* The shell expects to see these as they are. */
    if (cause == SIGINT || cause == SIGTERM || cause == SIGPIPE)
        raise(cause);
    g_autofree char *message =
        cause == SIGALRM ? g_strdup_printf("not done after %u s; --timeout raises the limit",
                                           flags->pool.seconds)
                         : g_strdup_printf("the worker crashed (%s)", g_strsignal(cause));
    cli_complain(path, message);
    return CLI_BAD_INPUT;
}

void cli_supervise(const char *path, const cli_flags *flags)
{
    pid_t parent = getpid(), child = fork();
    if (child > 0) {
        int status = 0;
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
        _exit(report_end(path, flags, status));
    }
    if (child == 0) {
        /* Not SIGKILL, which would not wait for a file to be written. */
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != parent)
            _exit(CLI_BAD_INPUT);
    }
    signal(SIGALRM, SIG_DFL);
    alarm(flags->pool.seconds);
}

void cli_shader_loaded(const cli_flags *flags)
{
    if (!flags->has_timeout)
        cli_work_done();
}

void cli_work_done(void)
{
    alarm(0);
}
