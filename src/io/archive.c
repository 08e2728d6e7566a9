#include "io/archive.h"

#include "base/memory.h"

#include <limits.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "archives are little-endian");

static bool holds(struct archive *archive, uint64_t count, size_t size)
{
    archive->failed |= count > (archive->size - archive->position) / size;
    return !archive->failed;
}

void archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (!archive->reading) {
        if (archive->size + size > archive->capacity) {
            archive->capacity = 2 * archive->size + size;
            archive->bytes = memory_resize(archive->bytes, archive->capacity, 1);
        }
        memcpy(archive->bytes + archive->size, bytes, size);
        archive->size += size;
    } else if (holds(archive, size, 1)) {
        memcpy(bytes, archive->bytes + archive->position, size);
        archive->position += size;
    } else {
        memset(bytes, 0, size);
    }
}

void archive_int64(struct archive *archive, int64_t *value)
{
    archive_bytes(archive, value, sizeof *value);
}

void archive_uint64(struct archive *archive, uint64_t *value)
{
    archive_bytes(archive, value, sizeof *value);
}

void archive_bool(struct archive *archive, bool *value)
{
    uint64_t stored = *value;
    archive_uint64(archive, &stored);
    *value = stored != 0;
}

void archive_count(struct archive *archive, int *count)
{
    uint64_t stored = *count;
    archive_uint64(archive, &stored);
    archive->failed |= stored > INT_MAX;
    if (archive->reading)
        *count = holds(archive, stored, sizeof stored) ? (int)stored : 0;
}

void archive_block(struct archive *archive, void **bytes, size_t *size)
{
    uint64_t stored = *size;
    archive_uint64(archive, &stored);
    if (archive->reading) {
        *size = holds(archive, stored, 1) ? stored : 0;
        *bytes = memory_allocate(*size + 1, 1); /* The extra zero ends a text. */
    }
    archive_bytes(archive, *bytes, *size);
}

void archive_text(struct archive *archive, char **text)
{
    void *bytes = *text;
    size_t size = archive->reading ? 0 : strlen(*text);
    archive_block(archive, &bytes, &size);
    *text = bytes;
}
