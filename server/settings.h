/* The daemon's settings. One table drives flags, STEREOMRF_* variables and the config file, which
 * win over one another in that order. */
#ifndef SMRF_SERVER_SETTINGS_H
#define SMRF_SERVER_SETTINGS_H

#include "core/stereomrf.h"

#include <stdio.h>

typedef enum {
    SMRF_NODE_STANDALONE,
    SMRF_NODE_GATEWAY,
    SMRF_NODE_WORKER,
} smrf_node_role_t;

/* Texts are owned, and "" where not set. The table in settings_table.c says what each means. */
typedef struct {
    char *listen, *data_dir, *config;
    int workers, threads;
    int isa; /* smrf_isa_t */

    char *models_dir, *default_model;

    int max_body_mb, max_megapixels, memory_mb, buffer_mb, queue, max_connections;
    double request_timeout_s, idle_timeout_s, drain_timeout_s;
    int min_rate_kb;

    char *tls_cert, *tls_key, *cors_origins, *admin_token_file;
    double rate_limit;
    int rate_burst;
    int log_level; /* smrf_log_level_t */

    double retention_days;
    int quota_mb;
    int refine_cache_mb;

    int role; /* smrf_node_role_t */
    char *nats_url, *nats_secret_file, *nats_credentials, *nats_ca, *nats_cert, *nats_key;
    char *cluster_name;
    int cluster_window, cluster_lease_s;

    char *label_studio_url, *label_studio_token, *label_studio_hosts, *label_studio_camera;
    char *label_studio_right_key;
    int label_studio_timeout_s;
} smrf_settings_t;

/* Reads the defaults, the config file, the environment and then the flags, which are arguments
 * without the program's name. Release settings even after a failure. */
smrf_status_t smrf_settings_load(smrf_settings_t *settings, smrf_error_t *error, int count,
                                 char **flags);
void smrf_settings_release(smrf_settings_t *settings);

/* Every flag with its help and default. */
void smrf_settings_print_help(FILE *out);

/* The settings as a config file, without secrets. */
void smrf_settings_print(FILE *out, const smrf_settings_t *settings);

#endif
