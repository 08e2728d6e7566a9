/* Changes to positions and velocities outside dynamics: starting a run, and the moves of the minimiser. */
#pragma once

#include "base/random.h"
#include "integrate/group_access.h"

enum group_edit {
    EDIT_DRAW_VELOCITIES,  /* From Maxwell's distribution, with `amount` the root of k T. */
    EDIT_SCALE_VELOCITIES, /* Add `shift`, multiply by `amount`, and tally the momentum and kinetic energy after. */
    EDIT_MOVE,             /* By `amount` times the direction, keeping groups rigid. With 0, makes them rigid. */
    /* The minimiser's descent is the acceleration that the constraints allow, shortened where atoms clash. */
    EDIT_TURN, /* The direction becomes the descent plus `amount` times itself. The descent is kept as the velocity. */
    EDIT_COMPARE, /* Only tally the force's products with the direction, the descent and the kept descent. */
};

struct edit_groups_args {
    struct group_source source;
    enum group_edit edit;
    float amount, shift[3];
    struct random_stream stream;
    int32_t *longest; /* EDIT_TURN: the bits of the largest squared direction of an atom. */
};
TS_DECLARE_KERNEL(edit_groups)
