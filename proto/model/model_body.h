/* The body of a model file, in each format. A function here that fails records it in the stream. */
#ifndef SMRF_PROTO_MODEL_MODEL_BODY_H
#define SMRF_PROTO_MODEL_MODEL_BODY_H

#include "core/model/model.h"
#include "core/model/stream.h"

/* sections.c: format 2, and the parts that format 1 stores alike. */
void smrf_sections_read(smrf_stream_t *stream, smrf_model_t *model);
void smrf_sections_write(smrf_stream_t *stream, const smrf_model_t *model);
bool smrf_stream_class_count(smrf_stream_t *stream, int *count);
void smrf_stream_class(smrf_stream_t *stream, char (*names)[SMRF_CLASS_NAME_BYTES],
                       uint8_t (*colours)[3], int c);
void smrf_stream_variants(smrf_stream_t *stream, uint32_t *variants, smrf_variant_t last);
void smrf_stream_mixtures(smrf_stream_t *stream, smrf_gmm_t gmms[SMRF_OBSERVATIONS]);
void smrf_stream_pcbp(smrf_stream_t *stream, smrf_model_t *model);

/* format1.c */
void smrf_format1_read(smrf_stream_t *stream, smrf_model_t *model);

#endif
