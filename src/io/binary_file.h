/* Unbuffered reads and writes at given offsets. The first failure sticks, and turns later calls into no-ops. */
#pragma once

#include "base/error.h"

struct binary_file {
    int descriptor;
    int failure; /* An errno value, FILE_ENDED, or 0. */
};

enum { FILE_ENDED = -1 };
enum file_mode { FILE_READ, FILE_UPDATE, FILE_CREATE };

/* Opening for writing makes a file-size limit an error in place of a fatal signal. Close it even if this fails. */
struct binary_file binary_file_open(const char *path, enum file_mode mode);
void binary_file_close(struct binary_file *file);

uint64_t binary_file_size(struct binary_file *file);

/* Gives zeros after a failure. */
void binary_file_read(struct binary_file *file, uint64_t offset, void *data, size_t size);
void binary_file_write(struct binary_file *file, uint64_t offset, const void *data, size_t size);
void binary_file_resize(struct binary_file *file, uint64_t size);
void binary_file_sync(struct binary_file *file);

/* Notes errno unless `ok`. */
void binary_file_check(struct binary_file *file, bool ok);

/* True if nothing has failed; otherwise the error gives the cause and any remedy, but not the path. */
bool binary_file_good(const struct binary_file *file, struct error *error);
