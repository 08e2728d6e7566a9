#include "engine/export.h"

TS_INLINE void export_atoms_item(const struct export_atoms_args *a, int atom)
{
    const struct atoms *atoms = &a->atoms;
    struct dvec3 *vector = a->vectors + (a->in_global_order ? atoms->coarse[atom].global : atom);
    if (a->what == EXPORT_POSITIONS) {
        *vector = box_unwrapped(&atoms->box->cell, atoms->positions[atom], atoms->coarse[atom]);
        return;
    }
    struct lane3 v = a->what == EXPORT_VELOCITIES
                         ? lane3_from_bits(lane_load_rows(a->velocities, atom))
                         : lane3_add(lane3_add(atoms_narrow_force(atoms, atoms_places(atoms, atom), 1),
                                               atoms_wide_force(atoms, atom, 1, false)),
                                     atoms_slow_force(atoms, atom, 1));
    *vector = dvec3_make(v.x, v.y, v.z);
}

TS_KERNEL(export_atoms)

TS_INLINE void place_positions_item(const struct place_positions_args *a, int item)
{
    a->by_global[a->positions[item].global] = a->positions[item].position;
}

TS_KERNEL(place_positions)
