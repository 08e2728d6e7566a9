#include "io/checkpoint.h"

#include "base/memory.h"
#include "io/safe_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const char MAGIC[8] = {'T', 'E', 'S', 'S', 'C', 'K', 'P', 'T'};

struct header {
    char magic[8];
    uint32_t checksum; /* Of all that follows it, so that damage to the version is not taken for a newer format. */
    uint32_t version;
    uint64_t sizes[CHECKPOINT_PARTS];
};

static uint32_t checksum(const struct header *header, const struct checkpoint *checkpoint)
{
    size_t skipped = offsetof(struct header, version);
    uLong sum = crc32_z(0, (const Bytef *)header + skipped, sizeof *header - skipped);
    for (int i = 0; i < CHECKPOINT_PARTS; i++)
        if (checkpoint->parts[i].size)
            sum = crc32_z(sum, checkpoint->parts[i].bytes, checkpoint->parts[i].size);
    return (uint32_t)sum;
}

static bool write_draft(const char *path, const struct checkpoint *checkpoint, struct error *error)
{
    struct header header = {.version = CHECKPOINT_FORMAT_VERSION};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    for (int i = 0; i < CHECKPOINT_PARTS; i++)
        header.sizes[i] = checkpoint->parts[i].size;
    header.checksum = checksum(&header, checkpoint);

    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return file_failure("create", path, error);
    bool ok = file_write_all(descriptor, &header, sizeof header, path, error);
    for (int i = 0; ok && i < CHECKPOINT_PARTS; i++)
        ok = file_write_all(descriptor, checkpoint->parts[i].bytes, checkpoint->parts[i].size, path, error);
    if (close(descriptor) != 0 && ok)
        return file_failure("write", path, error);
    return ok;
}

bool checkpoint_write(const char *path, const char *previous, const struct checkpoint *checkpoint, struct error *error)
{
    char *draft = file_draft_name(path);
    bool ok = write_draft(draft, checkpoint, error) && file_publish(path, previous, error);
    if (!ok)
        file_discard_draft(path);
    free(draft);
    return ok;
}

static bool read_contents(FILE *file, struct header *header, struct checkpoint *checkpoint, struct error *error)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || fread(header, sizeof *header, 1, file) != 1)
        return error_set(error, "it ends inside its header");
    if (memcmp(header->magic, MAGIC, sizeof MAGIC) != 0)
        return error_set(error, "it does not start as a checkpoint does");
    uint64_t left = status.st_size - sizeof *header;
    for (int i = 0; i < CHECKPOINT_PARTS; i++) {
        uint64_t size = header->sizes[i];
        if (size > left)
            return error_set(error, "it is shorter than its header says");
        left -= size;
        struct archive *part = &checkpoint->parts[i];
        *part = (struct archive){.bytes = memory_allocate(size, 1), .size = size, .reading = true};
        if (fread(part->bytes, 1, size, file) != size)
            return error_set(error, "it cannot be read to its end");
    }
    if (left)
        return error_set(error, "it is longer than its header says");
    return checksum(header, checkpoint) == header->checksum || error_set(error, "its checksum is wrong");
}

enum checkpoint_verdict checkpoint_read(const char *path, struct checkpoint *checkpoint, struct error *error)
{
    *checkpoint = (struct checkpoint){0};
    FILE *file = fopen(path, "rbe");
    if (!file) {
        file_failure("open", path, error);
        return CHECKPOINT_UNUSABLE;
    }
    struct header header = {0};
    bool intact = read_contents(file, &header, checkpoint, error);
    fclose(file);
    if (intact && header.version == CHECKPOINT_FORMAT_VERSION)
        return CHECKPOINT_GOOD;
    checkpoint_clear(checkpoint);
    if (!intact) {
        error_prefix(error, "%s is damaged: ", path);
        return CHECKPOINT_DAMAGED;
    }
    error_set(error, "%s has format version %u, and this tessera reads version %d; use the tessera that wrote it", path,
              header.version, CHECKPOINT_FORMAT_VERSION);
    return CHECKPOINT_UNUSABLE;
}

void checkpoint_clear(struct checkpoint *checkpoint)
{
    for (int i = 0; i < CHECKPOINT_PARTS; i++)
        free(checkpoint->parts[i].bytes);
    *checkpoint = (struct checkpoint){0};
}
