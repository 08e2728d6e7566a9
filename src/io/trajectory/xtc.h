/* XTC files: frames of big-endian words, one after another, in nm and ps. */
#pragma once

#include "io/binary_file.h"
#include "io/trajectory/trajectory.h"

/* Where the first `frame_count` frames end. */
bool xtc_find_end(struct binary_file *file, const struct trajectory_layout *layout, int64_t frame_count,
                  uint64_t *offset, struct error *error);

/* The bytes of a frame of these positions, in a new allocation, or NULL. */
void *xtc_encode(const struct trajectory_layout *layout, const struct frame *frame, const struct dvec3 *positions,
                 size_t *size, struct error *error);
