/* Another program, such as ffmpeg, with a pipe to or from it. No shell is involved. */
#ifndef SMRF_CLI_RECORDING_CHILD_H
#define SMRF_CLI_RECORDING_CHILD_H

#include "proto/bytes/buffer.h"

#include <stdio.h>
#include <sys/types.h>

typedef enum {
    SMRF_CHILD_READ,  /* the stream is its standard output */
    SMRF_CHILD_WRITE, /* the stream is its standard input; SIGPIPE is ignored from then on */
} smrf_child_pipe_t;

/* Zero-initialise, and stop on failure too. */
typedef struct {
    FILE *stream;
    char complaint[320]; /* after finishing: the start of its standard error, on one line */

    const char *program;
    pid_t pid;
    FILE *errors;
} smrf_child_t;

/* arguments ends with NULL. Its first, which stays borrowed, is looked for in PATH; SMRF_NOT_FOUND
 * where it is not there. */
smrf_status_t smrf_child_start(smrf_child_t *child, smrf_error_t *error,
                               const char *const *arguments, smrf_child_pipe_t direction);

/* Reads exactly size bytes onto the end of out. False where the stream or memory ends first. */
bool smrf_child_read(smrf_child_t *child, smrf_buffer_t *out, size_t size);

/* Closes the stream and waits. Fails, with the complaint, unless the program succeeded. */
smrf_status_t smrf_child_finish(smrf_child_t *child, smrf_error_t *error);

/* Kills it, unless it has finished. */
void smrf_child_stop(smrf_child_t *child);

#endif
