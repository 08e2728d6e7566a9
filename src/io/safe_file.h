/* File operations after which a kill or a power cut leaves either the old contents or the new. */
#pragma once

#include "base/error.h"

bool file_exists(const char *path);

/* "cannot VERB PATH: " and the text of errno. Returns false. */
bool file_failure(const char *verb, const char *path, struct error *error);

bool file_write_all(int descriptor, const void *bytes, size_t size, const char *path, struct error *error);

/* Of a file, or of the names in a folder. */
bool file_force_to_disk(const char *path, struct error *error);

/* The folder that holds a path, and the name under which its next contents are written. Release with free(). */
char *file_folder(const char *path);
char *file_draft_name(const char *path);

/* Forces the draft of `path` to the disk and gives it that name. The old file becomes `previous`, unless that is NULL.
 */
bool file_publish(const char *path, const char *previous, struct error *error);
void file_discard_draft(const char *path);

/* One more than the highest number among the backups of files whose names start with `prefix`. */
int file_next_backup_number(const char *prefix);

/* Renames out.dcd to out.backup-N.dcd, with the first free N from `number` on, and returns that name. */
char *file_back_up(const char *path, int number, struct error *error);

/* Returns a descriptor, or -1. The lock ends with the process, so it is never stale. */
int file_lock(const char *path, struct error *error);
void file_unlock(const char *path, int descriptor);
