/* Reads files into device memory: by GPUDirect Storage where cuFile works, and otherwise through a pinned buffer.
   cuFile is tried for a GPU if its kernel module is loaded; TESSERA_CUFILE=1 or 0 decides instead. */
#pragma once

#include "device/device.h"

struct storage;

struct storage *storage_create(struct device *device);
void storage_destroy(struct storage *storage);

/* Any thread may call, one at a time; to read faster, give several threads a storage each. The bytes have arrived when
   this returns. It does not wait for the device's streams, so nothing queued may use `to`. */
bool storage_read(struct storage *storage, const char *path, uint64_t offset, size_t bytes, void *to,
                  struct error *error);

/* Whether the last read went through cuFile. */
bool storage_used_cufile(const struct storage *storage);
