/* The three passes over pairs. A team takes a share of one cluster's entries, one partner a lane. */
#define TS_KERNEL_BLOCKS 4
#include "nonbonded/born_passes.h"

/* An atom and what it has gathered. The cluster's own atoms are the same in all lanes, but their sums are not. */
struct side {
    struct lane3 x;
    lane charge, offset_radius, screen_radius, born_radius, chain;
    struct lane3 force;
    lane sum;
};

struct pass_totals {
    lane energy, virial[TENSOR];
};

TS_INLINE struct side load_side(const struct born_pairs_args *a, const struct cluster_frame *frame, ilane slot,
                                bool special, ilane mark)
{
    struct lane_rows position = lane_load_rows(a->list.mirror.positions, slot), atom = lane_load_rows(a->atoms, slot);
    struct side side = {cluster_offset(frame, position, special, mark),
                        lane_from_bits(position.w),
                        lane_from_bits(atom.x),
                        lane_from_bits(atom.y),
                        lane_from_bits(atom.z),
                        lane_from_bits(atom.w),
                        lane3_zero(),
                        lane_set(0)};
    return side;
}

/* Excluded pairs count like any other. */
TS_INLINE void interact(const struct born_constants *c, enum born_pass pass, bool near_limit, lane_mask skipped,
                        struct side *i, struct side *j, struct pass_totals *totals)
{
    const float out_of_reach = 1e12f;
    struct lane3 d = lane3_sub(i->x, j->x);
    lane squared = lane_select(skipped, lane_set(out_of_reach), pair_distance_squared(d)), force;
    if (pass == PASS_POLARISE) {
        struct polarisation pair =
            born_polarisation(c, squared, i->charge * (-c->factor * j->charge), i->born_radius * j->born_radius);
        totals->energy += pair.energy;
        i->sum += pair.by_radius;
        j->sum += pair.by_radius;
        force = pair.force;
    } else {
        lane inverse = lane_rsqrt(squared), r = squared * inverse;
        if (pass == PASS_DESCREEN) {
            i->sum += born_descreening(c->limit, near_limit, r, inverse, i->offset_radius, j->screen_radius);
            j->sum += born_descreening(c->limit, near_limit, r, inverse, j->offset_radius, i->screen_radius);
            return;
        }
        lane of_i = born_descreening_decline(c->limit, near_limit, r, inverse, i->offset_radius, j->screen_radius);
        lane of_j = born_descreening_decline(c->limit, near_limit, r, inverse, j->offset_radius, i->screen_radius);
        force = 0.125f * inverse * lane_fma(i->chain, of_i, j->chain * of_j);
    }
    i->force = lane3_add_scaled(i->force, force, d);
    j->force = lane3_add_scaled(j->force, -force, d);
}

/* Adds what the first `live` lanes have gathered to their slots. */
TS_INLINE void deposit(const struct born_pairs_args *a, enum born_pass pass, ilane slot, int live, struct lane3 force,
                       lane sum)
{
    if (pass != PASS_DESCREEN)
        force_add(&a->list.mirror.forces, slot, live, force, ENERGY_COULOMB);
    if (pass == PASS_CHAIN)
        return;
    int32_t *values = a->sums.values + (size_t)thread_copy() * a->sums.capacity;
    ilane units = lane_round(sum * (pass == PASS_DESCREEN ? INTEGRAL_UNITS : BY_RADIUS_UNITS));
    for (int l = 0; l < live; l++)
        shared_add_int32(&values[ilane_at(slot, l)], ilane_at(units, l));
}

TS_INLINE void deposit_own(const struct born_pairs_args *a, enum born_pass pass, int first_slot, int item,
                           const struct side own[CLUSTER])
{
    lane parts[4][CLUSTER];
    TS_UNROLL_ON_GPU
    for (int i = 0; i < CLUSTER; i++)
        parts[0][i] = own[i].force.x, parts[1][i] = own[i].force.y, parts[2][i] = own[i].force.z,
        parts[3][i] = own[i].sum;
    const int live = int_min(LANES, CLUSTER);
    for (int first = 0; first < (TS_ON_GPU ? 1 : CLUSTER); first += LANES) {
        struct lane3 force = lane3_zero();
        if (pass != PASS_DESCREEN)
            force = lane3_make(lane_team_sums(parts[0], first), lane_team_sums(parts[1], first),
                               lane_team_sums(parts[2], first));
        lane sum = pass == PASS_CHAIN ? lane_set(0) : lane_team_sums(parts[3], first);
        const int member = TS_ON_GPU ? item % GPU_TEAM : first;
        if (member < CLUSTER)
            deposit(a, pass, first_slot + ilane_count_from(member, live), live, force, sum);
    }
}

TS_INLINE void run_pass(const struct born_pairs_args *a, enum born_pass pass, bool near_limit, int item)
{
    const struct pair_list *list = &a->list;
    const int cluster = item / a->width, first_slot = cluster_first_slot(cluster);
    const struct cluster_frame frame = cluster_frame_of(list, cluster);
    const struct entry_counts counts = list->inner.counts[cluster];
    const int32_t *slots = inner_slots_of(list, cluster);
    const int32_t *marks = list->inner.marks + (size_t)cluster * list->special_capacity;
    const lane zero = lane_set(0);
    struct pass_totals totals = {zero, {zero, zero, zero, zero, zero, zero}};
    struct side own[CLUSTER];
    wait_for_previous_kernel();
    let_next_kernel_start();
    TS_UNROLL_ON_GPU
    for (int i = 0; i < CLUSTER; i++)
        own[i] = load_side(a, &frame, ilane_set(first_slot + i), false, ilane_set(0));
    /* The next entries are loaded a round ahead, so that a GPU waits for memory once in a round and not twice. */
    const int end = counts.special + counts.plain;
    int at = item % a->width;
    ilane next_slot = at < end ? ilane_gather(slots, ilane_count_from(at, LANES)) : ilane_set(SPARE_SLOT);
    for (; at < end; at += a->width) {
        const ilane entry = ilane_count_from(at, LANES), slot = next_slot;
        ilane mark = at < counts.special ? ilane_gather(marks, entry) : ilane_set(0);
        struct side partner = load_side(a, &frame, slot, true, mark);
        if (at + a->width < end)
            next_slot = ilane_gather(slots, entry + a->width);
        TS_UNROLL_ON_GPU
        for (int i = 0; i < CLUSTER; i++)
            interact(&a->constants, pass, near_limit, (mark & 1 << (MARK_SKIPPED + i)) != 0, &own[i], &partner,
                     &totals);
        deposit(a, pass, slot, LANES, partner.force, partner.sum);
        if (pass != PASS_DESCREEN && a->wanted != WANT_FORCES)
            lane_add_outer(totals.virial, partner.x, partner.force);
    }
    if (pass != PASS_DESCREEN && a->wanted != WANT_FORCES) {
        TS_UNROLL_ON_GPU
        for (int i = 0; i < CLUSTER; i++)
            lane_add_outer(totals.virial, own[i].x, own[i].force);
        tally_add_tensor(a->tallies, TALLY_VIRIAL, totals.virial, LANES, a->wanted);
    }
    deposit_own(a, pass, first_slot, item, own);
    if (pass == PASS_POLARISE && a->wanted == WANT_ENERGY)
        tally_add(a->tallies, ENERGY_COULOMB, totals.energy, LANES);
}

TS_INLINE void born_descreen_item(const struct born_descreen_args *a, int item)
{
    if (a->pairs.constants.near_limit)
        run_pass(&a->pairs, PASS_DESCREEN, true, item);
    else
        run_pass(&a->pairs, PASS_DESCREEN, false, item);
}

TS_LANE_KERNEL(born_descreen)

TS_INLINE void born_polarise_item(const struct born_polarise_args *a, int item)
{
    run_pass(&a->pairs, PASS_POLARISE, false, item);
}

TS_LANE_KERNEL(born_polarise)

TS_INLINE void born_chain_item(const struct born_chain_args *a, int item)
{
    if (a->pairs.constants.near_limit)
        run_pass(&a->pairs, PASS_CHAIN, true, item);
    else
        run_pass(&a->pairs, PASS_CHAIN, false, item);
}

TS_LANE_KERNEL(born_chain)
