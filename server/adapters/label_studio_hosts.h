/* Where Label Studio's images may come from. */
#ifndef SMRF_ADAPTERS_LABEL_STUDIO_HOSTS_H
#define SMRF_ADAPTERS_LABEL_STUDIO_HOSTS_H

#include "host/settings.h"

#define SMRF_LS_MAX_HOSTS 32

typedef struct {
    char scheme[6]; /* empty in a listed host that takes either */
    char host[256];
    char port[6]; /* empty in a listed host that takes the scheme's own */
} smrf_origin_t;

typedef struct {
    smrf_setting_text_t base; /* label-studio-url with no final slash; may be empty */
    smrf_origin_t studio;
    int count;
    smrf_origin_t listed[SMRF_LS_MAX_HOSTS];
} smrf_ls_hosts_t;

smrf_status_t smrf_ls_hosts_read(smrf_ls_hosts_t *hosts, smrf_error_t *error,
                                 const smrf_settings_t *settings);

/* The URL for what a task's data holds: a URL, a path on Label Studio, or a cloud storage URI. */
smrf_status_t smrf_ls_url_of(smrf_buffer_t *url, smrf_error_t *error, const smrf_ls_hosts_t *hosts,
                             const char *value, long long task);

/* Fails unless url is HTTP or HTTPS on Label Studio itself or a listed host. */
smrf_status_t smrf_ls_hosts_check(bool *is_studio, smrf_error_t *error,
                                  const smrf_ls_hosts_t *hosts, const char *url);

#endif
