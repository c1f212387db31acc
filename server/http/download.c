/* Replies that are files. The library would read them on the loop thread, so it is given a piece at
 * a time from memory, and waits while a disk thread reads the next. */
#include "host/file.h"
#include "server/http/internal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PIECE_BYTES ((size_t)256 << 10)

struct smrf_download {
    smrf_task_t closing;
    int file;
    size_t start, end; /* of the piece, in the file */
    uint8_t piece[PIECE_BYTES];
};

smrf_status_t smrf_reply_file(smrf_exchange_t *exchange, int status, const char *type, int file,
                              size_t size)
{
    smrf_reply_static(exchange, status, type, NULL, size);
    smrf_call_t *call = smrf_call_of(exchange);
    if (!(call->download = calloc(1, sizeof *call->download))) {
        close(file);
        return smrf_fail_memory(&call->error);
    }
    call->download->file = file;
    return SMRF_OK;
}

static smrf_status_t read_piece(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_download_t *download = smrf_call_of(exchange)->download;
    const ssize_t count = pread(download->file, download->piece, PIECE_BYTES, (off_t)download->end);
    if (count <= 0)
        return smrf_fail_file(error, "read", "the reply's file");
    download->start = download->end;
    download->end += (size_t)count;
    return SMRF_OK;
}

static ssize_t supply(void *data, uint64_t position, char *out, size_t most)
{
    smrf_call_t *call = data;
    const smrf_download_t *download = call->download;
    if (call->error.status != SMRF_OK)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (position == download->end) {
        smrf_steps_start(call, SMRF_ON_DISK, read_piece);
        return call->suspended ? 0 : MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (position == download->start)
        smrf_connection_send(call->connection, download->end - download->start);
    const size_t count = most < download->end - position ? most : download->end - position;
    memcpy(out, download->piece + (position - download->start), count);
    return (ssize_t)count;
}

struct MHD_Response *smrf_download_response(smrf_call_t *call)
{
    return MHD_create_response_from_callback(call->reply_size, PIECE_BYTES, supply, call, NULL);
}

static void destroy(smrf_task_t *closing)
{
    smrf_download_t *download = closing->data;
    close(download->file);
    free(download);
}

static void destroy_on_disk(smrf_task_t *closing, smrf_worker_t *worker)
{
    (void)worker;
    destroy(closing);
}

/* Closing an unlinked file frees its blocks, which takes long for a large one. */
void smrf_download_end(smrf_call_t *call)
{
    smrf_download_t *download = call->download;
    if (!download)
        return;
    call->download = NULL;
    download->closing = (smrf_task_t){
        .run = destroy_on_disk, .dropped = destroy, .data = download, .lane = SMRF_LANE_BACKLOG};
    if (!smrf_queue_submit(call->exchange.server->queues[SMRF_ON_DISK], &download->closing))
        destroy(&download->closing);
}
