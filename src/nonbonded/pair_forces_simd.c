/* The pair kernel on the CPU: a thread to a cluster, a lane to a partner. */
#include "nonbonded/pair_tile.h"

#include "device/deal.h"
#include "nonbonded/nonbonded.h"

/* A row is a chain of some sixty cycles, longer than a core looks ahead. So its stages are issued this many rows
   apart: 16 cycles a row on Zen 3, against 21 in the plain order. */
enum { STAGE_LAG = 2 };

/* Keeps the compiler from holding values in registers across this point, which it would only have to spill. */
#define RELOAD() __asm__ volatile("" ::: "memory")

/* What a thread knows of the cluster at hand. Its atoms have few different LJ types, the `kinds`; water has one. */
struct workspace {
    struct pair_forces_args args;
    struct cluster_frame frame;
    struct cluster_atom own[CLUSTER];
    struct tile_sums sums;
    int copy, kind_count;
    int32_t kinds[CLUSTER];
    _Alignas(16) struct lj_coefficients two_kinds[CLUSTER / 2][MOST_LJ_TYPES + 1][2]; /* With each partner type. */
    lane coefficients[CLUSTER][2]; /* Of each kind with the partners at hand. */
    const lane *coefficients_of[CLUSTER];
};

TS_INLINE struct partners load_partners(const struct workspace *w, const int32_t *slots, bool special, ilane mark)
{
    ilane v[4];
    lane_load_listed(w->args.list.mirror.positions, slots, v);
    return (struct partners){cluster_offset(&w->frame, (struct lane_rows){v[0], v[1], v[2], v[3]}, special, mark),
                             lane_from_bits(v[3]), mark, mark};
}

TS_INLINE void load_coefficients(struct workspace *w, const int32_t *slots)
{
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

/* One tile. A plain one loads the next partners into `j` while it ends. */
TS_INLINE void add_tile(struct workspace *w, struct pair_variant variant, int32_t *rows, const int32_t *slots,
                        bool special, struct partners *next)
{
    const struct pair_forces_args *a = &w->args;
    const struct partners j = *next;
    const bool has_lj = variant_has_lj(a, variant);
    const lane none[2] = {lane_set(0), lane_set(0)};
    struct lane3 on_partner = lane3_zero();
    lane value[CLUSTER];
    if (has_lj)
        load_coefficients(w, slots);
    TS_UNROLL
    for (int turn = 0; turn < CLUSTER + 2 * STAGE_LAG; turn++) {
        int i = turn;
        if (i < CLUSTER)
            value[i] = row_distance_squared(row_displacement(w->own[i], &j), i, &j, special);
        i -= STAGE_LAG;
        if (i >= 0 && i < CLUSTER) {
            const lane *lj = has_lj ? w->coefficients_of[i] : none;
            value[i] = row_force(a, variant, value[i], w->own[i].w, i, lj[0], lj[1], &j, special, &w->sums);
        }
        i -= STAGE_LAG;
        if (i >= 0)
            row_add(row_displacement(w->own[i], &j), value[i], i, &w->sums, &on_partner);
        if (turn == CLUSTER && !special)
            *next = load_partners(w, slots + LANES, false, ilane_set(0));
        RELOAD();
    }
    if (a->wanted != WANT_FORCES)
        lane_add_outer(w->sums.virial, j.x, on_partner);
    add_forces(w, rows, slots, LANES, on_partner);
}

TS_INLINE void add_entries(struct workspace *w, struct pair_variant variant, int cluster)
{
    const struct pair_list *list = &w->args.list;
    const struct entry_counts counts = list->inner.counts[cluster];
    const int32_t *slots = list->inner.slots + (size_t)cluster * list->capacity;
    const int32_t *marks = list->inner.marks + (size_t)cluster * list->special_capacity;
    int32_t *rows = force_rows(&list->mirror.forces, w->copy);
    int at = 0;
    for (; at < counts.special; at += LANES) {
        struct partners j = load_partners(w, slots + at, true, ilane_load(marks + at));
        __builtin_prefetch(slots + list->capacity + at);
        __builtin_prefetch(marks + list->special_capacity + at);
        add_tile(w, variant, rows, slots + at, true, &j);
    }
    struct partners j = load_partners(w, slots + at, false, ilane_set(0));
    for (; at < counts.special + counts.plain; at += LANES) {
        __builtin_prefetch(slots + list->capacity + at);
        add_tile(w, variant, rows, slots + at, false, &j);
    }
}

#define DEFINE(terms, lj) \
    static void entries_##terms##_##lj(struct workspace *w, int cluster) \
    { \
        add_entries(w, (struct pair_variant){terms, lj, false}, cluster); \
    }
EACH_PAIR_VARIANT(DEFINE)

static void entries_general(struct workspace *w, int cluster)
{
    add_entries(w, (struct pair_variant){0, NO_LJ, true}, cluster);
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
        for (int other = 0; other < a->type_count; other++)
            w->two_kinds[kind / 2][other][kind % 2] = a->lj_table[(size_t)type * a->type_count + other];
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
        struct lane3 force = lane3_from_bits((struct lane_rows){v[0], v[1], v[2], v[3]});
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

static struct slot_span partners_of(const struct pair_list *list, struct stretch clusters, bool in_halo)
{
    struct slot_span all = {INT32_MAX, 0};
    for (int cluster = clusters.first; cluster < clusters.end; cluster++) {
        const struct slot_span span = list->spans[2 * cluster + in_halo];
        all = (struct slot_span){int_min(all.first, span.first), int_max(all.end, span.end)};
    }
    return all;
}

/* Padding adds zeros to the spare slot, which need not be open for that. */
static void open_clusters(const struct workspace *w, struct stretch clusters)
{
    const struct pair_list *list = &w->args.list;
    const int home_end = cluster_first_slot(list->cluster_count);
    const struct slot_span home = partners_of(list, clusters, false), halo = partners_of(list, clusters, true);
    open_slots(w, cluster_first_slot(clusters.first), cluster_first_slot(clusters.end));
    open_slots(w, home.first, int_min(home.end, home_end));
    open_slots(w, CLUSTER, CLUSTER + home.end - home_end);
    if (w->args.zone == CLUSTERS_BOUNDARY)
        open_slots(w, halo.first, halo.end);
}

void TS_SIMD_NAME(pair_forces_cpu)(struct device *device, int count, const struct pair_forces_args *args)
{
    void (*entries)(struct workspace *, int) = entries_general;
#define PICK(terms, lj) entries = pair_variant_serves(args, terms, lj) ? entries_##terms##_##lj : entries;
    EACH_PAIR_VARIANT(PICK)
    if (count == 0)
        return;
    TS_NEW_GAPS(gaps, device->threads);
#pragma omp parallel num_threads(device->threads)
    {
        struct workspace w;
        w.args = *args;
        w.frame = cluster_frame_of(&args->list, args->first_cluster);
        w.copy = thread_copy();
        memset(w.kinds, -1, sizeof w.kinds);
        struct deal deal = deal_join(gaps, args->first_cluster, count, 3);
        for (struct stretch clusters; deal_next(&deal, &clusters);) {
            if (device->threads > 1)
                open_clusters(&w, clusters);
            for (int cluster = clusters.first; cluster < clusters.end; cluster++) {
                if (!cluster_is_in(&args->list, cluster, args->zone))
                    continue;
                begin_cluster(&w, cluster);
                entries(&w, cluster);
                end_cluster(&w, cluster);
            }
        }
    }
}

TS_SIMD_DISPATCH(pair_forces)
