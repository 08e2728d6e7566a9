/* The pair kernel on the CPU: a thread to a cluster, a lane to a partner.

   A row is a chain of some sixty cycles, longer than a core looks ahead, and a tile has more sums than AVX2 has
   registers. So a cluster's tiles go through one loop that finds the size of each force, and then one for each axis
   that adds the forces up. */
#include "nonbonded/pair_tile.h"

#include "device/deal.h"
#include "nonbonded/nonbonded.h"

/* As many tiles at a time as leave most of the first cache free. */
enum { BATCH = 256 / LANES };

/* Keeps the compiler from holding values in registers across this point, which it would only have to spill. */
#define RELOAD() __asm__ volatile("" ::: "memory")

struct tile {
    lane x[3], charge;   /* Of the partners. */
    lane force[CLUSTER]; /* Per unit of displacement. */
    lane on_partner[3];
};

/* What a thread knows of the cluster at hand. Its atoms have few different LJ types, the `kinds`; water has one. */
struct workspace {
    struct pair_forces_args args;
    struct cluster_frame frame;
    struct cluster_atom own[CLUSTER];
    lane own_in_lanes[CLUSTER][4];
    struct tile_sums sums; /* With the opposite of the forces on the cluster. */
    struct tile tiles[BATCH];
    int copy, kind_count, to_next_cluster;
    int32_t kinds[CLUSTER];
    lane coefficients[CLUSTER][2]; /* Of each kind with the partners at hand. */
    const lane *coefficients_of[CLUSTER];
    lane lookup[CLUSTER][2][2]; /* Of each kind with each partner type, if a lookup holds all types. */
    /* With each partner type. */
    _Alignas(16) struct lj_coefficients two_kinds[CLUSTER / 2][MOST_KERNEL_LJ_TYPES + 1][2];
};

TS_INLINE void load_partners(const struct workspace *w, const int32_t *slots, bool special, ilane mark,
                             struct tile *tile)
{
    ilane v[4];
    lane_load_listed(w->args.list.mirror.positions, slots, v);
    struct lane3 x = cluster_offset(&w->frame, (struct lane_rows){v[0], v[1], v[2], v[3]}, special, mark);
    tile->x[0] = x.x, tile->x[1] = x.y, tile->x[2] = x.z, tile->charge = lane_from_bits(v[3]);
}

TS_INLINE bool types_fit_lookup(const struct workspace *w)
{
    return LANE_LOOKUP_SIZE >= w->args.type_count;
}

TS_INLINE void load_coefficients(struct workspace *w, const int32_t *slots)
{
#if LANE_LOOKUP_SIZE > 0
    if (types_fit_lookup(w)) {
        const ilane type = ilane_gather_listed(w->args.list.types, slots);
        for (int kind = 0; kind < w->kind_count; kind++) {
            w->coefficients[kind][0] = lane_lookup(w->lookup[kind][0], type);
            w->coefficients[kind][1] = lane_lookup(w->lookup[kind][1], type);
        }
        return;
    }
#endif
    int32_t types[LANES];
    TS_UNROLL
    for (int l = 0; l < LANES; l++) {
        types[l] = w->args.list.types[slots[l]];
        __asm__("" : "+r"(types[l])); /* Not worth a vector. */
    }
    int kind = 0;
    do {
        ilane v[4];
        lane_load_listed(w->two_kinds[kind / 2], types, v);
        TS_UNROLL
        for (int k = 0; k < 4; k++)
            w->coefficients[kind + k / 2][k % 2] = lane_from_bits(v[k]);
    } while ((kind += 2) < w->kind_count);
}

TS_OUTLINE void add_large_forces(const struct workspace *w, const int32_t *slots, int live, lane x, lane y, lane z)
{
    force_add_units(&w->args.list.mirror.forces, w->copy, ilane_load(slots), live, lane3_make(x, y, z), ENERGY_LJ);
}

/* The slots' blocks are open already. */
TS_INLINE void add_forces(const struct workspace *w, int32_t *rows, const int32_t *slots, int live, struct lane3 f)
{
    if (__builtin_expect(lane_bits(force_fits_narrow(f)) != (1U << LANES) - 1, 0))
        add_large_forces(w, slots, live, f.x, f.y, f.z);
    else
        lane_store_listed(rows, slots, live, true,
                          (const ilane[]){lane_round(f.x), lane_round(f.y), lane_round(f.z), lane_round(f.z)});
}

TS_INLINE void find_forces(struct workspace *w, struct pair_variant variant, const int32_t *slots, bool special,
                           ilane mark, struct tile *tile)
{
    const bool has_lj = variant_has_lj(&w->args, variant);
    const lane none[2] = {lane_set(0), lane_set(0)};
    struct partners j = {lane3_make(tile->x[0], tile->x[1], tile->x[2]), none[0], mark, mark};
    lane squared[CLUSTER];
    if (has_lj)
        load_coefficients(w, slots);
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++) {
        const lane *own = w->own_in_lanes[i];
        squared[i] = row_distance_squared(lane3_sub(j.x, lane3_make(own[0], own[1], own[2])), i, &j, special);
    }
    RELOAD();
    /* The longest rows gain from a stage for the root, and need nothing else of the distance. */
    const bool root_apart = !variant.general && variant.split_terms == 0 && variant.lj == LJ_FORCE_SWITCH;
    lane inverse[CLUSTER];
    TS_UNROLL
    for (int i = 0; root_apart && i < CLUSTER; i++)
        inverse[i] = lane_in_register(lane_rsqrt(squared[i]));
    RELOAD();
    j.charge = tile->charge;
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++) {
        const lane *lj = has_lj ? w->coefficients_of[i] : none;
        tile->force[i] = row_force(&w->args, variant, squared[i], root_apart ? inverse[i] : lane_rsqrt(squared[i]),
                                   w->own_in_lanes[i][3], i, lj[0], lj[1], &j, special, &w->sums);
    }
    RELOAD();
}

/* Of `count` tiles, the first `special` have marks. */
TS_INLINE void find_all_forces(struct workspace *w, struct pair_variant variant, const int32_t *slots,
                               const int32_t *marks, int special, int count)
{
    const int32_t pair_bits = (1 << MARK_IMAGE) - 1;
    for (int t = 0; t < count; t++) {
        /* In a narrow cell many marks hold only an image, which loading has seen to. */
        if (t < special && lane_any((ilane_load(marks + t * LANES) & pair_bits) != 0))
            find_forces(w, variant, slots + t * LANES, true, ilane_load(marks + t * LANES), &w->tiles[t]);
        else
            find_forces(w, variant, slots + t * LANES, false, ilane_set(0), &w->tiles[t]);
    }
}

#define FINDER_PARAMETERS struct workspace *w, const int32_t *slots, const int32_t *marks, int special, int count
typedef void force_finder(FINDER_PARAMETERS);

#define DEFINE(terms, lj) \
    static void find_##terms##_##lj(FINDER_PARAMETERS) \
    { \
        find_all_forces(w, (struct pair_variant){terms, lj, false}, slots, marks, special, count); \
    }
EACH_PAIR_VARIANT(DEFINE)

static void find_general(FINDER_PARAMETERS)
{
    find_all_forces(w, (struct pair_variant){0, NO_LJ, true}, slots, marks, special, count);
}

TS_INLINE lane *component_of(struct lane3 *v, int axis)
{
    return axis == 0 ? &v->x : axis == 1 ? &v->y : &v->z;
}

/* It has time to fetch the sums that the partners' forces will go to, and the next cluster's partners. */
TS_INLINE void sum_along(struct workspace *w, int axis, const int32_t *slots, int count, bool first)
{
    int32_t *rows = force_rows(&w->args.list.mirror.forces, w->copy);
    const struct point *positions = w->args.list.mirror.positions;
    lane own[CLUSTER];
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++)
        own[i] = first ? lane_set(0) : *component_of(&w->sums.own[i], axis);
    for (struct tile *tile = w->tiles; tile < w->tiles + count; tile++, slots += LANES) {
        lane halves[2];
        TS_UNROLL
        for (int i = 0; i < CLUSTER; i++) {
            lane d = tile->x[axis] - w->own_in_lanes[i][axis], force = tile->force[i];
            force = lane_in_register(force);
            if (i < 2) {
                halves[i] = force * d;
                own[i] += halves[i];
            } else {
                halves[i % 2] = lane_fma(force, d, halves[i % 2]);
                own[i] = lane_fma(force, d, own[i]);
            }
        }
        tile->on_partner[axis] = halves[0] + halves[1];
        if (axis < 2) {
            __builtin_prefetch(rows + (size_t)4 * slots[LANES / 4 * (2 * axis + 1) - 1], 1);
            __builtin_prefetch(rows + (size_t)4 * slots[LANES / 4 * (2 * axis + 2) - 1], 1);
        } else {
            __builtin_prefetch(positions + slots[w->to_next_cluster + LANES / 2 - 1]);
            __builtin_prefetch(positions + slots[w->to_next_cluster + LANES - 1]);
        }
        RELOAD();
    }
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++)
        *component_of(&w->sums.own[i], axis) = own[i];
}

TS_INLINE void add_to_partners(struct workspace *w, const int32_t *slots, int count)
{
    int32_t *rows = force_rows(&w->args.list.mirror.forces, w->copy);
    const bool virial = w->args.wanted != WANT_FORCES;
    __asm__("" : "+r"(rows)); /* Or its two parts are added again for each partner. */
    for (const struct tile *tile = w->tiles; tile < w->tiles + count; tile++, slots += LANES) {
        const struct lane3 force = {tile->on_partner[0], tile->on_partner[1], tile->on_partner[2]};
        if (virial)
            lane_add_outer(w->sums.virial, lane3_make(tile->x[0], tile->x[1], tile->x[2]), force);
        add_forces(w, rows, slots, LANES, force);
    }
}

static void add_entries(struct workspace *w, force_finder *find, int cluster)
{
    const struct pair_list *list = &w->args.list;
    const struct entry_counts counts = list->inner.counts[cluster];
    const int32_t *slots = inner_slots_of(list, cluster);
    const int32_t *marks = list->inner.marks + (size_t)cluster * list->special_capacity;
    const int all = divide_up(w->args.young ? list->young_counts[cluster] : counts.special + counts.plain, LANES),
              all_special = divide_up(counts.special, LANES);
    w->to_next_cluster = list->inner_blocks[cluster] * LIST_BLOCK;
    for (int done = 0; done == 0 || done < all; done += BATCH, slots += BATCH * LANES, marks += BATCH * LANES) {
        const int count = int_min(all - done, BATCH), special = int_clamp(all_special - done, 0, count);
        for (int t = 0; t < special; t++) {
            __builtin_prefetch(slots + w->to_next_cluster + t * LANES);
            __builtin_prefetch(marks + list->special_capacity + t * LANES);
            load_partners(w, slots + t * LANES, true, ilane_load(marks + t * LANES), &w->tiles[t]);
        }
        for (int t = special; t < count; t++) {
            __builtin_prefetch(slots + w->to_next_cluster + t * LANES);
            load_partners(w, slots + t * LANES, false, ilane_set(0), &w->tiles[t]);
        }
        find(w, slots, marks, special, count);
        sum_along(w, 0, slots, count, done == 0);
        sum_along(w, 1, slots, count, done == 0);
        sum_along(w, 2, slots, count, done == 0);
        add_to_partners(w, slots, count);
    }
}

/* A kind that is still there from the last cluster keeps its table. */
static void load_kinds(struct workspace *w, int cluster)
{
    const struct pair_forces_args *a = &w->args;
    w->kind_count = 0;
    for (int i = 0; i < CLUSTER; i++) {
        int type = a->list.types[cluster_first_slot(cluster) + i], kind = 0;
        while (kind < w->kind_count && w->kinds[kind] != type)
            kind++;
        w->coefficients_of[i] = w->coefficients[kind];
        w->kind_count += kind == w->kind_count;
        if (w->kinds[kind] == type)
            continue;
        w->kinds[kind] = type;
        const struct lj_coefficients *row = a->lj_table + (size_t)type * a->type_count;
        if (types_fit_lookup(w)) {
            float *repulsion = (float *)w->lookup[kind][0], *attraction = (float *)w->lookup[kind][1];
            for (int other = 0; other < a->type_count; other++)
                repulsion[other] = row[other].a, attraction[other] = row[other].b;
        } else {
            for (int other = 0; other < a->type_count; other++)
                w->two_kinds[kind / 2][other][kind % 2] = row[other];
        }
    }
}

static void begin_cluster(struct workspace *w, int cluster)
{
    w->frame.centre = w->args.list.clusters[cluster].centre;
    TS_UNROLL
    for (int first = 0; first < CLUSTER; first += LANES)
        cluster_load(&w->args.list, &w->frame, cluster, first, false, w->args.charge_scale, w->own);
    if (w->args.lj != NO_LJ)
        load_kinds(w, cluster);
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++) {
        const struct cluster_atom *own = &w->own[i];
        lane *in_lanes = w->own_in_lanes[i];
        in_lanes[0] = lane_set(own->x), in_lanes[1] = lane_set(own->y), in_lanes[2] = lane_set(own->z);
        in_lanes[3] = lane_set(own->w);
    }
    if (w->args.wanted != WANT_FORCES)
        tile_sums_clear(&w->sums);
}

static void end_cluster(struct workspace *w, int cluster)
{
    enum { LIVE = LANES < CLUSTER ? LANES : CLUSTER };
    const struct pair_forces_args *a = &w->args;
    struct tile_sums *sums = &w->sums;
    for (int first = 0; first < CLUSTER; first += LANES) {
        float_quad totals[LANES] = {{0}};
        TS_UNROLL
        for (int l = 0; l < LIVE; l++) {
            const struct lane3 *own = &sums->own[first + l];
            totals[l] = lane_sum_each(own->x, own->y, own->z, own->z);
        }
        ilane v[4], member = ilane_count_from(first, LIVE);
        int32_t slots[LANES];
        lane_load_run(totals, v);
        ilane_spill(cluster_first_slot(cluster) + member, slots);
        struct lane3 force = lane3_negate(lane3_from_bits((struct lane_rows){v[0], v[1], v[2], v[3]}));
        add_forces(w, force_rows(&a->list.mirror.forces, w->copy), slots, LIVE, force);
        if (a->wanted != WANT_FORCES)
            lane_add_outer(sums->virial, lane3_from_bits(lane_load_rows(w->own, member)), force);
    }
    for (int k = 0; a->wanted != WANT_FORCES && k < (a->wanted == WANT_ENERGY ? TENSOR : 3); k++)
        tally_add_alone(a->tallies, TALLY_VIRIAL + k, lane_sum(sums->virial[k]) * tile_energy_unit(a));
    tile_tally_energies(a, sums);
}

/* Other cores have just written the positions, and these arrive far sooner in bulk than one miss at a time. */
static void open_slots(const struct workspace *w, int first, int end)
{
    const struct mirror *mirror = &w->args.list.mirror;
    const uint8_t *open = force_open_flags(&mirror->forces, w->copy);
    for (int block = first / FORCE_BLOCK; first < end && block * FORCE_BLOCK < end; block++) {
        if (open[block])
            continue;
        force_open_block(&mirror->forces, w->copy, block);
        for (int slot = 0; slot < FORCE_BLOCK; slot += 64 / sizeof(struct point))
            __builtin_prefetch(&mirror->positions[block * FORCE_BLOCK + slot], 0, 2);
    }
}

static struct slot_span partners_of(const struct workspace *w, struct stretch clusters, bool in_halo)
{
    const struct pair_list *list = &w->args.list;
    struct slot_span all = {INT32_MAX, 0};
    for (int cluster = clusters.first; cluster < clusters.end; cluster++) {
        const struct slot_span span = list->spans[2 * cluster + in_halo];
        if (cluster_is_in(list, cluster, w->args.zone))
            all = (struct slot_span){int_min(all.first, span.first), int_max(all.end, span.end)};
    }
    return all;
}

/* Padding adds zeros to the spare slot, which need not be open for that. */
static void open_clusters(const struct workspace *w, struct stretch clusters)
{
    const struct pair_list *list = &w->args.list;
    const int home_end = cluster_first_slot(list->cluster_count);
    const struct slot_span home = partners_of(w, clusters, false), halo = partners_of(w, clusters, true);
    open_slots(w, cluster_first_slot(clusters.first), cluster_first_slot(clusters.end));
    open_slots(w, home.first, int_min(home.end, home_end));
    open_slots(w, CLUSTER, CLUSTER + home.end - home_end);
    if (w->args.zone == CLUSTERS_BOUNDARY)
        open_slots(w, halo.first, halo.end);
}

static void add_share(const void *context, struct crew_member worker)
{
    const struct launch *launch = context;
    const struct pair_forces_args *args = launch->args;
    force_finder *find = find_general;
#define PICK(terms, lj) find = pair_variant_serves(args, terms, lj) ? find_##terms##_##lj : find;
    EACH_PAIR_VARIANT(PICK)
    struct workspace w;
    w.args = *args;
    w.frame = cluster_frame_of(&args->list, args->first_cluster);
    w.copy = args->first_copy + worker.index;
    memset(w.kinds, -1, sizeof w.kinds);
    struct deal deal = deal_join(worker, launch->shared, args->first_cluster, launch->count, 3);
    for (struct stretch clusters; deal_next(&deal, &clusters);) {
        if (worker.count > 1 || w.copy > 0)
            open_clusters(&w, clusters);
        for (int cluster = clusters.first; cluster < clusters.end; cluster++) {
            if (!cluster_is_in(&args->list, cluster, args->zone))
                continue;
            begin_cluster(&w, cluster);
            add_entries(&w, find, cluster);
            end_cluster(&w, cluster);
        }
    }
}

void TS_SIMD_NAME(pair_forces_cpu)(struct device *device, int count, const struct pair_forces_args *args)
{
    launch_dealt(device->crew, device->threads, add_share, count, args, sizeof *args);
}

TS_SIMD_DISPATCH(pair_forces)
