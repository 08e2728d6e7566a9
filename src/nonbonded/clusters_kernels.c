#include "nonbonded/clusters.h"

TS_INLINE void sort_members_item(const struct sort_members_args *a, int atom)
{
    int global = a->atoms.coarse[atom].global;
    bool home = atom < a->atoms.home_count;
    if (a->type_of[global % a->atoms.topology_atoms] >= 0 && (home || a->roles_here[atom] >> a->role & 1))
        cell_sort_enter(&a->sort, atom, home ? ZONE_HOME : ZONE_HALO, a->atoms.positions[atom], global);
    else
        cell_sort_omit(&a->sort, atom);
}

TS_KERNEL(sort_members)

/* The halo starts a new cluster. */
TS_INLINE int slot_of_place(const struct cell_sort *sort, int place, bool home)
{
    int home_members = cell_sort_zone_start(sort, ZONE_HALO);
    return CLUSTER + place + (home ? 0 : round_up(home_members, CLUSTER) - home_members);
}

TS_INLINE void fill_slots_item(const struct fill_slots_args *a, int atom)
{
    int place = cell_sort_place(&a->sort, atom), global = a->atoms.coarse[atom].global;
    int slot = place < 0 ? (int)SPARE_SLOT : slot_of_place(&a->sort, place, atom < a->atoms.home_count);
    a->slots[atom] = slot;
    if (place < 0)
        return;
    a->list.mirror.positions[slot] = a->atoms.positions[atom];
    a->list.types[slot] = a->type_of[global % a->atoms.topology_atoms];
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
    bool home = cluster < list->home_clusters;
    int first = cluster_first_slot(cluster),
        end = slot_of_place(&a->sort, cell_sort_zone_start(&a->sort, home ? ZONE_HALO : ZONES), home);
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
    struct cluster bounds = {{0, 0, 0, 0}, {0, 0, 0}};
    bounds.centre.x = shortest_arc(points, 0, &bounds.half_size[0]);
    bounds.centre.y = shortest_arc(points, 1, &bounds.half_size[1]);
    bounds.centre.z = shortest_arc(points, 2, &bounds.half_size[2]);
    list->clusters[cluster] = bounds;
}

TS_KERNEL(bound_clusters)


