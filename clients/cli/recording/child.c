#include "clients/cli/recording/child.h"

#include "host/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PIPE_BYTES (1 << 20) /* the most that Linux grants by default; frames are larger still */

/* Returns an errno value. */
static int spawn(smrf_child_t *child, const char *const *arguments, int end, bool reading)
{
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    code = posix_spawn_file_actions_adddup2(&actions, end, reading ? STDOUT_FILENO : STDIN_FILENO);
    if (code == 0)
        code = posix_spawn_file_actions_addopen(&actions, reading ? STDIN_FILENO : STDOUT_FILENO,
                                                "/dev/null", O_RDWR, 0);
    if (code == 0)
        code = posix_spawn_file_actions_adddup2(&actions, fileno(child->errors), STDERR_FILENO);
    pid_t pid = 0;
    if (code == 0)
        code = posix_spawnp(&pid, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    child->pid = code == 0 ? pid : 0;
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* Closes the descriptor where it fails. */
static FILE *stream_of(int descriptor, const char *mode)
{
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

smrf_status_t smrf_child_start(smrf_child_t *child, smrf_error_t *error,
                               const char *const *arguments, smrf_child_pipe_t direction)
{
    const bool reading = direction == SMRF_CHILD_READ;
    *child = (smrf_child_t){.program = arguments[0]};
    child->errors = stream_of(memfd_create("stderr", MFD_CLOEXEC), "r");
    int ends[2];
    if (!child->errors || pipe2(ends, O_CLOEXEC) != 0)
        return smrf_fail_file(error, "run", child->program);
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    child->stream = stream_of(ends[!reading], reading ? "r" : "w");
    const int code = child->stream ? spawn(child, arguments, ends[reading], reading) : ENOMEM;
    close(ends[reading]);
    if (!reading)
        signal(SIGPIPE, SIG_IGN);
    if (code == ENOENT)
        return smrf_fail(error, SMRF_NOT_FOUND, "program_missing",
                         "this needs the program %s, which is not installed or not in PATH",
                         child->program);
    errno = code;
    return code == 0 ? SMRF_OK : smrf_fail_file(error, "run", child->program);
}

bool smrf_child_read(smrf_child_t *child, smrf_buffer_t *out, size_t size)
{
    uint8_t *room = smrf_buffer_reserve(out, size);
    if (!room || fread(room, 1, size, child->stream) != size)
        return false;
    out->size += size;
    return true;
}

static void read_complaint(smrf_child_t *child)
{
    char *text = child->complaint;
    const ssize_t got = pread(fileno(child->errors), text, sizeof child->complaint - 1, 0);
    size_t size = got > 0 ? (size_t)got : 0;
    while (size && text[size - 1] == '\n')
        size--;
    text[size] = 0;
    for (char *end = text; (end = strchr(end, '\n'));)
        *end = ' ';
}

smrf_status_t smrf_child_finish(smrf_child_t *child, smrf_error_t *error)
{
    const bool flushed = !child->stream || fclose(child->stream) == 0;
    int ending = 0;
    while (child->pid && waitpid(child->pid, &ending, 0) < 0 && errno == EINTR)
        continue;
    if (child->errors) {
        read_complaint(child);
        fclose(child->errors);
    }
    child->stream = child->errors = NULL;
    child->pid = 0;
    if (ending == 0 && flushed)
        return SMRF_OK;
    return smrf_fail(error, SMRF_UNUSABLE, "program_failed", "%s: %s", child->program,
                     *child->complaint     ? child->complaint
                     : WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending))
                                           : "it failed, and gave no reason");
}

void smrf_child_stop(smrf_child_t *child)
{
    if (child->pid)
        kill(child->pid, SIGKILL);
    smrf_error_t ignored;
    smrf_child_finish(child, &ignored);
}
