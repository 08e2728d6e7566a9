#include "run/claims.h"

#include "base/memory.h"
#include "io/safe_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool claims_lock(struct claims *claims, const char *prefix, struct error *error)
{
    char *path = memory_format("%s.lock", prefix);
    claims->lock = file_lock(path, error);
    if (claims->lock < 0) {
        free(path);
        return error_append(error, ", or choose another outputName than %s", prefix);
    }
    claims->lock_path = path;
    claims->backup_number = file_next_backup_number(prefix);
    return true;
}

void claims_clear(struct claims *claims)
{
    if (claims->lock_path)
        file_unlock(claims->lock_path, claims->lock);
    free(claims->lock_path);
    for (int i = 0; i < claims->count; i++)
        free(claims->paths[i]);
    free((void *)claims->paths);
    *claims = (struct claims){0};
}

bool claims_move_aside(const struct claims *claims, const char *path, struct error *error)
{
    if (!file_exists(path))
        return true;
    char *backup = file_back_up(path, claims->backup_number, error);
    if (!backup)
        return false;
    printf("Info: The earlier %s is now %s\n", path, backup);
    free(backup);
    return true;
}

bool claims_take(struct claims *claims, const char *path, struct error *error)
{
    for (int i = 0; i < claims->count; i++)
        if (strcmp(claims->paths[i], path) == 0)
            return true;
    if (!claims_move_aside(claims, path, error))
        return false;
    claims->paths = (char **)memory_grow((void *)claims->paths, claims->count, sizeof *claims->paths);
    claims->paths[claims->count++] = memory_format("%s", path);
    return true;
}

void claims_archive(struct claims *claims, struct archive *archive)
{
    int count = claims->count;
    archive_count(archive, &count);
    for (int i = 0; i < count; i++) {
        if (archive->reading)
            claims->paths = (char **)memory_grow((void *)claims->paths, claims->count++, sizeof *claims->paths);
        archive_text(archive, &claims->paths[i]);
    }
}
