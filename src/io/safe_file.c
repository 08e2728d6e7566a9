#include "io/safe_file.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BACKUP_TAG ".backup-"
enum { MAX_BACKUP_NUMBER = 1000000 };

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_failure(const char *verb, const char *path, struct error *error)
{
    return error_set(error, "cannot %s %s: %s", verb, path, strerror(errno));
}

bool file_write_all(int descriptor, const void *bytes, size_t size, const char *path, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0)
            return file_failure("write", path, error);
        done += written;
    }
    return true;
}

static const char *name_in_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *file_folder(const char *path)
{
    int length = (int)(name_in_folder(path) - path);
    return length ? memory_format("%.*s", length, path) : memory_format(".");
}

char *file_draft_name(const char *path)
{
    return memory_format("%s.draft", path);
}

bool file_force_to_disk(const char *path, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file_failure("open", path, error);
    /* EINVAL: a file system on which folders need no sync. */
    bool ok = fsync(descriptor) == 0 || errno == EINVAL || file_failure("write", path, error);
    close(descriptor);
    return ok;
}

bool file_publish(const char *path, const char *previous, struct error *error)
{
    char *draft = file_draft_name(path), *folder = file_folder(path);
    bool ok = file_force_to_disk(draft, error) &&
              (!previous || rename(path, previous) == 0 || errno == ENOENT || file_failure("rename", path, error)) &&
              (rename(draft, path) == 0 || file_failure("replace", path, error)) && file_force_to_disk(folder, error);
    free(draft);
    free(folder);
    return ok;
}

void file_discard_draft(const char *path)
{
    char *draft = file_draft_name(path);
    unlink(draft);
    free(draft);
}

int file_next_backup_number(const char *prefix)
{
    const char *start = name_in_folder(prefix);
    char *folder_name = file_folder(prefix);
    DIR *folder = opendir(folder_name);
    free(folder_name);
    if (!folder)
        return 1;
    long highest = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        const char *tag = strstr(entry->d_name, BACKUP_TAG);
        long number = tag ? strtol(tag + strlen(BACKUP_TAG), NULL, 10) : 0;
        if (number > highest && number < MAX_BACKUP_NUMBER && strncmp(entry->d_name, start, strlen(start)) == 0)
            highest = number;
    }
    closedir(folder);
    return (int)highest + 1;
}

/* The ending stays last, because programs tell formats by it. */
static char *backup_name(const char *path, int number)
{
    const char *ending = strrchr(name_in_folder(path), '.');
    if (!ending)
        ending = path + strlen(path);
    return memory_format("%.*s" BACKUP_TAG "%d%s", (int)(ending - path), path, number, ending);
}

char *file_back_up(const char *path, int number, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        error_set(error, "cannot write %s: it is a folder or a device; choose another name", path);
        return NULL;
    }
    char *backup = backup_name(path, number);
    while (file_exists(backup)) {
        free(backup);
        backup = backup_name(path, ++number);
    }
    if (rename(path, backup) == 0)
        return backup;
    file_failure("make a backup of", path, error);
    free(backup);
    return NULL;
}

static bool is_named(int descriptor, const char *path)
{
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

int file_lock(const char *path, struct error *error)
{
    for (;;) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            file_failure("create", path, error);
            return -1;
        }
        /* Some cluster file systems have no locks at all, which is no reason to refuse a run. */
        if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            close(descriptor);
            error_set(error, "another run holds %s; wait for it to end", path);
            return -1;
        }
        /* The last holder may have removed the file between our open and our lock. */
        if (is_named(descriptor, path))
            return descriptor;
        close(descriptor);
    }
}

void file_unlock(const char *path, int descriptor)
{
    unlink(path);
    close(descriptor);
}
