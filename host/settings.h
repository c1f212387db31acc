/* The daemon's settings. One table drives flags, STEREOMRF_* variables and the config file, which
 * win over one another in that order. */
#ifndef SMRF_HOST_SETTINGS_H
#define SMRF_HOST_SETTINGS_H

#include "host/log.h"
#include "proto/api/fields.h"
#include "proto/bytes/limits.h"

typedef enum {
    SMRF_NODE_STANDALONE,
    SMRF_NODE_GATEWAY,
    SMRF_NODE_WORKER,
} smrf_node_role_t;

/* What runs a large model's backbone. */
typedef enum {
    SMRF_PROVIDER_CPU,
    SMRF_PROVIDER_CUDA,
    SMRF_PROVIDER_TENSORRT,
    SMRF_PROVIDER_MIGRAPHX,
} smrf_provider_t;

#define SMRF_SETTING_BYTES 2048

/* A text is "" where it is not set. The table in settings_table.c says what each means. */
typedef char smrf_setting_text_t[SMRF_SETTING_BYTES];

typedef struct {
    smrf_setting_text_t listen, data_dir, config;
    int workers, threads;
    smrf_isa_t isa;

    char default_model[SMRF_MAX_NAME + 1];
    smrf_setting_text_t backbone_dir;
    smrf_provider_t backbone_provider;

    int max_body_mb, memory_mb, buffer_mb, queue, max_connections, min_rate_kb;
    double request_timeout_s, idle_timeout_s, drain_timeout_s;

    smrf_setting_text_t tls_cert, tls_key, cors_origins, admin_token_file;
    double rate_limit;
    int rate_burst;
    smrf_log_level_t log_level;

    double retention_days;
    int quota_mb, refine_cache_mb, training_memory_mb;

    smrf_setting_text_t s3_url, s3_secret_file, s3_ca;
    char s3_region[SMRF_MAX_NAME + 1];
    double s3_timeout_s;

    smrf_node_role_t role;
    smrf_setting_text_t nats_url, nats_secret_file, nats_credentials, nats_ca, nats_cert, nats_key,
        gateway_url, gateway_ca;
    char cluster_name[SMRF_MAX_NAME + 1];
    int cluster_window, cluster_lease_s;

    smrf_setting_text_t label_studio_url, label_studio_token, label_studio_hosts;
    smrf_setting_text_t label_studio_right_key;
    char label_studio_camera[SMRF_MAX_NAME + 1];
    int label_studio_timeout_s;
} smrf_settings_t;

extern const smrf_field_t smrf_setting_fields[];
extern const char *const smrf_secret_settings[]; /* never shown; ends with NULL */

/* Reads the defaults, the config file, the environment and then the flags, which are arguments
 * without the program's name. What was left to the machine, such as workers, is then filled in. */
smrf_status_t smrf_settings_load(smrf_settings_t *settings, smrf_error_t *error, int count,
                                 const char *const *flags);

/* The data folder of a daemon started with these two flags, either of which may be "". */
smrf_status_t smrf_settings_data_dir(smrf_setting_text_t found, smrf_error_t *error,
                                     const char *data_dir, const char *config);

/* Reads a config file's text over the settings. path is for messages. */
smrf_status_t smrf_settings_parse(smrf_settings_t *settings, smrf_error_t *error, const char *path,
                                  smrf_bytes_t text);

/* Appends the settings as a config file, without secrets. */
void smrf_settings_format(smrf_buffer_t *out, const smrf_settings_t *settings);

/* Appends every flag, with its help and default. */
void smrf_settings_help(smrf_buffer_t *out);

#endif
