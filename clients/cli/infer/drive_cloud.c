#include "clients/cli/infer/drive_cloud.h"

#include "host/file.h"

#include <unistd.h>

#define MOST_VOXELS (1 << 19) /* 55 MB */
#define POINT_BYTES 17        /* three floats and five bytes */

/* The count has a fixed width, so that the header can be written again over itself. */
static void write_header(const smrf_drive_cloud_t *cloud)
{
    fprintf(cloud->file,
            "ply\nformat binary_little_endian 1.0\n"
            "comment metres from the first frame's left camera: x right, y down, z forward\n"
            "element vertex %012zu\nproperty float x\nproperty float y\nproperty float z\n"
            "property uchar red\nproperty uchar green\nproperty uchar blue\n"
            "property uchar label\nproperty uchar frames\nend_header\n",
            cloud->points);
}

static void write_point(void *data, const smrf_cloud_point_t *point)
{
    _Static_assert(offsetof(smrf_cloud_point_t, frames) == POINT_BYTES - 1, "a vertex as it lies");
    smrf_drive_cloud_t *cloud = data;
    cloud->points += fwrite(point, POINT_BYTES, 1, cloud->file);
}

static smrf_status_t start_file(smrf_drive_cloud_t *cloud, smrf_error_t *error)
{
    const smrf_status_t status =
        smrf_path_format(cloud->path, error, "%s/.cloud.ply.partial", cloud->folder);
    if (status != SMRF_OK)
        return status;
    if (!(cloud->file = fopen(cloud->path, "we")))
        return smrf_fail_file(error, "write", cloud->path);
    cloud->points = 0;
    write_header(cloud);
    return SMRF_OK;
}

smrf_status_t smrf_drive_cloud_finish(smrf_drive_cloud_t *cloud, smrf_error_t *error)
{
    if (!cloud->file)
        return SMRF_OK;
    smrf_cloud_flush(cloud->voxels);
    char path[PATH_MAX];
    smrf_status_t status =
        cloud->files_done
            ? smrf_path_format(path, error, "%s/cloud-%d.ply", cloud->folder, cloud->files_done + 1)
            : smrf_path_format(path, error, "%s/cloud.ply", cloud->folder);
    if (fseek(cloud->file, 0, SEEK_SET) == 0)
        write_header(cloud);
    const bool written = !ferror(cloud->file), closed = fclose(cloud->file) == 0;
    cloud->file = NULL;
    if (status == SMRF_OK &&
        !(written && closed && (!cloud->points || rename(cloud->path, path) == 0)))
        status = smrf_fail_file(error, "write", path);
    unlink(cloud->path);
    cloud->files_done += cloud->points > 0;
    return status;
}

smrf_status_t smrf_drive_cloud_add(smrf_drive_cloud_t *cloud, smrf_error_t *error,
                                   const char *folder, double voxel_m, const smrf_answer_t *answer)
{
    cloud->folder = folder;
    if (!cloud->voxels &&
        !(cloud->voxels = smrf_cloud_create(voxel_m, MOST_VOXELS, write_point, cloud)))
        return smrf_fail_memory(error);
    smrf_status_t status = answer->result.sequence.link == SMRF_LINK_CUT
                               ? smrf_drive_cloud_finish(cloud, error)
                               : SMRF_OK;
    if (status == SMRF_OK && !cloud->file)
        status = start_file(cloud, error);
    if (status == SMRF_OK)
        smrf_cloud_add(cloud->voxels, &answer->result, answer->model, answer->min_confidence);
    return status;
}

void smrf_drive_cloud_release(smrf_drive_cloud_t *cloud)
{
    if (cloud->file) {
        fclose(cloud->file);
        unlink(cloud->path);
    }
    smrf_cloud_destroy(cloud->voxels);
}
