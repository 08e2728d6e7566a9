/* CPU ranks of one node compute pieces of each other's pairs when they would else wait. Cores differ in speed from one
   moment to the next, which no balancing by counted work can follow. Forces add up as integers, so their bits do not
   depend on who computes a piece. A rank without mates in the commons simply takes all its own pieces. */
#pragma once

#include "nonbonded/nonbonded.h"

/* Every rank calls this once a step, and it opens the interior. The boundary follows once the halo has arrived. */
void aid_open_interior(struct nonbonded *nonbonded, struct pair_task task);
void aid_open_boundary(struct nonbonded *nonbonded);

/* Claims one of the rank's own pieces, for nonbonded_add_forces; false if the zone has none left. */
bool aid_take_own(struct nonbonded *nonbonded, enum cluster_zone zone, struct pair_piece *piece);

/* False while a guest is still at a piece; then it must be tried again. Once true, the rank's sums hold the forces of
   all pieces that have been claimed. */
bool aid_collect(struct nonbonded *nonbonded);

/* Computes a piece for a mate, if one has any to give. Those behind are still in an earlier step. */
enum aid_whom { AID_THOSE_BEHIND, AID_ANYONE };
bool aid_give(struct nonbonded *nonbonded, enum aid_whom whom);
