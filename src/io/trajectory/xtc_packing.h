/* How XTC packs the rounded positions of a frame into a stream of bits.

   Atoms come in groups. A group starts with an anchor, stored within the frame's bounding box. One bit then says
   whether five more follow, which change the number of near atoms in a group and move the level by one. Each near atom
   is stored as a step from the one before, in a cube that takes `level` bits. The first near atom precedes its anchor
   in the frame, which suits the O, H, H of water. Three numbers are stored as one, in mixed radix. */
#pragma once

#include "base/vector.h"

struct xtc_packing {
    int32_t low[3], high[3];
    int32_t level; /* Of the first group. */
    size_t bytes;
};

/* Packed data must be followed by so many readable bytes. */
enum { XTC_PADDING = 160 };

/* Three integers an atom, each within ±2^30. Returns a new allocation whose padding is zero. */
unsigned char *xtc_pack(const int32_t *points, int count, struct xtc_packing *packing);

/* Gives `scale` times the points. False if the data are damaged. */
bool xtc_unpack(const unsigned char *data, const struct xtc_packing *packing, double scale, struct dvec3 *positions,
                int count);
