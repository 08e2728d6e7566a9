#include "domdec/halo.h"

#include <stdlib.h>

/* At most the squared distance in Å from a point to the nearest image of a box. `scale` is in Å^2 per unit^2. */
TS_INLINE float distance_squared(const struct neighbour *neighbour, struct point point, const float scale[3],
                                 bool skewed)
{
    float total = 0;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float from_centre = fabsf((float)wrapping_sub(point_at(point, axis), neighbour->centre[axis]));
        float gap = float_max(from_centre - neighbour->half_width[axis], 0), squared = gap * gap * scale[axis];
        total = skewed ? float_max(total, squared) : total + squared;
    }
    return total;
}

TS_INLINE void select_halo_item(const struct select_halo_args *a, int atom)
{
    const struct point position = a->atoms.positions[atom];
    const int global = a->atoms.coarse[atom].global, own_roles = a->roles_of[atom_in_topology(&a->atoms.map, global)];
    const struct box *box = a->atoms.box;
    float scale[3];
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        struct lane3 normal = matrix_row(box->reciprocal, axis);
        scale[axis] = 1 / lane3_dot(normal, normal);
    }
    for (const struct neighbour *other = a->neighbours; other < a->neighbours + a->neighbour_count; other++) {
        float squared = distance_squared(other, position, scale, box->skewed);
        bool shared =
            other->share == SHARE_ALL ||
            (other->share == SHARE_LOWER_HALF && wrapping_sub(point_at(position, other->split_axis), other->split) < 0);
        int roles = 0;
        TS_UNROLL
        for (int role = 0; role < ROLES; role++)
            roles |= (squared < a->reach[role] * a->reach[role]) << role;
        roles &= own_roles & (shared ? ~0 : 1 << ROLE_TERM);
        /* A term may find any atom that is there. */
        roles |= roles ? own_roles & 1 << ROLE_TERM : 0;
        /* A CPU can predict its branches on roles if atoms with the same ones lie together. */
        int place = atomic_reserve(&a->cursors[(other->rank << ROLES) + (TS_ON_GPU ? 0 : roles)], roles != 0);
        if (roles && a->entries) {
            struct halo_entry entry = {position, global, roles};
            a->entries[place] = entry;
            a->sent_atoms[place] = atom;
        }
    }
}

TS_KERNEL(select_halo)

TS_INLINE void admit_halo_item(const struct admit_halo_args *a, int item)
{
    struct halo_entry entry = a->entries[item];
    int local = a->atoms.home_count + item;
    a->atoms.positions[local] = entry.position;
    a->atoms.coarse[local].global = entry.global;
    atoms_enter(&a->atoms, entry.global, local);
    a->roles_here[local] = (uint8_t)entry.roles;
}

TS_KERNEL(admit_halo)

/* What a step's messages touch has left a CPU's caches since the last step, so the kernels below fetch ahead. */
TS_INLINE int item_ahead(int item, int count)
{
    return int_min(item + 48, count - 1);
}

TS_INLINE void pack_positions_item(const struct pack_positions_args *a, int item)
{
    prefetch_to_read(a->positions + a->sent_atoms[item_ahead(item, a->count)]);

    a->packed[item] = a->positions[a->sent_atoms[item]];
}

TS_KERNEL(pack_positions)

TS_INLINE void unpack_positions_item(const struct unpack_positions_args *a, int item)
{
    const int local = a->atoms.home_count + item, roles = a->roles_here[local];
    const struct point position = a->packed[item];
    const int ahead = item_ahead(local, a->atoms.count);
    prefetch_to_read(a->packed + (ahead - a->atoms.home_count));
    prefetch_to_write(a->atoms.positions + ahead);
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        prefetch_to_write(a->atoms.mirrors[m].positions + a->atoms.slots[m][ahead]);
    if (roles >> ROLE_TERM & 1)
        a->atoms.positions[local] = position;
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        if (roles >> m & 1)
            a->atoms.mirrors[m].positions[a->atoms.slots[m][local]] = position;
}

TS_KERNEL(unpack_positions)

TS_INLINE bool all_below(struct packed_force force, float limit)
{
    const uint32_t half = (uint32_t)limit;
    return (uint32_t)force.x + half < 2 * half && (uint32_t)force.y + half < 2 * half &&
           (uint32_t)force.z + half < 2 * half;
}

TS_RARE struct packed_force with_wide_sums(const struct atoms *atoms, int local, struct packed_force narrow)
{
    int64_t sum[3] = {narrow.x, narrow.y, narrow.z};
    atoms_collect_wide(atoms, atoms_places(atoms, local), 0, true, sum);
    int shift = 0;
    while ((llabs(sum[0]) | llabs(sum[1]) | llabs(sum[2])) >> shift > INT32_MAX)
        shift++;
    struct packed_force force = {(int32_t)(sum[0] >> shift), (int32_t)(sum[1] >> shift), (int32_t)(sum[2] >> shift),
                                 shift};
    return force;
}

TS_INLINE void pack_forces_item(const struct pack_forces_args *a, int item)
{
    const int local = a->first_atom + item, roles = a->roles_here[local];
    const int ahead = item_ahead(local, a->atoms.count);
    prefetch_to_write(force_rows(&a->atoms.forces, 0) + (size_t)4 * ahead);

    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        prefetch_to_write(force_rows(&a->atoms.mirrors[m].forces, 0) + (size_t)4 * a->atoms.slots[m][ahead]);
    struct lane_rows sum = {0, 0, 0, 0};
    if (roles >> ROLE_TERM & 1)
        force_collect(&a->atoms.forces, local, 1, true, &sum);
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        if (roles >> m & 1)
            force_collect(&a->atoms.mirrors[m].forces, a->atoms.slots[m][local], 1, true, &sum);

    const struct packed_force force = {sum.x, sum.y, sum.z, 0};
    if (!all_below(force, NARROW_SUM_LIMIT))
        status_raise(a->atoms.status, FAULT_SUM, a->atoms.coarse[local].global, 0);
    a->packed[item] = a->atoms.status->wide_used ? with_wide_sums(&a->atoms, local, force) : force;
}

TS_KERNEL(pack_forces)

TS_INLINE void unpack_forces_item(const struct unpack_forces_args *a, int item)
{
    const struct packed_force force = a->packed[item];
    const int atom = a->sent_atoms[item], copy = thread_copy();
    prefetch_to_read(a->packed + item_ahead(item, a->count));
    prefetch_to_write(force_rows(&a->forces, 0) + (size_t)4 * a->sent_atoms[item_ahead(item, a->count)]);
    if (force.shift == 0 && all_below(force, NARROW_LIMIT)) {
        force_add_narrow(&a->forces, copy, atom, 1, force.x, force.y, force.z);
        return;
    }
    const int32_t sum[3] = {force.x, force.y, force.z};
    a->forces.status->wide_used = 1;
    for (int axis = 0; axis < 3; axis++)
        atomic_add_int64(&a->forces.wide[(size_t)3 * atom + axis], sum[axis] * ((int64_t)1 << force.shift));
}

TS_KERNEL(unpack_forces)

/* A halo atom is kept up to date only where its roles need it. */
TS_INLINE struct point position_in_use(const struct atoms *atoms, int local, int roles)
{
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        if (roles >> m & 1)
            return atoms->mirrors[m].positions[atoms->slots[m][local]];
    return atoms->positions[local];
}

TS_INLINE void stamp_atoms_item(const struct stamp_atoms_args *a, int item)
{
    int local = a->which ? a->which[item] : a->atoms.home_count + item, global = a->atoms.coarse[local].global;
    const struct point position = position_in_use(&a->atoms, local, a->which ? 0 : a->roles_here[local]);
    uint32_t stamp = (uint32_t)global;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        stamp = stamp * 0x9e3779b1U + (uint32_t)point_at(position, axis);
    if (a->expected && a->expected[item] != stamp)
        status_raise(a->atoms.status, FAULT_HALO, global, 0);
    a->stamps[item] = stamp;
}

TS_KERNEL(stamp_atoms)
