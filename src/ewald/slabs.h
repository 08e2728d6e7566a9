/* The mesh's transform, shared among ranks. A rank spreads its atoms on a brick of the grid around its box. The bricks
   add up to slabs of planes across the first edge, one for each rank. Those are transformed, dealt out again as lines
   along that edge, transformed and solved; and the potential goes back the same way. */
#pragma once

#include "domdec/domain.h"
#include "ewald/ewald_plan.h"
#include "ewald/influence.h"

/* A part of a periodic array of 32-bit words. */
struct brick {
    int origin[3], size[3];
};

struct slabs;

/* All that take `struct slabs` are collective. `stray` is how far outside its rank's box an atom may be, in Å. */
struct slabs *slabs_create(struct domain *domain, const int size[3], int order, double stray);
void slabs_destroy(struct slabs *slabs);

/* The rank's lines, which are numbered as the modes of one plane. Not collective. */
struct span slabs_own_lines(const struct slabs *slabs);

/* At the start, and after domain_follow_layout. Returns the rank's brick, and where its potential will be. */
struct brick slabs_follow_layout(struct slabs *slabs, const float **potential);

/* The planes and rows of its brick that a rank's atoms touch in this step. The margin is wide and most of it is empty,
   so only these are moved. All zeros is none. */
struct footprint {
    int32_t first_from_end[2], end[2]; /* The first is counted back from MOST_GRID_SIZE. */
};

/* In device memory. enter_brick fills it. */
struct footprint *slabs_footprint(const struct slabs *slabs);

/* Starts with the brick's charges, and clears them. Each call of slabs_advance waits for one message and sends the
   next; it returns false once the potential has arrived. */
void slabs_start(struct slabs *slabs, int32_t *charges, const struct influence *influence);
bool slabs_advance(struct slabs *slabs);

/* CPU only, and not collective. */
bool slabs_can_advance(const struct slabs *slabs);

/* A brick that lies packed in a message. */
struct packed_brick {
    struct brick brick;
    int32_t *words;
    const struct footprint *footprint; /* NULL for all of it. */
    int first_plane;                   /* As the footprint counts. */
};

/* The last one packs and clears, and puts the footprint in front of each message. */
enum brick_move { BRICKS_PACK, BRICKS_UNPACK, BRICKS_ADD, BRICKS_SEND_OFF };

/* Items in a row: a warp, or one thread's loop. */
TS_INLINE int items_per_row(bool on_gpu)
{
    return on_gpu ? 32 : 1;
}

/* Runs on the rows of the array. */
struct move_bricks_args {
    enum brick_move move;
    int32_t *array;
    int size[3];
    const struct packed_brick *bricks;
    int brick_count;
};
TS_DECLARE_KERNEL(move_bricks)

/* Turns coordinates into fractions of a brick, which spreading and gathering then take for the whole grid. */
struct brick_axis {
    uint32_t start, furthest; /* In units of the cell; the second is from the first. */
    uint64_t stretch;         /* In 2^-32. */
    int size;
};

struct enter_brick_args {
    struct brick_axis axis[3];
    int order, count;
    struct footprint *footprint;
    const struct point *positions;
    struct point *in_brick;
    const struct coarse_point *coarse;
    struct status *status;
};
TS_DECLARE_KERNEL(enter_brick)
