/* Every version that a name has served or that a training has made, with where it came from, and
 * the order in which each name served them. All of these wait for the disk. */
#ifndef SMRF_HOST_CATALOG_VERSIONS_H
#define SMRF_HOST_CATALOG_VERSIONS_H

#include "host/catalog/registry.h"
#include "proto/bytes/json.h"

/* Keeps a version for good, for smrf_registry_hold_version. The parent, which is kept too, and the
 * further members of its card are optional and borrowed. A version's first card stands. */
smrf_status_t smrf_version_keep(smrf_error_t *error, smrf_registry_t *registry,
                                const smrf_held_model_t *held, const smrf_held_model_t *parent,
                                json_t *members);

/* A kept version's card, which the caller owns: "version", "kept_at", "parent", "non_commercial",
 * and what its training added. */
smrf_status_t smrf_version_card(json_t **card, smrf_error_t *error, const smrf_registry_t *registry,
                                const char *version);

/* Whether it is known to descend from a built-in model whose data forbids commercial use. */
bool smrf_version_is_non_commercial(const smrf_registry_t *registry, const char *version);

/* {"name", "version"}, or JSON's null for NULL. */
json_t *smrf_model_reference(const smrf_held_model_t *held);

/* What a served name has served, oldest first, as a list that the caller owns. Each entry has
 * "version", "served_at", "served_by", "reason" and "previous", which a rollback goes to. */
smrf_status_t smrf_registry_history(json_t **history, smrf_error_t *error,
                                    smrf_registry_t *registry, const char *name);

/* Serves a version from the name's history again: with NULL, the one before the present one. Gives
 * a hold on it. by is a token's name. */
smrf_status_t smrf_registry_roll_back(const smrf_held_model_t **held, smrf_error_t *error,
                                      smrf_registry_t *registry, const char *name,
                                      const char *version, const char *by);

#endif
