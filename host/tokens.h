/* The token file, DATA_DIR/access/tokens.json, which the command line writes and the daemon reads.
 * It holds hashes alone. Once it exists the daemon needs tokens, even if all have been revoked. */
#ifndef SMRF_HOST_TOKENS_H
#define SMRF_HOST_TOKENS_H

#include "proto/bytes/buffer.h"
#include "proto/bytes/limits.h"

#include <limits.h>

/* A token is the prefix and 256 random bits in hexadecimal, so a fast hash is enough. */
#define SMRF_TOKEN_PREFIX "smrf_"
#define SMRF_TOKEN_BYTES (sizeof SMRF_TOKEN_PREFIX + 64)
#define SMRF_TOKEN_HASH_BYTES 32
#define SMRF_MAX_TOKENS 250000

/* Each includes those after it. A route that names none is for admins. */
typedef enum {
    SMRF_ROLE_ADMIN,
    SMRF_ROLE_ANNOTATE,
    SMRF_ROLE_UPLOAD,
    SMRF_ROLE_PUBLIC, /* no token */
    SMRF_ROLE_NODE,   /* a cluster's worker node, by the key that its gateway gave it; no token */
} smrf_role_t;

static inline bool smrf_role_includes(smrf_role_t held, smrf_role_t needed)
{
    return held <= needed;
}

/* The names of the roles that a token can have, by smrf_role_t; ends with NULL. */
extern const char *const smrf_role_names[];

typedef struct {
    char name[SMRF_MAX_NAME + 1];
    smrf_role_t role;
    uint8_t hash[SMRF_TOKEN_HASH_BYTES];
    int64_t created; /* in Unix seconds */
} smrf_token_t;

typedef struct {
    smrf_token_t *items; /* owned; in order of name */
    size_t count;
} smrf_tokens_t;

void smrf_token_hash(uint8_t hash[SMRF_TOKEN_HASH_BYTES], smrf_bytes_t secret);

smrf_status_t smrf_tokens_folder(char path[PATH_MAX], smrf_error_t *error, const char *data_dir);

/* SMRF_NOT_FOUND only where no token was ever made, not for a dangling link. After a failure tokens
 * is empty. */
smrf_status_t smrf_tokens_load(smrf_tokens_t *tokens, smrf_error_t *error, const char *data_dir);
void smrf_tokens_release(smrf_tokens_t *tokens);

/* The two halves of that, for a reader that parses only what has changed. */
smrf_status_t smrf_tokens_read(smrf_buffer_t *text, smrf_error_t *error, const char *data_dir);
smrf_status_t smrf_tokens_parse(smrf_tokens_t *tokens, smrf_error_t *error, smrf_bytes_t text);

/* NULL where there is none. */
const smrf_token_t *smrf_tokens_find(const smrf_tokens_t *tokens, const char *name);

/* A new secret, with its NUL. */
void smrf_token_generate(char secret[SMRF_TOKEN_BYTES]);

/* These are durable, and safe beside other processes that do the same. */
smrf_status_t smrf_tokens_add(smrf_error_t *error, const char *data_dir, const char *name,
                              smrf_role_t role, const char *secret);
smrf_status_t smrf_tokens_revoke(smrf_error_t *error, const char *data_dir, const char *name);

#endif
