#include "proto/model/model_file.h"

#include "proto/bytes/buffer.h"

#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are stored as they lie in memory");

#define MAGIC "SMRFMODL"
#define MAX_MAGNITUDE 1e6f /* keeps every sum of products finite */
#define EVERY_VARIANT ((2u << SMRF_VARIANT_LEARNED) - (1u << SMRF_VARIANT_NW_EP))

typedef struct {
    char magic[8];
    uint32_t format, body_size;
    uint8_t checksum[32]; /* BLAKE2b of the body */
} header_t;

/* Reading and writing share one description of the body, transfer_model. */
typedef struct {
    smrf_buffer_t *out; /* NULL when reading */
    smrf_bytes_t in;
    const char *fault; /* the first thing that was wrong */
} stream_t;

static bool require(stream_t *stream, bool condition, const char *fault)
{
    if (!condition && !stream->fault)
        stream->fault = fault;
    return !stream->fault;
}

static void transfer(stream_t *stream, void *data, size_t size)
{
    if (stream->out) {
        smrf_buffer_append(stream->out, data, size);
    } else if (require(stream, size <= stream->in.size, "it ends too soon")) {
        memcpy(data, stream->in.data, size);
        stream->in = smrf_bytes_after(stream->in, size);
    }
}

static void transfer_floats(stream_t *stream, float *values, int count, float least)
{
    transfer(stream, values, (size_t)count * sizeof *values);
    for (int i = 0; i < count; i++)
        require(stream, values[i] >= least && values[i] <= MAX_MAGNITUDE,
                "a number is out of range");
}

static void transfer_flag(stream_t *stream, uint32_t *flag)
{
    transfer(stream, flag, sizeof *flag);
    require(stream, *flag <= 1, "a flag is neither 0 nor 1");
}

static bool is_name(const char name[SMRF_CLASS_NAME_BYTES])
{
    if (!name[0] || !memchr(name, 0, SMRF_CLASS_NAME_BYTES))
        return false;
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            return false;
    json_t *utf8 = json_string(name);
    const bool valid = utf8 != NULL;
    json_decref(utf8);
    return valid;
}

static void transfer_class(stream_t *stream, smrf_model_t *model, int c)
{
    transfer(stream, model->class_names[c], SMRF_CLASS_NAME_BYTES);
    if (require(stream, is_name(model->class_names[c]), "a class name is not printable UTF-8"))
        require(stream, smrf_model_find_class(model, model->class_names[c]) == c,
                "two classes have one name");
    transfer(stream, model->class_colours[c], 3);
    for (int o = 0; o < SMRF_OBSERVATIONS; o++) {
        smrf_gmm_t *gmm = &model->gmms[c][o];
        transfer_floats(stream, gmm->log_peak, SMRF_GMM_COMPONENTS, -MAX_MAGNITUDE);
        for (int i = 0; i < 3; i++)
            transfer_floats(stream, gmm->mean[i], SMRF_GMM_COMPONENTS, -MAX_MAGNITUDE);
        for (int i = 0; i < 6; i++)
            transfer_floats(stream, gmm->whiten[i], SMRF_GMM_COMPONENTS, -MAX_MAGNITUDE);
    }
}

static void transfer_learned(stream_t *stream, smrf_model_t *model)
{
    const smrf_net_shape_t shape = smrf_net_shape(model->class_count);
    smrf_net_t *net = &model->net;
    transfer_floats(stream, model->edges.of, SMRF_CUES, 0);
    transfer_flag(stream, &net->uses_depth);
    transfer_floats(stream, net->scales, SMRF_NET_LAYERS, 0);
    transfer_floats(stream, net->biases, shape.unit_count, -MAX_MAGNITUDE);
    transfer(stream, net->weights, (size_t)shape.weight_count);
    bool in_range = true;
    for (int i = 0; i < shape.weight_count; i++)
        in_range &= abs(net->weights[i]) <= SMRF_NET_MAX_WEIGHT;
    require(stream, in_range, "a weight is out of range");
}

static void transfer_pcbp(stream_t *stream, smrf_pcbp_weights_t *pcbp)
{
    transfer_floats(stream, pcbp->of, SMRF_PCBP_WEIGHTS, 0);
    transfer_flag(stream, &pcbp->chooses);
    if (pcbp->chooses)
        transfer_floats(stream, pcbp->choice, SMRF_CHOICE_PARAMETERS, -MAX_MAGNITUDE);
}

static void transfer_model(stream_t *stream, smrf_model_t *model)
{
    transfer(stream, &model->class_count, sizeof model->class_count);
    transfer(stream, &model->variants, sizeof model->variants);
    require(stream, model->class_count >= 2 && model->class_count <= SMRF_MAX_CLASSES,
            "it does not have 2 to 64 classes");
    require(stream,
            smrf_model_holds(model, SMRF_VARIANT_NW_EP) && !(model->variants & ~EVERY_VARIANT),
            "its list of variants is impossible");
    transfer_pcbp(stream, &model->pcbp);
    for (int c = 0; !stream->fault && c < model->class_count; c++)
        transfer_class(stream, model, c);
    if (!stream->fault && smrf_model_holds(model, SMRF_VARIANT_LEARNED))
        transfer_learned(stream, model);
}

static header_t header_for(const uint8_t *file, size_t size)
{
    header_t header = {.format = SMRF_MODEL_FORMAT, .body_size = (uint32_t)(size - sizeof header)};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    crypto_generichash(header.checksum, sizeof header.checksum, file + sizeof header,
                       header.body_size, NULL, 0);
    return header;
}

void smrf_model_seal(uint8_t *file, size_t size)
{
    if (size < sizeof(header_t))
        return;
    const header_t header = header_for(file, size);
    memcpy(file, &header, sizeof header);
}

static smrf_status_t read_header(header_t *header, smrf_error_t *error, const uint8_t *file,
                                 size_t size)
{
    if (size < sizeof *header || memcmp(file, MAGIC, sizeof header->magic) != 0)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_model",
                         "this is not a model file; `stereomrf train` writes one");
    memcpy(header, file, sizeof *header);
    if (header->format != SMRF_MODEL_FORMAT)
        return smrf_fail(error, SMRF_UNUSABLE, "unknown_model_format",
                         "the model is in format %u and this program reads format %d; use the "
                         "version of stereomrf that trained it, or train it again",
                         header->format, SMRF_MODEL_FORMAT);
    if (header->body_size != size - sizeof *header)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_model",
                         "the model has %zu bytes but should have %zu; it is cut short or damaged",
                         size, header->body_size + sizeof *header);
    const header_t due = header_for(file, size);
    if (memcmp(header->checksum, due.checksum, sizeof due.checksum) != 0)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_model",
                         "the model's checksum is wrong; the file is damaged");
    return SMRF_OK;
}

smrf_status_t smrf_model_read(smrf_model_t **model, smrf_error_t *error, const void *data,
                              size_t size)
{
    *model = NULL;
    header_t header;
    const smrf_status_t status = read_header(&header, error, data, size);
    if (status != SMRF_OK)
        return status;
    smrf_model_t *read = smrf_model_create();
    if (!read)
        return smrf_fail_memory(error);
    stream_t stream = {.in = smrf_bytes_after((smrf_bytes_t){data, size}, sizeof header)};
    transfer_model(&stream, read);
    if (!require(&stream, stream.in.size == 0, "it has bytes left over")) {
        smrf_model_destroy(read);
        return smrf_fail(error, SMRF_UNUSABLE, "bad_model", "the model is not valid: %s",
                         stream.fault);
    }
    sodium_bin2hex(read->version, sizeof read->version, header.checksum, sizeof read->version / 2);
    *model = read;
    return SMRF_OK;
}

uint8_t *smrf_model_write(size_t *size, const smrf_model_t *model)
{
    smrf_buffer_t file = {0};
    smrf_buffer_append(&file, &(header_t){0}, sizeof(header_t));
    stream_t stream = {.out = &file};
    transfer_model(&stream, (smrf_model_t *)model); /* which, writing, only reads it */
    if (file.failed) {
        smrf_buffer_release(&file);
        return NULL;
    }
    smrf_model_seal(file.data, file.size);
    *size = file.size;
    return file.data;
}
