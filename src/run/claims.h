/* Which files are this run's own. Any other file that it is about to write goes to a numbered backup first. */
#pragma once

#include "base/error.h"
#include "io/archive.h"

struct claims {
    char **paths;
    int count;
    int backup_number; /* Shared by all backups that one process makes, so that they form a set. */
    char *lock_path;
    int lock;
};

/* Keeps other runs off the prefix until claims_clear. `claims` starts zeroed. */
bool claims_lock(struct claims *claims, const char *prefix, struct error *error);
void claims_clear(struct claims *claims);

bool claims_take(struct claims *claims, const char *path, struct error *error);

/* For a file that is written once only, or not at all. */
bool claims_move_aside(const struct claims *claims, const char *path, struct error *error);

void claims_archive(struct claims *claims, struct archive *archive);
