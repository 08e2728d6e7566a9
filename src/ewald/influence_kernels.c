#include "ewald/influence.h"

#include "ewald/spread.h"

/* Four points at a time: every size is even. */
TS_INLINE void take_charges_item(const struct take_charges_args *a, int item)
{
    const struct lane_rows charges = lane_load_rows(a->charges, item), none = {0, 0, 0, 0};
    struct lane3 first = lane3_make((float)charges.x, (float)charges.y, (float)charges.z);
    lane_store_rows(a->converted, item, 1,
                    lane3_as_bits(lane3_scale(first, 1 / CHARGE_UNITS), (float)charges.w / CHARGE_UNITS));
    lane_store_rows(a->charges, item, 1, none);
}

TS_KERNEL(take_charges)
