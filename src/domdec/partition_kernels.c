#include "domdec/partition.h"

TS_INLINE int32_t coarse_coordinate(int32_t fine, int32_t coarse)
{
    return (int32_t)(unwrap_coordinate(fine, coarse) >> 24);
}

TS_INLINE void stage_atoms_item(const struct stage_atoms_args *a, int atom)
{
    const struct atoms *atoms = &a->atoms;
    struct atom_state state = {atoms->positions[atom], atoms->coarse[atom], atoms->velocities[atom],
                               atoms->directions[atom]};
    state.coarse.x = coarse_coordinate(state.position.x, state.coarse.x);
    state.coarse.y = coarse_coordinate(state.position.y, state.coarse.y);
    state.coarse.z = coarse_coordinate(state.position.z, state.coarse.z);
    if (!a->cuts) {
        a->staging[atom] = state;
        return;
    }
    int in_topology = atom_in_topology(&atoms->map, state.coarse.global);
    int anchor = atoms_find(atoms, state.coarse.global - in_topology + a->anchor_of[in_topology], atoms->home_count);
    int owner = layout_owner(a->cuts, a->ranks, atoms->positions[anchor]);
    int staying = atomic_reserve(&a->cursors[a->rank], owner == a->rank && !a->count_only);
    int leaving = owner == a->rank ? 0 : atomic_add_int32(&a->cursors[owner], 1);
    if (!a->count_only)
        *(owner == a->rank ? a->staging + staying : a->leaving + leaving) = state;
}

TS_KERNEL(stage_atoms)

TS_INLINE void sort_staged_item(const struct sort_staged_args *a, int atom)
{
    cell_sort_enter(&a->sort, atom, a->staging[atom].position, a->staging[atom].coarse.global);
}

TS_KERNEL(sort_staged)

TS_INLINE void place_staged_item(const struct place_staged_args *a, int atom)
{
    struct atom_state state = a->staging[atom];
    int local = cell_sort_place(&a->sort, atom);
    a->atoms.positions[local] = state.position;
    a->atoms.coarse[local] = state.coarse;
    a->atoms.velocities[local] = state.velocity;
    a->atoms.directions[local] = state.direction;
    atoms_enter(&a->atoms, state.coarse.global, local);
}

TS_KERNEL(place_staged)
