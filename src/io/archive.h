/* Values as a stream of bytes. The same calls write or read, so one function describes a layout for both.
   Reading past the end, or a count that the remaining bytes cannot hold, sets `failed` and gives zeros. */
#pragma once

#include "base/compiler.h"

/* Zeroed, it is empty and ready for writing. Release `bytes` with free(). */
struct archive {
    unsigned char *bytes;
    size_t size, capacity;
    size_t position; /* Of the next read. */
    bool reading, failed;
};

void archive_bytes(struct archive *archive, void *bytes, size_t size);
void archive_int64(struct archive *archive, int64_t *value);
void archive_uint64(struct archive *archive, uint64_t *value);
void archive_bool(struct archive *archive, bool *value);

/* The number of items that follow, each of 8 bytes or more. */
void archive_count(struct archive *archive, int *count);

/* Reading allocates, also after a failure. */
void archive_block(struct archive *archive, void **bytes, size_t *size);
void archive_text(struct archive *archive, char **text);
