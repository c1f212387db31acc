/* stereomrf render: streets with exact truth, as a folder in KITTI's layout. */
#include "clients/cli/render.h"

#include "clients/cli/common/flags.h"
#include "clients/cli/common/progress.h"
#include "core/base/error.h"
#include "core/render/street.h"
#include "host/file.h"
#include "host/machine.h"
#include "proto/image/write.h"

typedef struct {
    int width, height, count, seed, threads;
    bool drive, varied;
} settings_t;

static const smrf_field_t FLAGS[] = {
    {"width", SMRF_FIELD_INT, offsetof(settings_t, width), "of the images, in pixels", "1242",
     SMRF_MIN_SIDE, SMRF_MAX_SIDE, NULL},
    {"height", SMRF_FIELD_INT, offsetof(settings_t, height), "of the images, in pixels", "375",
     SMRF_MIN_SIDE, SMRF_MAX_SIDE, NULL},
    {"count", SMRF_FIELD_INT, offsetof(settings_t, count), "how many streets", "1", 1, 100000,
     NULL},
    {"seed", SMRF_FIELD_INT, offsetof(settings_t, seed),
     "the number of the first street, which decides its layout and its files' name", "0", 0, 899999,
     NULL},
    {"drive", SMRF_FIELD_BOOL, offsetof(settings_t, drive),
     "drive down one street with traffic: --count frames at 10 Hz, at most 100, with poses.txt",
     "false", 0, 0, NULL},
    {"varied", SMRF_FIELD_BOOL, offsetof(settings_t, varied),
     "draw towns, country roads and motorways, in any daylight and through many cameras, to train "
     "on",
     "false", 0, 0, NULL},
    {"threads", SMRF_FIELD_INT, offsetof(settings_t, threads), "0 takes every core", "0", 0, 256,
     NULL},
    {0},
};

#define FRAMES_A_SECOND 10

typedef struct {
    const char *folder;
    int number;           /* of the street */
    smrf_buffer_t file;   /* the next to be saved */
    smrf_status_t status; /* after a failure nothing more is saved */
    smrf_error_t error;
} writer_t;

static smrf_status_t write_file(writer_t *writer, const char *kind, const char *extension)
{
    char folder[PATH_MAX], path[PATH_MAX];
    smrf_error_t *error = &writer->error;
    smrf_status_t status = smrf_buffer_check(&writer->file, error);
    if (status == SMRF_OK)
        status = smrf_path_format(folder, error, "%s/%s", writer->folder, kind);
    if (status == SMRF_OK)
        status = smrf_path_format(path, error, "%s/%06d%s", folder, writer->number, extension);
    if (status == SMRF_OK)
        status = smrf_folder_create(error, folder, 0);
    return status == SMRF_OK ? smrf_file_write(error, path, smrf_buffer_bytes(&writer->file), 0)
                             : status;
}

static void save(writer_t *writer, const char *kind, const char *extension)
{
    if (writer->status == SMRF_OK)
        writer->status = write_file(writer, kind, extension);
    smrf_buffer_clear(&writer->file);
}

static void save_calibration(writer_t *writer, const smrf_street_t *street)
{
    const smrf_camera_t *camera = &street->camera;
    for (int view = 0; view < 2; view++)
        smrf_buffer_printf(
            &writer->file, "S_rect_0%d: %d %d\nP_rect_0%d: %g 0 %g %g 0 %g %g 0 0 0 1 0\n",
            2 + view, street->left.width, street->left.height, 2 + view, camera->fx, camera->cx,
            -view * camera->fx * camera->baseline_m, camera->fy, camera->cy);
    save(writer, "calib_cam_to_cam", ".txt");
}

/* KITTI's PNG holds disparities below 256, which a wide image may pass. */
static void save_disparity(writer_t *writer, const char *kind, smrf_map_f32_t disparity)
{
    const bool fits = disparity.width / 6 < 256;
    if (fits)
        smrf_png_write(&writer->file, NULL, smrf_rows_of_scaled(&disparity, 256));
    else
        smrf_pfm_write(&writer->file, disparity);
    save(writer, kind, fits ? "_10.png" : "_10.pfm");
}

/* Changes the street's maps into KITTI's as it goes. */
static void save_street(writer_t *writer, const smrf_street_t *street)
{
    smrf_png_write_image(&writer->file, street->left);
    save(writer, "image_2", "_10.png");
    smrf_png_write_image(&writer->file, street->right);
    save(writer, "image_3", "_10.png");
    save_calibration(writer, street);
    save_disparity(writer, "disp_occ_0", street->disparity);
    for (int y = 0; y < street->labels.height; y++)
        for (int x = 0; x < street->labels.width; x++) {
            SMRF_ROW(street->labels, y)[x] = (uint8_t)(SMRF_ROW(street->instances, y)[x] >> 8);
            if (SMRF_ROW(street->occluded, y)[x])
                SMRF_ROW(street->disparity, y)[x] = 0;
        }
    save_disparity(writer, "disp_noc_0", street->disparity);
    smrf_png_write_u8(&writer->file, street->labels);
    save(writer, "semantic", "_10.png");
    smrf_png_write(&writer->file, NULL, smrf_rows_of_u16(&street->instances));
    save(writer, "instance", "_10.png");
}

static void add_pose(smrf_buffer_t *poses, const smrf_street_t *street)
{
    for (int i = 0; i < 12; i++)
        smrf_buffer_printf(poses, "%e%c", street->pose[i / 4][i % 4], i == 11 ? '\n' : ' ');
}

static void save_poses(writer_t *writer, const smrf_buffer_t *poses)
{
    char path[PATH_MAX];
    if (writer->status == SMRF_OK)
        writer->status = smrf_buffer_check(poses, &writer->error);
    if (writer->status == SMRF_OK)
        writer->status = smrf_path_format(path, &writer->error, "%s/poses.txt", writer->folder);
    if (writer->status == SMRF_OK)
        writer->status = smrf_file_write(&writer->error, path, smrf_buffer_bytes(poses), 0);
}

int smrf_render_main(int argc, char **argv)
{
    settings_t settings;
    const smrf_flags_t flags = {
        .usage = "stereomrf render FOLDER [flags]\n\n"
                 "Draws streets as stereo pairs, with calibration, exact disparity and labels.\n"
                 "The folder has KITTI's layout, which infer, train and eval read.",
        .groups = {{FLAGS, &settings}},
        .min_arguments = 1,
        .max_arguments = 1,
    };
    smrf_flags_parse(&flags, argc, argv);

    writer_t writer = {.folder = argv[0]};
    if (settings.drive && settings.count > SMRF_DRIVE_SECONDS * FRAMES_A_SECOND) {
        smrf_error_set(&writer.error, SMRF_MALFORMED, "bad_option",
                       "--count is %d; the street ends after %d frames of a drive", settings.count,
                       SMRF_DRIVE_SECONDS * FRAMES_A_SECOND);
        return smrf_cli_fail(&writer.error);
    }
    if (settings.drive && settings.varied) {
        smrf_error_set(&writer.error, SMRF_MALFORMED, "bad_option",
                       "--drive goes down the plain street, so it cannot be --varied");
        return smrf_cli_fail(&writer.error);
    }
    smrf_buffer_t poses = {0};
    smrf_arena_t arena = {0};
    smrf_pool_t *pool =
        smrf_pool_create(settings.threads ? settings.threads : smrf_machine_cores());
    smrf_progress_t progress;
    smrf_progress_start(&progress, "render", settings.count);
    for (int i = 0; i < settings.count && writer.status == SMRF_OK; i++) {
        smrf_street_t street;
        writer.number = settings.drive ? i : settings.seed + i;
        smrf_arena_reset(&arena);
        writer.status =
            settings.varied
                ? smrf_render_varied(&street, &writer.error, &arena, pool, settings.width,
                                     settings.height, (uint64_t)writer.number)
                : smrf_render_drive(&street, &writer.error, &arena, pool, settings.width,
                                    settings.height,
                                    (uint64_t)(settings.drive ? settings.seed : writer.number),
                                    settings.drive ? (double)i / FRAMES_A_SECOND : 0);
        if (writer.status == SMRF_OK) {
            save_street(&writer, &street);
            add_pose(&poses, &street);
        }
        smrf_progress_advance(&progress, writer.status == SMRF_OK);
    }
    smrf_progress_finish(&progress);
    if (settings.drive)
        save_poses(&writer, &poses);
    smrf_buffer_release(&poses);
    smrf_pool_destroy(pool);
    smrf_arena_release(&arena);
    smrf_buffer_release(&writer.file);
    return writer.status == SMRF_OK ? 0 : smrf_cli_fail(&writer.error);
}
