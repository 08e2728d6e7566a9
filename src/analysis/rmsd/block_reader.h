/* Reads blocks of frames into device memory and centres them, on threads of its own, while the device works on earlier
   ones. Positions that lie raw in a file go to the device as they are; others are decoded into pinned memory. */
#pragma once

#include "analysis/rmsd/pairs.h"
#include "io/trajectory/trajectory.h"

struct block_reader;

/* The reader has the trajectory to itself until it is destroyed. Its buffers take `budget` bytes at most, but always
   hold one frame of all atoms. */
struct block_reader *block_reader_create(const struct pairs *pairs, struct trajectory *trajectory, double budget);
void block_reader_destroy(struct block_reader *reader);

/* Blocks are read in the order in which they were asked for. Nothing queued on the device may use `frames`. */
int64_t block_reader_start(struct block_reader *reader, int64_t first, struct centred_frames frames);
bool block_reader_wait(struct block_reader *reader, int64_t ticket, struct error *error);

/* Whether cuFile did the reading. Ask once all blocks have arrived. */
bool block_reader_used_cufile(const struct block_reader *reader);
