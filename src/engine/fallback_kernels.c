#include "engine/fallback.h"

TS_INLINE void keep_positions_item(const struct keep_positions_args *a, int atom)
{
    const struct status *status = a->atoms.status;
    if (fault_interrupts_move(status->fault))
        return;
    if (atom == 0) {
        const struct kept_moment moment = {status_step(status), a->atoms.box->cell, a->atoms.home_count};
        *a->fallback.moment = moment;
    }
    if (atom < a->atoms.home_count) {
        const struct point at = a->atoms.positions[atom];
        const struct kept_point point = {at.x, at.y, at.z, a->atoms.coarse[atom].global};
        a->fallback.points[atom] = point;
    }
}

TS_KERNEL(keep_positions)
