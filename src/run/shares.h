/* Each rank's share of an H5MD file in parts. A frame's atoms go straight to the ranks that write them, and a
   background thread there wraps, compresses and writes them. All functions are collective, and fail on all ranks. */
#pragma once

#include "engine/engine.h"
#include "io/trajectory/h5md_writer.h"
#include "run/wrap.h"

/* Read on the root. */
struct shares_setup {
    const char *path; /* Of the main file. */
    const struct h5md_description *description;
    struct h5md_parts parts;
    int64_t frames; /* That the main file has; the parts are trimmed to them. */
    double precision;
    struct wrapping wrapping;
};

struct shares;

struct shares *shares_open(struct comm *comm, const struct shares_setup *setup, struct error *error);

/* Queues the present positions. It waits only if the frame before last is still being written. */
void shares_append(struct shares *shares, struct engine *engine);

/* Waits as long as asked, and counts the newest frames that some part still lacks, also after a failure. */
enum shares_goal { SHARES_AS_THEY_ARE, SHARES_WRITTEN, SHARES_ON_DISK };
bool shares_settle(struct shares *shares, enum shares_goal goal, int *unwritten, struct error *error);

/* Frees the shares whether or not it succeeds. NULL is allowed. */
bool shares_close(struct shares *shares, struct error *error);
