#include "nonbonded/born.h"

#include "base/memory.h"
#include "domdec/halo_sums.h"
#include "nonbonded/born_passes.h"

#include <stdlib.h>

/* alphaCutoff exceeds the limit of the integral by the largest screening radius, sulphur's 0.96 x 1.8 Å. */
#define LIMIT_MARGIN 1.728

/* The inverse Debye length in 1/Å, at a concentration of 1 mol/L, a dielectric constant of 1, and 1 K. */
#define UNIT_KAPPA 50.29216

struct born {
    struct domain *domain;
    const struct nonbonded *nonbonded;
    struct born_slots_args args;
};

/* By element, so that repartitioned masses change nothing. */
static struct born_atom size_of(const struct atom *atom, double offset)
{
    static const struct element_size {
        double radius, screening;
    } known[] = {[1] = {1.20, 0.85},  [6] = {1.70, 0.72},  [7] = {1.55, 0.79},  [8] = {1.50, 0.85},
                 [9] = {1.50, 0.88},  [11] = {2.27, 0.86}, [12] = {1.73, 0.86}, [15] = {1.85, 0.86},
                 [16] = {1.80, 0.96}, [17] = {1.70, 0.80}, [19] = {2.75, 0.80}, [30] = {1.39, 0.80}},
      other = {1.50, 0.80};
    struct element_size size =
        atom->element < TS_COUNT(known) && known[atom->element].radius > 0 ? known[atom->element] : other;
    return (struct born_atom){(float)(size.radius - offset), (float)(size.screening * (size.radius - offset)), 1, 0};
}

bool born_accepts(const struct topology *topology, const struct nonbonded_physics *physics, struct error *error)
{
    const struct implicit_solvent *solvent = &physics->implicit;
    if (!solvent->on)
        return true;
    if (physics->coulomb == COULOMB_MESH)
        return error_set(error, "GBIS cannot be combined with PME; turn one of them off");
    if (!(solvent->alpha_cutoff > LIMIT_MARGIN))
        return error_set(error, "alphaCutoff must be over %g A, and is usually 12 to 16", LIMIT_MARGIN);
    if (solvent->ion_concentration > 0 && !(solvent->temperature > 0))
        return error_set(error, "screening by salt needs a temperature above 0; set `temperature`, or "
                                "`ionConcentration 0`");
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (!(size_of(&topology->atoms[atom], solvent->radius_offset).offset_radius > 0.1))
            return error_set(error, "intrinsicRadiusOffset %g leaves %s next to no radius; it is usually 0.09",
                             solvent->radius_offset, topology_label(topology, atom).text);
    return true;
}

static double largest_screen(const struct topology *topology, const struct nonbonded_physics *physics)
{
    double screen = 0;
    for (int atom = 0; atom < topology->atom_count; atom++)
        screen = fmax(screen, size_of(&topology->atoms[atom], physics->implicit.radius_offset).screen_radius);
    return screen;
}

double born_reach(const struct topology *topology, const struct nonbonded_physics *physics)
{
    double screen = largest_screen(topology, physics);
    return fmax(physics->cutoff, fmax(physics->implicit.alpha_cutoff - LIMIT_MARGIN + screen, 4 * screen));
}

static struct born_constants constants_of(const struct topology *topology, const struct nonbonded_physics *physics)
{
    const struct implicit_solvent *solvent = &physics->implicit;
    double salt = solvent->ion_concentration, squared = physics->cutoff * physics->cutoff;
    return (struct born_constants){
        .limit = (float)(solvent->alpha_cutoff - LIMIT_MARGIN),
        .near_limit =
            solvent->alpha_cutoff -
                    LIMIT_MARGIN<5 * largest_screen(topology, physics), .radius_offset = (float)solvent->radius_offset,
                                 .largest_radius = (float)solvent->alpha_max, .delta = (float)solvent->delta,
                                 .beta = (float)solvent->beta, .gamma = (float)solvent->gamma,
                                 .factor = (float)(COULOMB_CONSTANT * physics->scaling),
                                 .inverse_inner = (float)(1 / physics->dielectric),
                                 .inverse_outer = (float)(1 / solvent->dielectric), .kappa = salt> 0
                ? (float)(UNIT_KAPPA * sqrt(salt / (solvent->dielectric * solvent->temperature)))
                : 0,
        .cutoff_squared = (float)squared,
        .taper = physics->coulomb == COULOMB_SHIFTED ? (float)(1 / squared) : 0,
    };
}

struct born *born_create(struct domain *domain, const struct nonbonded *nonbonded, const struct topology *topology,
                         const struct nonbonded_physics *physics)
{
    if (!physics->implicit.on)
        return NULL;
    struct device *device = domain->device;
    struct born_atom *sizes = TS_NEW(struct born_atom, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        sizes[atom] = size_of(&topology->atoms[atom], physics->implicit.radius_offset);
    int slots = nonbonded_list(nonbonded, 0)->mirror.forces.capacity;
    struct born_pairs_args pairs = {
        .constants = constants_of(topology, physics),
        .atoms = TS_DEVICE_NEW(device, struct born_atom, slots),
        .sums = {TS_DEVICE_NEW(device, int32_t, (size_t)device->threads * slots), slots, device->threads},
        .tallies = domain->atoms.tallies,
    };
    struct born *born = TS_NEW(struct born, 1);
    *born = (struct born){domain,
                          nonbonded,
                          {.pairs = pairs,
                           .sizes = device_duplicate(device, sizes, topology->atom_count, sizeof *sizes),
                           .map = domain->atoms.map}};
    free(sizes);
    return born;
}

void born_destroy(struct born *born)
{
    if (!born)
        return;
    TS_DEVICE_FREE(born->domain->device, born->args.pairs.atoms, born->args.pairs.sums.values,
                   (void *)born->args.sizes);
    free(born);
}

static void run_stage(struct born *born, enum born_stage stage)
{
    born->args.stage = stage;
    TS_LAUNCH(born->domain->device, born_slots, born->args.pairs.list.slot_count, &born->args);
}

/* Every rank that holds an atom gets its whole sum, and so computes the same from it. Another pass follows. */
static void finish_pass(struct born *born, enum born_stage stage)
{
    if (domain_is_alone(born->domain)) {
        device_overlap_next(born->domain->device);
    } else {
        run_stage(born, STAGE_FOLD);
        domain_total_with_halo(born->domain, born->args.pairs.sums.values, born->domain->atoms.slots[0]);
    }
    run_stage(born, stage);
    device_overlap_next(born->domain->device);
}

/* The CPU gives a cluster its widest vector. A GPU gives it a block of four warps, which then end together, or two
   while there are too few clusters to fill it. */
static int items_of_cluster(const struct device *device, int clusters)
{
    const int widest_vector = 16, warps_per_multiprocessor = 32;
    if (!device->is_gpu)
        return widest_vector;
    return GPU_TEAM * (8 * clusters <= warps_per_multiprocessor * device->multiprocessors ? 8 : 4);
}

void born_add_forces(struct born *born, bool searched, enum wanted wanted)
{
    struct device *device = born->domain->device;
    struct born_pairs_args *pairs = &born->args.pairs;
    pairs->list = *nonbonded_list(born->nonbonded, 0);
    pairs->list.inverse_cutoff = 1; /* Offsets in Å. */
    pairs->wanted = wanted;
    pairs->width = items_of_cluster(device, pairs->list.cluster_count);
    int items = pairs->width * pairs->list.cluster_count;
    if (searched)
        run_stage(born, STAGE_ENTER);
    TS_LAUNCH(device, born_descreen, items, &(struct born_descreen_args){*pairs});
    finish_pass(born, STAGE_RADIUS);
    TS_LAUNCH(device, born_polarise, items, &(struct born_polarise_args){*pairs});
    finish_pass(born, STAGE_CHAIN);
    TS_LAUNCH(device, born_chain, items, &(struct born_chain_args){*pairs});
}
