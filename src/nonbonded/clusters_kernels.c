#include "nonbonded/clusters.h"

TS_INLINE void sort_members_item(const struct sort_members_args *a, int item)
{
    const struct members *m = &a->members;
    int atom = m->first_atom + item, global = m->atoms.coarse[atom].global;
    if (atom < m->atoms.home_count ? m->type_of[atom_in_topology(&m->atoms.map, global)] >= 0
                                   : a->roles_here[atom] >> a->role & 1)
        cell_sort_enter(&m->sort, item, m->atoms.positions[atom], global);
    else
        cell_sort_omit(&m->sort, item);
}

TS_KERNEL(sort_members)

TS_INLINE void fill_slots_item(const struct fill_slots_args *a, int item)
{
    const struct members *m = &a->members;
    int atom = m->first_atom + item, global = m->atoms.coarse[atom].global;
    int place = cell_sort_place(&m->sort, item), slot = place < 0 ? (int)SPARE_SLOT : m->first_slot + place;
    a->slots[atom] = slot;
    if (place < 0)
        return;
    a->list.mirror.positions[slot] = m->atoms.positions[atom];
    a->list.types[slot] = m->type_of[atom_in_topology(&m->atoms.map, global)];
    a->list.global[slot] = global;
}

TS_KERNEL(fill_slots)

/* The shortest arc of the periodic axis that holds all the points: the rest of the turn is their widest gap. */
TS_INLINE int32_t shortest_arc(const struct point points[CLUSTER], int axis, float *half_length)
{
    uint32_t start = 0, shortest = UINT32_MAX;
    TS_UNROLL
    for (int first = 0; first < CLUSTER; first++) {
        uint32_t from = (uint32_t)point_at(points[first], axis), length = 0;
        TS_UNROLL
        for (int other = 0; other < CLUSTER; other++) {
            uint32_t ahead = (uint32_t)point_at(points[other], axis) - from;
            length = ahead > length ? ahead : length;
        }
        if (length < shortest)
            shortest = length, start = from;
    }
    *half_length = (float)shortest / 2;
    return (int32_t)(start + shortest / 2);
}

TS_INLINE void bound_clusters_item(const struct bound_clusters_args *a, int cluster)
{
    const struct pair_list *list = &a->list;
    int first = cluster_first_slot(cluster), end = cluster_first_slot(0) + *a->home_members;
    struct point points[CLUSTER];
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++)
        points[i] = list->mirror.positions[first + i < end ? first + i : first];
    for (int slot = end; slot < first + CLUSTER; slot++) {
        list->mirror.positions[slot] = points[0];
        list->mirror.positions[slot].charge = 0;
        list->types[slot] = 0;
        list->global[slot] = -1;
    }
    struct cluster bounds = {{0, 0, 0, 0}, {0, 0, 0}, CLUSTERS_INTERIOR};
    bounds.centre.x = shortest_arc(points, 0, &bounds.half_size[0]);
    bounds.centre.y = shortest_arc(points, 1, &bounds.half_size[1]);
    bounds.centre.z = shortest_arc(points, 2, &bounds.half_size[2]);
    list->clusters[cluster] = bounds;
}

TS_KERNEL(bound_clusters)

/* Steps that are queued already will still run, so a cluster that does not fit is emptied. */
TS_INLINE void check_room_item(const struct check_room_args *a, int cluster)
{
    const struct pair_list *list = &a->list;
    const int end = list->inner_starts[cluster] + list->inner_blocks[cluster];
    if (end <= list->inner_capacity)
        return;
    status_raise(list->mirror.forces.status, FAULT_LIST_FULL, -1, 0);
    if (cluster == list->cluster_count - 1)
        a->report->inner_blocks = end;
    const struct entry_counts none = {0, 0};
    list->outer.counts[cluster] = none;
    list->inner_starts[cluster] = list->inner_capacity;
}

TS_KERNEL(check_room)
