#include "host/settings.h"

#include "core/base/numbers.h"
#include "host/file.h"
#include "host/machine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <uv.h>

#define MAX_CONFIG_BYTES ((size_t)1 << 20)
#define MAX_KEY 64
#define DEFAULT_TRAINING_MB 1024
#define DEFAULT_BUFFER_MB 512
#define MAPPED_BYTES ((rlim_t)256 << 20)

/* Puts where before the message. */
static smrf_status_t locate(smrf_error_t *error, const char *where)
{
    const smrf_error_t cause = *error;
    return smrf_fail(error, cause.status, cause.code, "%s: %s", where, cause.detail);
}

static smrf_status_t find(const smrf_field_t **field, smrf_error_t *error, smrf_bytes_t name)
{
    char key[MAX_KEY] = "";
    for (size_t i = 0; i < name.size && i < sizeof key - 1; i++)
        key[i] = (char)tolower(name.data[i]);
    *field = smrf_fields_find(smrf_setting_fields, key);
    if (*field)
        return SMRF_OK;
    return smrf_fail(error, SMRF_MALFORMED, "unknown_option",
                     "there is no setting \"%.*s\"; stereomrfd --help lists them", SMRF_SHOW(name));
}

/* A value ends at its closing quote, or else at a # that follows a space. */
static bool cut_value(smrf_bytes_t *value)
{
    smrf_bytes_t rest = smrf_bytes_trim(*value);
    if (smrf_bytes_start_with(rest, "\"") || smrf_bytes_start_with(rest, "'")) {
        const char quote = (char)rest.data[0];
        rest = smrf_bytes_after(rest, 1);
        const bool closed = memchr(rest.data, quote, rest.size);
        *value = smrf_bytes_split(&rest, quote);
        rest = smrf_bytes_trim(rest);
        return closed && (!rest.size || rest.data[0] == '#');
    }
    size_t size = 0;
    while (size < rest.size && !(rest.data[size] == '#' && (!size || isblank(rest.data[size - 1]))))
        size++;
    *value = smrf_bytes_trim((smrf_bytes_t){rest.data, size});
    return true;
}

static bool is_word(smrf_bytes_t text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum(text.data[i]) && text.data[i] != '-' && text.data[i] != '_')
            return false;
    return true;
}

/* The line is never shown: it may hold a secret. seen has a bit a field. */
static smrf_status_t parse_line(smrf_settings_t *settings, uint64_t *seen, smrf_error_t *error,
                                smrf_bytes_t line)
{
    const bool has_equals = memchr(line.data, '=', line.size);
    const smrf_bytes_t name = smrf_bytes_trim(smrf_bytes_split(&line, '='));
    if (!has_equals || !is_word(name) || !cut_value(&line) || line.size >= SMRF_SETTING_BYTES)
        return smrf_fail(error, SMRF_MALFORMED, "bad_config",
                         "expected name = value, with a value under %d bytes", SMRF_SETTING_BYTES);
    const smrf_field_t *field = NULL;
    const smrf_status_t status = find(&field, error, name);
    if (status != SMRF_OK)
        return status;
    const uint64_t bit = (uint64_t)1 << (field - smrf_setting_fields);
    if (*seen & bit)
        return smrf_fail(error, SMRF_MALFORMED, "bad_config", "%.*s is set twice", SMRF_SHOW(name));
    *seen |= bit;
    smrf_setting_text_t value = "";
    memcpy(value, line.data, line.size);
    return *value ? smrf_field_set(settings, error, field, value) : SMRF_OK;
}

smrf_status_t smrf_settings_parse(smrf_settings_t *settings, smrf_error_t *error, const char *path,
                                  smrf_bytes_t text)
{
    if (memchr(text.data, 0, text.size))
        return smrf_fail(error, SMRF_MALFORMED, "bad_config",
                         "%s is not plain text; save it as UTF-8", path);
    const char line_end = memchr(text.data, '\n', text.size) ? '\n' : '\r';
    uint64_t seen = 0;
    for (int number = 1; text.size; number++) {
        const smrf_bytes_t line = smrf_bytes_text(smrf_bytes_split(&text, line_end));
        if (!line.size || strchr("#;", line.data[0]) ||
            parse_line(settings, &seen, error, line) == SMRF_OK)
            continue;
        char where[256];
        snprintf(where, sizeof where, "%.200s line %d", path, number);
        return locate(error, where);
    }
    return SMRF_OK;
}

static smrf_status_t read_config(smrf_settings_t *settings, smrf_error_t *error)
{
    smrf_setting_text_t path;
    memcpy(path, settings->config, sizeof path);
    smrf_buffer_t text = {0};
    smrf_status_t status = smrf_file_read(&text, error, path, MAX_CONFIG_BYTES);
    if (status == SMRF_OK)
        status = smrf_settings_parse(settings, error, path, smrf_buffer_bytes(&text));
    smrf_buffer_release(&text);
    return status;
}

/* An empty variable is unset, as compose files and unit files mean it. */
static smrf_status_t read_environment(smrf_settings_t *settings, smrf_error_t *error)
{
    for (const smrf_field_t *field = smrf_setting_fields; field->name; field++) {
        char name[MAX_KEY];
        snprintf(name, sizeof name, "STEREOMRF_%s", field->name);
        for (char *c = name; *c; c++)
            *c = (char)toupper(*c);
        const char *value = getenv(name);
        if (value && *value && smrf_field_set(settings, error, field, value) != SMRF_OK)
            return locate(error, name);
    }
    return SMRF_OK;
}

static smrf_status_t read_flags(smrf_settings_t *settings, smrf_error_t *error, int count,
                                const char *const *flags)
{
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < count && status == SMRF_OK; i++) {
        if (strncmp(flags[i], "--", 2) != 0)
            return smrf_fail(error, SMRF_MALFORMED, "unknown_option",
                             "\"%.80s\" is not a flag; stereomrfd --help lists them", flags[i]);
        const char *name = flags[i] + 2, *equals = strchr(name, '=');
        const smrf_field_t *field = NULL;
        status = find(&field, error, (smrf_bytes_t){(const uint8_t *)name, strcspn(name, "=")});
        if (status == SMRF_OK && !equals && (++i == count || strncmp(flags[i], "--", 2) == 0))
            return smrf_fail(error, SMRF_MALFORMED, "bad_option", "--%s needs a value", name);
        if (status == SMRF_OK)
            status = smrf_field_set(settings, error, field, equals ? equals + 1 : flags[i]);
    }
    return status;
}

static smrf_status_t read_overrides(smrf_settings_t *settings, smrf_error_t *error, int count,
                                    const char *const *flags)
{
    const smrf_status_t status = read_environment(settings, error);
    return status == SMRF_OK ? read_flags(settings, error, count, flags) : status;
}

/* In bytes; 0 where there is none. libuv knows only the older kind of control group. */
static uint64_t container_limit(void)
{
    smrf_buffer_t text = {0};
    smrf_error_t ignored;
    const bool found = smrf_file_read(&text, &ignored, "/sys/fs/cgroup/memory.max", 64) == SMRF_OK;
    const uint64_t limit = found ? strtoull((const char *)text.data, NULL, 10) : 0;
    smrf_buffer_release(&text);
    return limit ? limit : uv_get_constrained_memory();
}

/* These limits count stacks and libraries in full, though little of them is ever touched. */
static uint64_t process_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return 0;
    return limit.rlim_cur - (limit.rlim_cur / 2 < MAPPED_BYTES ? limit.rlim_cur / 2 : MAPPED_BYTES);
}

/* Two thirds of the machine, which is shared; or all of a limit that was set for the daemon. */
static int usable_memory_mb(void)
{
    const uint64_t limits[] = {uv_get_total_memory() / 3 * 2, container_limit(),
                               process_limit(RLIMIT_AS), process_limit(RLIMIT_DATA)};
    uint64_t least = (uint64_t)1 << 43;
    for (int i = 0; i < SMRF_COUNT(limits); i++)
        least = limits[i] && limits[i] < least ? limits[i] : least;
    return (int)(least >> 20);
}

static void fit_to_machine(smrf_settings_t *settings)
{
    const int cores = smrf_machine_cores(), memory_mb = usable_memory_mb();
    if (!settings->workers)
        settings->workers = smrf_min(cores, 32);
    if (!settings->threads)
        settings->threads = smrf_min(cores, 8);
    if (!settings->memory_mb)
        settings->memory_mb = memory_mb / 4 * 3;
    if (!settings->training_memory_mb)
        settings->training_memory_mb = smrf_min(DEFAULT_TRAINING_MB, memory_mb / 3);
    if (!settings->buffer_mb)
        settings->buffer_mb =
            smrf_min(smrf_max(DEFAULT_BUFFER_MB, 2 * settings->max_body_mb), memory_mb / 6);
    settings->buffer_mb = smrf_max(settings->buffer_mb, 2);
    settings->max_body_mb = smrf_min(settings->max_body_mb, settings->buffer_mb / 2);
}

/* The XDG specification has a relative path in its variables ignored. */
static smrf_status_t choose_data_dir(smrf_settings_t *settings, smrf_error_t *error)
{
    const char *state = getenv("XDG_STATE_HOME");
    char home[SMRF_SETTING_BYTES / 2];
    size_t size = sizeof home;
    if (state && *state == '/' && strlen(state) < sizeof home)
        snprintf(settings->data_dir, SMRF_SETTING_BYTES, "%s/stereomrf", state);
    else if (uv_os_homedir(home, &size) == 0 && *home == '/')
        snprintf(settings->data_dir, SMRF_SETTING_BYTES, "%s/.local/state/stereomrf", home);
    else
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "there is no home folder to keep data in; give --data-dir");
    return SMRF_OK;
}

smrf_status_t smrf_settings_load(smrf_settings_t *settings, smrf_error_t *error, int count,
                                 const char *const *flags)
{
    /* The overrides name the config file, and are read again so that they win over it. */
    smrf_fields_init(settings, smrf_setting_fields);
    smrf_status_t status = read_overrides(settings, error, count, flags);
    if (status == SMRF_OK && *settings->config)
        status = read_config(settings, error);
    if (status == SMRF_OK)
        status = read_overrides(settings, error, count, flags);
    if (status != SMRF_OK)
        return status;
    if (!*settings->tls_cert != !*settings->tls_key)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option", "give tls-cert and tls-key together");
    if (*settings->data_dir == '~')
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "data-dir is \"%.80s\"; only a shell knows ~, so write the whole path",
                         settings->data_dir);
    fit_to_machine(settings);
    return *settings->data_dir ? SMRF_OK : choose_data_dir(settings, error);
}

smrf_status_t smrf_settings_data_dir(smrf_setting_text_t found, smrf_error_t *error,
                                     const char *data_dir, const char *config)
{
    const char *const flags[] = {*data_dir ? "--data-dir" : "--config",
                                 *data_dir ? data_dir : config};
    smrf_settings_t settings;
    const smrf_status_t status = smrf_settings_load(&settings, error, *flags[1] ? 2 : 0, flags);
    if (status == SMRF_OK)
        memcpy(found, settings.data_dir, sizeof settings.data_dir);
    return status;
}

static void put_name(smrf_buffer_t *out, const smrf_field_t *field)
{
    for (const char *c = field->name; *c; c++)
        smrf_buffer_append(out, *c == '_' ? "-" : c, 1);
}

static bool is_secret(const smrf_field_t *field)
{
    const char *const *name = smrf_secret_settings;
    while (*name && strcmp(*name, field->name) != 0)
        name++;
    return *name;
}

void smrf_settings_format(smrf_buffer_t *out, const smrf_settings_t *settings)
{
    for (const smrf_field_t *field = smrf_setting_fields; field->name; field++) {
        put_name(out, field);
        smrf_buffer_puts(out, " = ");
        if (is_secret(field))
            smrf_buffer_puts(out, "# not shown");
        else
            smrf_field_format(out, field, settings);
        smrf_buffer_puts(out, "\n");
    }
}

void smrf_settings_help(smrf_buffer_t *out)
{
    for (const smrf_field_t *field = smrf_setting_fields; field->name; field++) {
        smrf_buffer_puts(out, "  --");
        put_name(out, field);
        if (field->fallback)
            smrf_buffer_printf(out, " %s", field->fallback);
        smrf_buffer_printf(out, "\n      %s", field->help);
        if (field->choices) {
            smrf_buffer_puts(out, "; ");
            smrf_field_describe(out, field);
        }
        smrf_buffer_puts(out, "\n");
    }
}
