/* The body of a model file of format 2: sections, each a tag of four letters, a length and content.
 */
#include "core/depth/refiner/nets.h"
#include "core/label/net/net.h"
#include "core/objects/net.h"
#include "core/refine/scorer.h"
#include "proto/model/model_body.h"

#include <jansson.h>
#include <string.h>

#define TAG_BYTES 4

static bool is_text(const char name[SMRF_CLASS_NAME_BYTES])
{
    if (!memchr(name, 0, SMRF_CLASS_NAME_BYTES))
        return false;
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            return false;
    json_t *utf8 = json_string(name);
    const bool valid = utf8 != NULL;
    json_decref(utf8);
    return valid;
}

static bool transfer_name(smrf_stream_t *stream, char name[SMRF_CLASS_NAME_BYTES], bool optional)
{
    smrf_stream_bytes(stream, name, SMRF_CLASS_NAME_BYTES);
    return smrf_stream_require(stream, is_text(name) && (name[0] || optional),
                               "a name is not printable UTF-8");
}

bool smrf_stream_class_count(smrf_stream_t *stream, int *count)
{
    smrf_stream_bytes(stream, count, sizeof *count);
    return smrf_stream_require(stream, *count >= 2 && *count <= SMRF_MAX_CLASSES,
                               "it does not have 2 to 64 classes");
}

void smrf_stream_class(smrf_stream_t *stream, char (*names)[SMRF_CLASS_NAME_BYTES],
                       uint8_t (*colours)[3], int c)
{
    if (transfer_name(stream, names[c], false))
        for (int other = 0; other < c; other++)
            smrf_stream_require(stream, strcmp(names[other], names[c]) != 0,
                                "two classes have one name");
    smrf_stream_bytes(stream, colours[c], 3);
}

void smrf_stream_variants(smrf_stream_t *stream, uint32_t *variants, smrf_variant_t last)
{
    const uint32_t allowed = (2u << last) - (1u << SMRF_VARIANT_NW_EP);
    smrf_stream_bytes(stream, variants, sizeof *variants);
    smrf_stream_require(stream, *variants >> SMRF_VARIANT_NW_EP & 1 && !(*variants & ~allowed),
                        "its list of variants is impossible");
}

void smrf_stream_mixtures(smrf_stream_t *stream, smrf_gmm_t gmms[SMRF_OBSERVATIONS])
{
    for (smrf_gmm_t *gmm = gmms; gmm < gmms + SMRF_OBSERVATIONS; gmm++) {
        smrf_stream_floats(stream, gmm->log_peak, SMRF_GMM_COMPONENTS, -SMRF_STREAM_MAX_MAGNITUDE);
        for (int i = 0; i < 3; i++)
            smrf_stream_floats(stream, gmm->mean[i], SMRF_GMM_COMPONENTS,
                               -SMRF_STREAM_MAX_MAGNITUDE);
        for (int i = 0; i < 6; i++)
            smrf_stream_floats(stream, gmm->whiten[i], SMRF_GMM_COMPONENTS,
                               -SMRF_STREAM_MAX_MAGNITUDE);
    }
}

static void transfer_classes(smrf_stream_t *stream, smrf_model_t *model)
{
    smrf_stream_class_count(stream, &model->class_count);
    for (int c = 0; !stream->fault && c < model->class_count; c++)
        smrf_stream_class(stream, model->class_names, model->class_colours, c);
}

static void transfer_fine_classes(smrf_stream_t *stream, smrf_model_t *model)
{
    smrf_fine_classes_t *fine = &model->fine;
    transfer_name(stream, fine->name, false);
    smrf_stream_class_count(stream, &fine->count);
    uint64_t groups = 0;
    for (int c = 0; !stream->fault && c < fine->count; c++) {
        smrf_stream_class(stream, fine->names, fine->colours, c);
        smrf_stream_bytes(stream, &fine->group_of[c], 1);
        if (smrf_stream_require(stream, fine->group_of[c] < model->class_count,
                                "a fine class is in no group"))
            groups |= (uint64_t)1 << fine->group_of[c];
    }
    smrf_stream_require(stream, __builtin_popcountll(groups) == model->class_count,
                        "a group has no fine class");
}

static void transfer_mixtures(smrf_stream_t *stream, smrf_model_t *model)
{
    uint32_t variants = model->variants & ~(1u << SMRF_VARIANT_LEARNED);
    smrf_stream_variants(stream, &variants, SMRF_VARIANT_NW3D_E3D);
    if (stream->in)
        model->variants |= variants;
    for (int c = 0; c < model->class_count; c++) {
        smrf_stream_mixtures(stream, model->gmms[c]);
        for (int variant = SMRF_VARIANT_NW_EP; variant < SMRF_VARIANT_LEARNED; variant++) {
            smrf_stream_floats(stream, &model->sure_errors[variant][c], 1, 0);
            smrf_stream_require(stream, model->sure_errors[variant][c] <= 1,
                                "a number is out of range");
        }
    }
}

static void transfer_label_net(smrf_stream_t *stream, smrf_model_t *model)
{
    smrf_label_net_t *net = &model->net;
    smrf_stream_floats(stream, model->edges.of, SMRF_CUES, 0);
    smrf_stream_floats(stream, &net->focal_px, 1, 1);
    smrf_stream_floats(stream, &net->gain, 1, 0);
    smrf_stream_flag(stream, &net->uses_depth);
    transfer_name(stream, net->backbone_name, true);
    smrf_stream_net(stream, &net->trunk);
    smrf_stream_net(stream, &net->head);
    if (!stream->in || stream->fault)
        return;
    const char *fault = smrf_net_fault(model);
    smrf_stream_require(stream, !fault, fault);
    model->variants |= 1u << SMRF_VARIANT_LEARNED;
}

void smrf_stream_pcbp(smrf_stream_t *stream, smrf_model_t *model)
{
    smrf_stream_floats(stream, model->pcbp.of, SMRF_PCBP_WEIGHTS, 0);
    /* Format 1 may have a perceptron here, which the refiner has replaced. */
    enum {
        PERCEPTRON_BYTES = 15522 * sizeof(float)
    };
    uint32_t has_perceptron = 0;
    smrf_stream_flag(stream, &has_perceptron);
    if (has_perceptron && smrf_stream_require(stream, PERCEPTRON_BYTES <= stream->size - stream->at,
                                              "it ends too soon"))
        stream->at += PERCEPTRON_BYTES;
}

static void transfer_depth_nets(smrf_stream_t *stream, smrf_model_t *model)
{
    smrf_refiner_stream_nets(stream, model->depth_nets);
}

static void transfer_countable(smrf_stream_t *stream, smrf_model_t *model)
{
    for (int c = 0; c < model->class_count + model->fine.count; c++) {
        uint8_t *stated = c < model->class_count ? &model->countable[c]
                                                 : &model->fine.countable[c - model->class_count];
        smrf_stream_bytes(stream, stated, 1);
        smrf_stream_require(stream, *stated <= SMRF_COUNTABLE_NO, "a number is out of range");
    }
}

/* A section with no net stands for separation by depth alone. */
static void transfer_object_net(smrf_stream_t *stream, smrf_model_t *model)
{
    smrf_object_net_stream(stream, &model->object_net);
    if (stream->in)
        model->objects_by_depth = !model->object_net;
}

static void transfer_hint_nets(smrf_stream_t *stream, smrf_model_t *model)
{
    smrf_stream_hint_nets(stream, model->hint_nets);
}

static bool always(const smrf_model_t *model)
{
    (void)model;
    return true;
}

static bool has_fine_classes(const smrf_model_t *model)
{
    return model->fine.count > 0;
}

static bool has_mixtures(const smrf_model_t *model)
{
    return model->variants & ~(1u << SMRF_VARIANT_LEARNED);
}

static bool has_label_net(const smrf_model_t *model)
{
    return smrf_model_holds(model, SMRF_VARIANT_LEARNED);
}

static bool has_depth_nets(const smrf_model_t *model)
{
    bool any = false;
    for (int i = 0; i < SMRF_DEPTH_NETS; i++)
        any |= model->depth_nets[i] != NULL;
    return any;
}

static bool has_own_separation(const smrf_model_t *model)
{
    return model->object_net || model->objects_by_depth;
}

static bool has_hint_nets(const smrf_model_t *model)
{
    return model->hint_nets[0] != NULL;
}

static bool states_countable(const smrf_model_t *model)
{
    bool any = false;
    for (int c = 0; c < SMRF_MAX_CLASSES; c++)
        any |= model->countable[c] || model->fine.countable[c];
    return any;
}

/* In the order in which a file must have them. */
static const struct {
    const char *tag;
    bool (*present)(const smrf_model_t *model);
    void (*transfer)(smrf_stream_t *stream, smrf_model_t *model);
} sections[] = {
    {"CLAS", always, transfer_classes},
    {"FINE", has_fine_classes, transfer_fine_classes},
    {"GMMS", has_mixtures, transfer_mixtures},
    {"LNET", has_label_net, transfer_label_net},
    {"PCBP", always, smrf_stream_pcbp},
    {"DNET", has_depth_nets, transfer_depth_nets},
    {"CNTB", states_countable, transfer_countable},
    {"ONET", has_own_separation, transfer_object_net},
    {"HNET", has_hint_nets, transfer_hint_nets},
};

/* Returns the first section that may still follow. */
static int read_section(smrf_stream_t *stream, smrf_model_t *model, int earliest)
{
    char tag[TAG_BYTES] = {0};
    uint32_t size = 0;
    smrf_stream_bytes(stream, tag, sizeof tag);
    smrf_stream_bytes(stream, &size, sizeof size);
    if (!smrf_stream_require(stream, size <= stream->size - stream->at, "it ends too soon"))
        return earliest;
    smrf_stream_t content = {.in = stream->in + stream->at, .size = size};
    stream->at += size;
    if (tag[0] >= 'a' && tag[0] <= 'z') /* as in PNG, a reader may pass over these */
        return earliest;
    int known = earliest;
    while (known < SMRF_COUNT(sections) && memcmp(sections[known].tag, tag, sizeof tag) != 0)
        known++;
    if (!smrf_stream_require(stream,
                             known < SMRF_COUNT(sections) && (known == 0 || model->class_count),
                             "a section is out of order, or from a later version of stereomrf"))
        return earliest;
    sections[known].transfer(&content, model);
    smrf_stream_require(&content, content.at == size, "a section has bytes left over");
    stream->fault = content.fault;
    stream->no_memory = content.no_memory;
    return known + 1;
}

void smrf_sections_read(smrf_stream_t *stream, smrf_model_t *model)
{
    for (int earliest = 0; !stream->fault && stream->at < stream->size;)
        earliest = read_section(stream, model, earliest);
    smrf_stream_require(stream, model->variants != 0, "it holds no variant");
}

void smrf_sections_write(smrf_stream_t *stream, const smrf_model_t *model)
{
    for (int i = 0; i < SMRF_COUNT(sections); i++) {
        if (!sections[i].present(model))
            continue;
        smrf_model_t *read_only =
            (smrf_model_t *)model; /* a stream with no input changes nothing */
        smrf_stream_t counter = {0};
        sections[i].transfer(&counter, read_only);
        smrf_stream_bytes(stream, (char *)sections[i].tag, TAG_BYTES);
        smrf_stream_bytes(stream, &(uint32_t){(uint32_t)counter.at}, sizeof(uint32_t));
        stream->fault = NULL;
        sections[i].transfer(stream, read_only);
    }
}
