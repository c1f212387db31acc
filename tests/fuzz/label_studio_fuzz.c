/* A labelling config, a form feed, and a task whose `result` holds prompts and regions. Nothing is
 * fetched. Accepted prompts lie inside the frame, and every prediction is valid JSON. */
#include "proto/bytes/json.h"
#include "proto/label_studio/annotation.h"
#include "proto/label_studio/prediction.h"
#include "server/adapters/label_studio_hosts.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum {
    SIDE = 16
};

static const smrf_model_t *three_classes(void)
{
    static smrf_model_t model;
    model.class_count = 3;
    memcpy(model.class_names[0], "vehicle", sizeof "vehicle");
    memcpy(model.class_names[1], "ground", sizeof "ground");
    memcpy(model.class_names[2], "sky", sizeof "sky");
    return &model;
}

/* A path on Label Studio, or a cloud URI, can never lead to another host. */
static void check_url(const char *value)
{
    static const smrf_ls_hosts_t hosts = {.base = "http://studio:81",
                                          .studio = {"http", "studio", "81"}};
    smrf_buffer_t url = {0};
    smrf_error_t error;
    bool is_studio;
    if (smrf_ls_url_of(&url, &error, &hosts, value, 1) == SMRF_OK) {
        const smrf_status_t status =
            smrf_ls_hosts_check(&is_studio, &error, &hosts, (const char *)url.data);
        REQUIRE(status == SMRF_OK ? is_studio : *value != '/' || status != SMRF_FORBIDDEN);
    }
    smrf_buffer_release(&url);
}

static void check_prediction(const smrf_ls_config_t *config, const smrf_ls_prompts_t *prompts)
{
    static const float beliefs[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    smrf_arena_t arena = {0};
    smrf_result_t result = {.width = SIDE, .height = SIDE, .class_count = 3, .beliefs = beliefs};
    result.labels = smrf_arena_map_u8(&arena, SIDE, SIDE);
    result.segments = smrf_arena_map_u16(&arena, SIDE, SIDE);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            SMRF_ROW(result.segments, y)[x] = SMRF_ROW(result.labels, y)[x] = (x / 4 + y / 4) % 3;
    smrf_buffer_t out = {0};
    smrf_error_t error;
    json_t *parsed;
    const smrf_ls_prediction_t prediction = {config, "v", &result, prompts->count ? prompts : NULL,
                                             three_classes()};
    REQUIRE(smrf_ls_prediction_write(&out, &error, &arena, &prediction) == SMRF_OK);
    REQUIRE(smrf_json_parse(&parsed, &error, "", smrf_buffer_bytes(&out)) == SMRF_OK);
    json_decref(parsed);
    smrf_buffer_release(&out);
    smrf_arena_release(&arena);
}

static void check_task(const smrf_ls_config_t *config, const json_t *root)
{
    static smrf_ls_prompts_t prompts;
    smrf_ls_task_t task;
    smrf_error_t error;
    if (smrf_ls_task_read(&task, &error, root, config, "right") == SMRF_OK) {
        check_url(task.images[0]);
        check_url(task.images[1]);
    }
    smrf_painter_t painter;
    REQUIRE(smrf_painter_init(&painter, &error, SIDE, SIDE) == SMRF_OK);
    smrf_ls_annotation_paint(&painter, &error, json_object_get(root, "result"), config,
                             three_classes(), three_classes());
    smrf_painter_release(&painter);
    if (smrf_ls_prompts_read(&prompts, &error, json_object_get(root, "result"), config, SIDE, SIDE))
        return;
    for (int i = 0; i < prompts.count; i++) {
        const smrf_pixel_t *p = prompts.points[i];
        REQUIRE(p[0].x >= 0 && p[0].y >= 0 && p[1].x < SIDE && p[1].y < SIDE);
    }
    check_prediction(config, &prompts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    smrf_bytes_t rest = {data, size};
    const smrf_bytes_t first = smrf_bytes_split(&rest, '\f');
    char *xml = strndup((const char *)first.data, first.size);
    smrf_ls_config_t config;
    smrf_error_t error;
    json_t *root = NULL;
    if (smrf_ls_config_read(&config, &error, xml, three_classes()) == SMRF_OK &&
        smrf_json_parse(&root, &error, "", rest) == SMRF_OK)
        check_task(&config, root);
    json_decref(root);
    smrf_ls_config_release(&config);
    free(xml);
    return 0;
}
