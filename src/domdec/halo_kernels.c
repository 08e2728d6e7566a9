#include "domdec/halo.h"

/* At most the squared distance in Å from a point to the nearest image of a box. `scale` is in Å^2 per unit^2. */
TS_INLINE float distance_squared(const struct neighbour *neighbour, struct point point, const float scale[3], bool skewed)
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
    const int global = a->atoms.coarse[atom].global, own_roles = a->roles_of[global % a->atoms.topology_atoms];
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
        int place = atomic_reserve(&a->cursors[other->rank], roles != 0);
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
    a->atoms.local_of_global[entry.global] = local;
    a->roles_here[local] = (uint8_t)entry.roles;
}

TS_KERNEL(admit_halo)

TS_INLINE void pack_positions_item(const struct pack_positions_args *a, int item)
{
    a->packed[item] = a->positions[a->sent_atoms[item]];
}

TS_KERNEL(pack_positions)

TS_INLINE void unpack_positions_item(const struct unpack_positions_args *a, int item)
{
    int local = a->atoms.home_count + item;
    a->atoms.positions[local] = a->packed[item];
    atoms_mirror_position(&a->atoms, atoms_places(&a->atoms, local), 1, lane_load_rows(a->packed, item));
}

TS_KERNEL(unpack_positions)

TS_INLINE void pack_forces_item(const struct pack_forces_args *a, int item)
{
    struct atom_places places = atoms_places(&a->atoms, a->atoms.home_count + item);
    struct lane_rows narrow = atoms_collect(&a->atoms, places, 1, true);
    struct packed_force force = {{narrow.x, narrow.y, narrow.z}};
    if (a->atoms.status->wide_used)
        atoms_collect_wide(&a->atoms, places, 0, true, force.sum);
    a->packed[item] = force;
}

TS_KERNEL(pack_forces)

TS_INLINE void unpack_forces_item(const struct unpack_forces_args *a, int item)
{
    const int64_t *sum = a->packed[item].sum;
    int atom = a->sent_atoms[item];
    if (fabsf((float)sum[0]) + fabsf((float)sum[1]) + fabsf((float)sum[2]) < NARROW_LIMIT) {
        force_add_narrow(&a->forces, thread_copy(), atom, 1, (int32_t)sum[0], (int32_t)sum[1], (int32_t)sum[2]);
        return;
    }
    a->forces.status->wide_used = 1;
    for (int axis = 0; axis < 3; axis++)
        atomic_add_int64(&a->forces.wide[(size_t)3 * atom + axis], sum[axis]);
}

TS_KERNEL(unpack_forces)

TS_INLINE void stamp_atoms_item(const struct stamp_atoms_args *a, int item)
{
    int local = a->which ? a->which[item] : a->atoms.home_count + item, global = a->atoms.coarse[local].global;
    uint32_t stamp = (uint32_t)global;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        stamp = stamp * 0x9e3779b1U + (uint32_t)point_at(a->atoms.positions[local], axis);
    if (a->expected && a->expected[item] != stamp)
        status_raise(a->atoms.status, FAULT_HALO, global, 0);
    a->stamps[item] = stamp;
}

TS_KERNEL(stamp_atoms)
