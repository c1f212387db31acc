#include "core/simd/dispatch.h"
#include "host/settings.h"
#include "proto/model/model_file.h"

#define ROW(member, kind, preset, text)                                                            \
    .name = #member, .type = SMRF_FIELD_##kind, .offset = offsetof(smrf_settings_t, member),       \
    .fallback = (preset), .help = (text)
#define TEXT(member, preset, text) ROW(member, TEXT, preset, text), .max = SMRF_SETTING_BYTES - 1
#define INT(member, preset, low, high, text)                                                       \
    ROW(member, INT, preset, text), .min = (low), .max = (high)
#define NUMBER(member, preset, low, high, text)                                                    \
    ROW(member, NUMBER, preset, text), .min = (low), .max = (high)

static const char *const providers[] = {"cpu", "cuda", "tensorrt", "migraphx", NULL};
static const char *const roles[] = {"standalone", "gateway", "worker", NULL};

const smrf_field_t smrf_setting_fields[] = {
    {TEXT(config, NULL, "a file of name = value lines; flags and STEREOMRF_* variables win")},
    {TEXT(listen, "127.0.0.1:8080", "HOST:PORT; any address but loopback needs a token")},
    {TEXT(data_dir, NULL, "jobs, cameras, models and tokens; $XDG_STATE_HOME/stereomrf if unset")},
    {INT(workers, "0", 0, 256, "pairs that run at once; 0 is one a core, up to 32")},
    {INT(threads, "0", 0, 64, "the most threads for one pair; 0 is one a core, up to 8")},
    {ROW(isa, CHOICE, "best", "the highest instruction set to use"), .choices = smrf_isa_names},
    {ROW(default_model, NAME, SMRF_DEFAULT_MODEL_NAME, "the model for requests that name none")},
    {TEXT(backbone_dir, NULL, "large models' backbones; where `make large` puts them if unset")},
    {ROW(backbone_provider, CHOICE, "cpu", "what runs a backbone"), .choices = providers},

    {INT(max_body_mb, "192", 1, 2048, "the largest request body; at most half of buffer-mb")},
    {INT(memory_mb, "0", 0, 1e7, "memory for all running work; 0 fits the machine or container")},
    {INT(buffer_mb, "0", 0, 1e7,
         "memory for bodies and replies; 0 is 512, less if memory is short")},
    {INT(queue, "64", 0, 10000, "requests that may wait for a worker; more get 503")},
    {INT(max_connections, "4096", 1, 1e6, "past this, the one silent for longest is closed")},
    {NUMBER(request_timeout_s, "120", 0.001, 86400,
            "from a body's end to its reply, queue included")},
    {NUMBER(idle_timeout_s, "30", 0.1, 86400, "for headers, and between requests")},
    {INT(min_rate_kb, "1", 1, 1e6, "kB a second that a transfer must average over idle-timeout-s")},
    {NUMBER(drain_timeout_s, "25", 0, 86400, "after SIGTERM, when requests are cancelled")},

    {TEXT(tls_cert, NULL, "a PEM certificate chain; with tls-key, serves HTTPS")},
    {TEXT(tls_key, NULL, "the certificate's PEM key")},
    {TEXT(cors_origins, NULL, "pages that may call, such as https://a.example,http://b:3000")},
    {TEXT(admin_token_file, NULL, "if no token was ever made, make an admin's and write it here")},
    {NUMBER(rate_limit, "200", 0, 1e9, "requests a second for each token; 0 is no limit")},
    {INT(rate_burst, "1000", 1, 1e9, "requests that a rested token may make at once")},
    {ROW(log_level, CHOICE, "info", "info logs every request"), .choices = smrf_log_levels},

    {NUMBER(retention_days, "0", 0, 1e5,
            "delete finished, uncorrected jobs after this; 0 is never")},
    {INT(quota_mb, "0", 0, 2e9, "the most that stored jobs may take, then 507; 0 is no limit")},
    {INT(refine_cache_mb, "256", 1, 1e6,
         "memory for frames being corrected; others are computed again")},
    {INT(training_memory_mb, "0", 0, 1e7,
         "memory for a training, beside memory-mb; 0 is 1024, less if memory is short")},

    {TEXT(s3_url, NULL, "keep jobs' frames in this bucket, as in https://HOST/BUCKET/PREFIX")},
    {TEXT(s3_secret_file, NULL, "a file that holds ACCESS_KEY:SECRET_KEY for the bucket")},
    {ROW(s3_region, NAME, "us-east-1", "the bucket's region")},
    {TEXT(s3_ca, NULL, "the PEM authority behind an https s3-url, if not the system's")},
    {NUMBER(s3_timeout_s, "20", 0.1, 3600, "for one request to the bucket, plus 1 s a megabyte")},

    {ROW(role, CHOICE, "standalone", "the daemon's part in a cluster"), .choices = roles},
    {TEXT(nats_url, "nats://127.0.0.1:4222", "the NATS servers, with commas between")},
    {TEXT(nats_secret_file, NULL, "a file that holds user:password, or a token, for NATS")},
    {TEXT(nats_credentials, NULL, "a NATS .creds file")},
    {TEXT(nats_ca, NULL, "the PEM authority that signed the NATS servers' certificates")},
    {TEXT(nats_cert, NULL, "a PEM client certificate for NATS")},
    {TEXT(nats_key, NULL, "its PEM key")},
    {TEXT(gateway_url, NULL, "where workers reach this gateway; frames then bypass NATS")},
    {TEXT(gateway_ca, NULL, "for a worker, the PEM authority behind an https gateway-url")},
    {ROW(cluster_name, NAME, "stereomrf", "keeps clusters on one NATS apart")},
    {INT(cluster_window, "64", 1, 10000, "jobs that a gateway has on offer at once")},
    {INT(cluster_lease_s, "10", 1, 3600, "silence after which a worker's job goes to another")},

    {TEXT(label_studio_url, NULL, "Label Studio's base URL; the only origin that gets its token")},
    {TEXT(label_studio_token, NULL, "an access token for Label Studio")},
    {TEXT(label_studio_hosts, NULL,
          "further HOST[:PORT] to fetch images from, with commas between")},
    {ROW(label_studio_camera, NAME, NULL, "the stored camera for tasks that name none")},
    {TEXT(label_studio_right_key, "right", "the key of the right image in a task's data")},
    {INT(label_studio_timeout_s, "20", 1, 3600, "for one download")},
    {0},
};

_Static_assert(sizeof smrf_setting_fields / sizeof *smrf_setting_fields <= 64,
               "the config reader keeps one bit a setting");

const char *const smrf_secret_settings[] = {"nats_url", "label_studio_token", NULL};
