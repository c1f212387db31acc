#include "host/tokens.h"

#include "host/file.h"
#include "proto/api/fields.h"
#include "proto/bytes/json.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FORMAT_VERSION 1
#define MAX_ENTRY_BYTES 256 /* a line of the file, with the longest name */
#define MAX_FILE_BYTES ((size_t)SMRF_MAX_TOKENS * MAX_ENTRY_BYTES)
#define FILE_PATH "%s/access/tokens.json"
#define STORED (SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE)

const char *const smrf_role_names[] = {"admin", "annotate", "upload", NULL};

void smrf_token_hash(uint8_t hash[SMRF_TOKEN_HASH_BYTES], smrf_bytes_t secret)
{
    crypto_hash_sha256(hash, secret.data, secret.size);
}

void smrf_token_generate(char secret[SMRF_TOKEN_BYTES])
{
    const size_t prefix = strlen(SMRF_TOKEN_PREFIX);
    uint8_t bits[(SMRF_TOKEN_BYTES - sizeof SMRF_TOKEN_PREFIX) / 2];
    randombytes_buf(bits, sizeof bits);
    memcpy(secret, SMRF_TOKEN_PREFIX, sizeof SMRF_TOKEN_PREFIX);
    sodium_bin2hex(secret + prefix, SMRF_TOKEN_BYTES - prefix, bits, sizeof bits);
}

smrf_status_t smrf_tokens_folder(char path[PATH_MAX], smrf_error_t *error, const char *data_dir)
{
    return smrf_path_format(path, error, "%s/access", data_dir);
}

void smrf_tokens_release(smrf_tokens_t *tokens)
{
    free(tokens->items);
    *tokens = (smrf_tokens_t){0};
}

static int compare_name(const void *name, const void *token)
{
    return strcmp(name, ((const smrf_token_t *)token)->name);
}

static int compare_tokens(const void *first, const void *second)
{
    return compare_name(((const smrf_token_t *)first)->name, second);
}

const smrf_token_t *smrf_tokens_find(const smrf_tokens_t *tokens, const char *name)
{
    if (!tokens->count)
        return NULL;
    return bsearch(name, tokens->items, tokens->count, sizeof *tokens->items, compare_name);
}

static bool parse_token(smrf_token_t *token, json_t *object)
{
    const char *name = NULL, *role = NULL, *hash = NULL;
    json_int_t created = 0;
    size_t size = 0;
    if (json_unpack(object, "{ss ss ss sI}", "name", &name, "role", &role, "sha256", &hash,
                    "created", &created) != 0 ||
        !smrf_name_is_valid(name) ||
        sodium_hex2bin(token->hash, sizeof token->hash, hash, strlen(hash), NULL, &size, NULL) != 0)
        return false;
    snprintf(token->name, sizeof token->name, "%s", name);
    token->created = created;
    token->role = SMRF_ROLE_ADMIN;
    while (smrf_role_names[token->role] && strcmp(smrf_role_names[token->role], role) != 0)
        token->role++;
    return size == sizeof token->hash && smrf_role_names[token->role];
}

static smrf_status_t parse_tokens(smrf_tokens_t *tokens, smrf_error_t *error, const json_t *root)
{
    const json_int_t version = json_integer_value(json_object_get(root, "version"));
    const json_t *list = json_object_get(root, "tokens");
    if (version > FORMAT_VERSION)
        return smrf_fail(error, SMRF_UNSUPPORTED, "newer_format",
                         "tokens.json has version %lld, and this program reads up to %d", version,
                         FORMAT_VERSION);
    if (version < 1 || !json_is_array(list))
        return smrf_fail(error, SMRF_MALFORMED, "bad_token_file",
                         "tokens.json has no version or no list of tokens");
    tokens->items = calloc(json_array_size(list) + 1, sizeof *tokens->items);
    if (!tokens->items)
        return smrf_fail_memory(error);
    for (; tokens->count < json_array_size(list); tokens->count++)
        if (!parse_token(&tokens->items[tokens->count], json_array_get(list, tokens->count)))
            return smrf_fail(error, SMRF_MALFORMED, "bad_token_file",
                             "entry %zu of tokens.json is damaged", tokens->count + 1);
    qsort(tokens->items, tokens->count, sizeof *tokens->items, compare_tokens);
    return SMRF_OK;
}

smrf_status_t smrf_tokens_parse(smrf_tokens_t *tokens, smrf_error_t *error, smrf_bytes_t text)
{
    *tokens = (smrf_tokens_t){0};
    /* The limits on a request's JSON would refuse a long list; the file's size bounds this one. */
    text = smrf_bytes_text(text);
    json_error_t fault;
    const unsigned begun = smrf_json_work_begin();
    json_t *root = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &fault);
    smrf_status_t status =
        root ? parse_tokens(tokens, error, root)
             : smrf_fail(error, SMRF_MALFORMED, "bad_token_file",
                         "tokens.json is not valid JSON: %s, on line %d", fault.text, fault.line);
    status = smrf_json_work_end(error, begun, status);
    json_decref(root);
    if (status != SMRF_OK)
        smrf_tokens_release(tokens);
    return status;
}

/* Cuts the path short as it looks at each folder above. */
static bool passes_dangling_link(char *path)
{
    struct stat facts;
    for (char *slash; lstat(path, &facts) != 0; *slash = 0)
        if (!(slash = strrchr(path, '/')))
            return false;
    return stat(path, &facts) != 0;
}

smrf_status_t smrf_tokens_read(smrf_buffer_t *text, smrf_error_t *error, const char *data_dir)
{
    char path[PATH_MAX];
    smrf_status_t status = smrf_path_format(path, error, FILE_PATH, data_dir);
    /* Asked first, since a lack of descriptors would hide that there is no file. */
    if (status == SMRF_OK)
        status = access(path, F_OK) == 0 ? smrf_file_read(text, error, path, MAX_FILE_BYTES)
                                         : smrf_fail_file(error, "read", path);
    if (status != SMRF_NOT_FOUND || !passes_dangling_link(path))
        return status;
    return smrf_fail(error, SMRF_INTERNAL, "bad_token_file",
                     "cannot read the tokens: %s is a link to something that does not exist", path);
}

smrf_status_t smrf_tokens_load(smrf_tokens_t *tokens, smrf_error_t *error, const char *data_dir)
{
    *tokens = (smrf_tokens_t){0};
    smrf_buffer_t text = {0};
    smrf_status_t status = smrf_tokens_read(&text, error, data_dir);
    if (status == SMRF_OK)
        status = smrf_tokens_parse(tokens, error, smrf_buffer_bytes(&text));
    smrf_buffer_release(&text);
    return status;
}

static void write_token(smrf_buffer_t *text, bool *first, const smrf_token_t *token)
{
    char hash[2 * SMRF_TOKEN_HASH_BYTES + 1];
    sodium_bin2hex(hash, sizeof hash, token->hash, sizeof token->hash);
    smrf_buffer_puts(text, *first ? "\n" : ",\n");
    *first = false;
    smrf_json_write(text, json_pack("{ss ss ss sI}", "name", token->name, "role",
                                    smrf_role_names[token->role], "sha256", hash, "created",
                                    (json_int_t)token->created));
}

/* Writes the tokens, less one and plus one; either may be NULL. */
static smrf_status_t store(smrf_error_t *error, const char *data_dir, const smrf_tokens_t *tokens,
                           const smrf_token_t *revoked, const smrf_token_t *added)
{
    smrf_buffer_t text = {0};
    smrf_buffer_printf(&text, "{\"version\":%d,\"tokens\":[", FORMAT_VERSION);
    bool first = true;
    for (size_t i = 0; i < tokens->count; i++)
        if (&tokens->items[i] != revoked)
            write_token(&text, &first, &tokens->items[i]);
    if (added)
        write_token(&text, &first, added);
    smrf_buffer_puts(&text, "\n]}\n");

    char path[PATH_MAX];
    smrf_status_t status = smrf_buffer_check(&text, error);
    if (status == SMRF_OK)
        status = smrf_path_format(path, error, FILE_PATH, data_dir);
    if (status == SMRF_OK)
        status = smrf_file_write(error, path, smrf_buffer_bytes(&text), STORED);
    smrf_buffer_release(&text);
    return status;
}

/* Adds a token, or with none revokes the name. */
static smrf_status_t change_locked(smrf_error_t *error, const char *data_dir, const char *name,
                                   const smrf_token_t *added)
{
    smrf_tokens_t tokens;
    smrf_status_t status = smrf_tokens_load(&tokens, error, data_dir);
    if (status != SMRF_OK && status != SMRF_NOT_FOUND)
        return status;
    const smrf_token_t *found = smrf_tokens_find(&tokens, name);
    if (added && found)
        status = smrf_fail(error, SMRF_CONFLICT, "token_exists",
                           "there is already a token named %s; revoke it first", name);
    else if (added && tokens.count >= SMRF_MAX_TOKENS)
        status = smrf_fail(error, SMRF_CONFLICT, "too_many_tokens",
                           "there are already %d tokens, which is the limit; revoke one",
                           SMRF_MAX_TOKENS);
    else if (!added && !found)
        status =
            smrf_fail(error, SMRF_NOT_FOUND, "unknown_token",
                      "%s has no token of that name; `stereomrf token list` shows them", data_dir);
    else
        status = store(error, data_dir, &tokens, found, added);
    smrf_tokens_release(&tokens);
    return status;
}

static smrf_status_t change(smrf_error_t *error, const char *data_dir, const char *name,
                            const smrf_token_t *added)
{
    char folder[PATH_MAX];
    smrf_status_t status = smrf_tokens_folder(folder, error, data_dir);
    if (status == SMRF_OK && added)
        status = smrf_folder_create(error, folder, STORED);
    if (status != SMRF_OK)
        return status;
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return smrf_fail_file(error, "open", folder);
    status = flock(lock, LOCK_EX) == 0 ? change_locked(error, data_dir, name, added)
                                       : smrf_fail_file(error, "lock", folder);
    close(lock);
    return status;
}

smrf_status_t smrf_tokens_add(smrf_error_t *error, const char *data_dir, const char *name,
                              smrf_role_t role, const char *secret)
{
    const smrf_status_t status = smrf_name_check(error, "token", name);
    if (status != SMRF_OK)
        return status;
    smrf_token_t token = {.role = role, .created = time(NULL)};
    snprintf(token.name, sizeof token.name, "%s", name);
    smrf_token_hash(token.hash, smrf_bytes_of(secret));
    return change(error, data_dir, name, &token);
}

smrf_status_t smrf_tokens_revoke(smrf_error_t *error, const char *data_dir, const char *name)
{
    return change(error, data_dir, name, NULL);
}
