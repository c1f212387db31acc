/* Programs save the same labels as grey, palette or RGB pictures, so a file's type does not say
 * where its meaning lies. Each way of reading it is tried on the values that it uses. */
#include "clients/cli/dataset/label_reader.h"

#define BLACK SMRF_SOURCE_COLOUR
#define WHITE (SMRF_SOURCE_COLOUR | 0xffffff)
#define NO_SOURCE UINT32_MAX

typedef enum {
    BY_ID,
    BY_COLOUR,
    BY_GREY_LEVEL
} reading_t;

/* What the pixels of a palette or RGB picture have in common. */
typedef struct {
    bool all_black, all_grey, all_colours_listed, any_colour_listed;
    uint32_t conflict; /* a listed colour whose palette index stands for something else */
} survey_t;

static bool means_unlabelled(uint32_t source)
{
    return source == 0 || source == 255 || source == 65535 || source == BLACK || source == WHITE;
}

static uint32_t source_at(const smrf_label_image_t *image, reading_t reading, int x, int y)
{
    if (image->alpha.data && !SMRF_ROW(image->alpha, y)[x])
        return NO_SOURCE;
    if (reading == BY_ID)
        return SMRF_ROW(image->ids, y)[x];
    const uint8_t *rgb = SMRF_ROW(image->colours, y) + 3 * (ptrdiff_t)x;
    return reading == BY_COLOUR ? smrf_colour_source(rgb) : rgb[0];
}

static survey_t survey_colours(const smrf_label_image_t *image, const smrf_class_map_t *map)
{
    survey_t survey = {
        .all_black = true, .all_grey = true, .all_colours_listed = true, .conflict = NO_SOURCE};
    uint32_t last = NO_SOURCE;
    for (int y = 0; y < image->colours.height; y++)
        for (int x = 0; x < image->colours.width; x++) {
            const uint32_t colour = source_at(image, BY_COLOUR, x, y);
            if (colour == last || colour == NO_SOURCE)
                continue;
            last = colour;
            const uint8_t label = smrf_class_map_lookup(map, colour);
            survey.all_black &= colour == BLACK;
            survey.all_grey &= (colour & 0xffffff) == (colour & 0xff) * 0x010101;
            survey.all_colours_listed &= label != SMRF_NO_LABEL || means_unlabelled(colour);
            survey.any_colour_listed |= label != SMRF_NO_LABEL;
            if (image->ids.data && label != SMRF_NO_LABEL &&
                label != smrf_class_map_lookup(map, source_at(image, BY_ID, x, y)))
                survey.conflict = colour;
        }
    return survey;
}

static smrf_status_t choose_reading(reading_t *reading, smrf_error_t *error,
                                    const smrf_label_image_t *image, const smrf_class_map_t *map,
                                    const char *path)
{
    *reading = BY_ID;
    if (!image->colours.data)
        return SMRF_OK;
    const survey_t survey = survey_colours(image, map);
    /* A picture that nobody has painted yet must not be taken for class 0 all over. */
    const bool painted_in_greys = survey.all_colours_listed && survey.any_colour_listed;
    if (survey.all_grey && !survey.all_black && !painted_in_greys)
        *reading = BY_GREY_LEVEL;
    else if (survey.all_colours_listed || !image->ids.data)
        *reading = BY_COLOUR;
    else if (survey.conflict != NO_SOURCE)
        return smrf_fail(error, SMRF_UNUSABLE, "ambiguous_palette",
                         "%s: its palette has colours in no class, yet #%06x is the colour of "
                         "\"%s\" and its index is not that class's id; save it as a grey image of "
                         "ids, or as RGB",
                         path, survey.conflict & 0xffffff,
                         smrf_class_map_name(map, smrf_class_map_lookup(map, survey.conflict)));
    return SMRF_OK;
}

static void translate(smrf_map_u8_t labels, smrf_unlisted_t *unlisted,
                      const smrf_label_image_t *image, reading_t reading,
                      const smrf_label_reader_t *reader)
{
    uint32_t last = NO_SOURCE;
    uint8_t label = SMRF_NO_LABEL;
    bool is_unlisted = false;
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) {
            const uint32_t source = source_at(image, reading, x, y);
            if (source != last) {
                const uint8_t own = smrf_class_map_lookup(&reader->map, source);
                label = own == SMRF_NO_LABEL ? own : reader->targets[own];
                is_unlisted =
                    own == SMRF_NO_LABEL && source != NO_SOURCE && !means_unlabelled(source);
                last = source;
            }
            SMRF_ROW(labels, y)[x] = label;
            if (is_unlisted && unlisted->pixels++ == 0)
                unlisted->example = source;
        }
}

smrf_status_t smrf_label_reader_read(smrf_map_u8_t *labels, smrf_unlisted_t *unlisted,
                                     smrf_error_t *error, smrf_arena_t *arena,
                                     const smrf_label_reader_t *reader, smrf_image_file_t file)
{
    smrf_label_image_t image;
    reading_t reading = BY_ID;
    smrf_status_t status = smrf_label_image_decode(&image, error, arena, file);
    if (status == SMRF_OK)
        status = choose_reading(&reading, error, &image, &reader->map, file.name);
    if (status != SMRF_OK)
        return status;
    *labels = reading == BY_ID
                  ? smrf_arena_map_u8(arena, image.ids.width, image.ids.height)
                  : smrf_arena_map_u8(arena, image.colours.width, image.colours.height);
    if (!labels->data)
        return smrf_fail_memory(error);
    *unlisted = (smrf_unlisted_t){0};
    translate(*labels, unlisted, &image, reading, reader);
    if (!reader->guessed || unlisted->pixels == 0)
        return SMRF_OK;
    char text[SMRF_SOURCE_TEXT_BYTES];
    smrf_source_format(text, unlisted->example);
    return smrf_fail(error, SMRF_UNUSABLE, "class_map_required",
                     "%s holds %s, which is not the index or colour of any of the %d classes; say "
                     "what the values mean with --classes FILE, or with classes.json in the folder",
                     file.name, text, reader->map.source_count / 2);
}

void smrf_labels_in_view(smrf_map_u8_t classes, smrf_map_u8_t codes, const smrf_class_map_t *map,
                         bool fine)
{
    uint8_t class_of[SMRF_NO_LABEL + 1];
    for (int code = 0; code <= SMRF_NO_LABEL; code++)
        class_of[code] = smrf_class_map_class_of(map, (uint8_t)code, fine);
    for (int y = 0; y < codes.height; y++)
        for (int x = 0; x < codes.width; x++)
            SMRF_ROW(classes, y)[x] = class_of[SMRF_ROW(codes, y)[x]];
}
