/* Writes tiles of a matrix from device memory to its file, on threads of its own, while the device fills later ones. */
#pragma once

#include "device/device.h"
#include "io/matrix_file.h"

struct tile_writer;

/* Its pinned buffers take about `budget` bytes at most. */
struct tile_writer *tile_writer_create(struct device *device, const struct matrix_file *file, double budget);
void tile_writer_destroy(struct tile_writer *writer);

/* The values must be complete, and stay until their ticket has been waited for. Tickets are those of base/queue.h. */
int64_t tile_writer_start(struct tile_writer *writer, struct matrix_tile tile, const float *values);
bool tile_writer_wait(struct tile_writer *writer, int64_t ticket, struct error *error);
