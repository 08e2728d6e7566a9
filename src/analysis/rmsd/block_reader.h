/* Reads blocks of frames into pinned memory on a thread of its own, while the device works on earlier ones. */
#pragma once

#include "analysis/rmsd/pairs.h"
#include "io/trajectory/trajectory.h"

struct block_reader;

/* The reader has the trajectory to itself until it is destroyed. */
struct block_reader *block_reader_create(const struct pairs *pairs, struct trajectory *trajectory, int block_size);
void block_reader_destroy(struct block_reader *reader);

void block_reader_start(struct block_reader *reader, int64_t first, int count);

/* Waits for the block that was started, and centres it into `frames`. */
bool block_reader_finish(struct block_reader *reader, struct centred_frames frames, struct error *error);
