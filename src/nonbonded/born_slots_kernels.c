#include "nonbonded/born_passes.h"

/* Leaves all copies zero. */
TS_INLINE int32_t take_sum(const struct born_sums *sums, int slot)
{
    int32_t total = 0;
    for (int copy = 0; copy < sums->copies; copy++) {
        int32_t *value = &sums->values[(size_t)copy * sums->capacity + slot];
        total = ilane_wrapping_add(total, *value);
        *value = 0;
    }
    return total;
}

TS_INLINE void add_self_energy(const struct born_pairs_args *a, int slot, float by_radius)
{
    struct born_atom *atom = &a->atoms[slot];
    float charge = a->list.mirror.positions[slot].charge;
    struct polarisation self = born_polarisation(&a->constants, 0, -a->constants.factor * charge * charge / 2,
                                                 atom->born_radius * atom->born_radius);
    atom->chain *= by_radius + 2 * self.by_radius;
    if (a->wanted == WANT_ENERGY && slot_cluster(slot) < a->list.cluster_count)
        tally_add(a->tallies, ENERGY_COULOMB, self.energy, 1);
}

TS_INLINE void born_slots_item(const struct born_slots_args *a, int slot)
{
    const struct born_pairs_args *pairs = &a->pairs;
    struct born_atom *atom = &pairs->atoms[slot];
    int global = slot < CLUSTER ? -1 : pairs->list.global[slot];
    wait_for_previous_kernel();
    let_next_kernel_start();
    int32_t sum = take_sum(&pairs->sums, slot);
    if (global < 0) {
        /* It descreens nothing, and what descreens it has no effect. */
        const struct born_atom empty = {1, 0, 1, 0};
        *atom = empty;
    } else if (a->stage == STAGE_ENTER) {
        *atom = a->sizes[atom_in_topology(&a->map, global)];
    } else if (a->stage == STAGE_FOLD) {
        pairs->sums.values[slot] = sum;
    } else if (a->stage == STAGE_RADIUS) {
        struct born_radius born = born_radius_of(&pairs->constants, atom->offset_radius, (float)sum / INTEGRAL_UNITS);
        atom->born_radius = born.radius;
        atom->chain = born.growth;
    } else {
        add_self_energy(pairs, slot, (float)sum / BY_RADIUS_UNITS);
    }
}

TS_KERNEL(born_slots)
