#include "reference/sample_molecules.h"

#include "base/error.h"
#include "base/memory.h"
#include "model/topology_append.h"

#include <stdlib.h>

/* SplitMix64 (Steele, Lea and Flood 2014). */
double sample_uniform(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return ldexp((double)((bits ^ (bits >> 31)) >> 11), -53);
}

struct dvec3 sample_in_ball(uint64_t *state)
{
    for (;;) {
        double x = sample_uniform(state), y = sample_uniform(state), z = sample_uniform(state);
        struct dvec3 point = {2 * x - 1, 2 * y - 1, 2 * z - 1};
        if (dvec3_dot(point, point) < 1)
            return point;
    }
}

struct builder {
    struct sample sample;
    struct cell cell; /* With all three edges. */
    struct dvec3 reciprocal[3];
    uint64_t random;
};

static struct dvec3 point_at(const struct builder *builder, const double fractions[3])
{
    struct dvec3 point = builder->cell.origin;
    for (int axis = 0; axis < 3; axis++)
        point = dvec3_add_scaled(point, fractions[axis] - 0.5, builder->cell.edge[axis]);
    return point;
}

static double distance_to_atom(const struct builder *builder, struct dvec3 point, int atom)
{
    struct dvec3 d = dvec3_sub(point, builder->sample.frame.positions[atom]);
    for (int axis = 0; axis < 3; axis++)
        d = dvec3_add_scaled(d, -floor(dvec3_dot(d, builder->reciprocal[axis]) + 0.5), builder->cell.edge[axis]);
    return dvec3_length(d);
}

static bool is_clear(const struct builder *builder, struct dvec3 point, int first_atoms, double margin)
{
    for (int atom = 0; atom < first_atoms; atom++)
        if (distance_to_atom(builder, point, atom) <
            margin - (builder->sample.system.topology.atoms[atom].element == 1) * 0.7)
            return false;
    return true;
}

/* A turned copy, whose atoms are also displaced by up to `jitter`. */
static struct molecule posed(struct builder *builder, const struct molecule *molecule, struct dvec3 centre,
                             double jitter)
{
    struct dvec3 x = sample_in_ball(&builder->random), y = dvec3_cross(x, sample_in_ball(&builder->random));
    x = dvec3_scale(x, 1 / dvec3_length(x));
    y = dvec3_scale(y, 1 / dvec3_length(y));
    struct molecule copy = *molecule;
    for (int atom = 0; atom < copy.topology.atom_count; atom++) {
        struct dvec3 r = dvec3_add_scaled(molecule->positions[atom], jitter, sample_in_ball(&builder->random));
        copy.positions[atom] =
            dvec3_add_scaled(dvec3_add_scaled(dvec3_add_scaled(centre, r.x, x), r.y, y), r.z, dvec3_cross(x, y));
    }
    return copy;
}

static void add_molecule(struct builder *builder, const struct molecule *molecule)
{
    struct topology *topology = &builder->sample.system.topology;
    struct frame *frame = &builder->sample.frame;
    topology_append(topology, &molecule->topology);
    for (int atom = 0; atom < molecule->topology.atom_count; atom++) {
        topology->atoms[frame->atom_count].residue_id = topology->atoms[frame->atom_count].residue + 1;
        TS_APPEND(frame->positions, frame->atom_count, molecule->positions[atom]);
    }
}

static void scatter(struct builder *builder, struct molecule molecule, int count)
{
    for (int attempt = 0; count > 0; attempt++) {
        TS_REQUIRE(attempt < 100000);
        double fractions[3];
        for (int axis = 0; axis < 3; axis++)
            fractions[axis] = sample_uniform(&builder->random);
        struct molecule copy = posed(builder, &molecule, point_at(builder, fractions), 0.06);
        bool clear = true;
        for (int atom = 0; clear && atom < copy.topology.atom_count; atom++)
            clear = is_clear(builder, copy.positions[atom], builder->sample.frame.atom_count, 3.6);
        if (clear)
            add_molecule(builder, &copy);
        count -= clear;
    }
    topology_clear(&molecule.topology);
}

/* Of a few orientations, takes the one that the charges nearby like best, so that the liquid starts less hot. */
static void add_solvent_molecule(struct builder *builder, const struct molecule *solvent, struct dvec3 centre)
{
    enum { TRIES = 8 };
    struct molecule poses[TRIES];
    double energy[TRIES] = {0};
    for (int pose = 0; pose < TRIES; pose++)
        poses[pose] = posed(builder, solvent, centre, solvent->topology.bond_count ? 0.02 : 0);
    for (int other = 0; other < builder->sample.frame.atom_count; other++) {
        if (distance_to_atom(builder, centre, other) > 4.2)
            continue;
        for (int pose = 0; pose < TRIES; pose++)
            for (int atom = 0; atom < solvent->topology.atom_count; atom++)
                energy[pose] += solvent->topology.atoms[atom].charge *
                                builder->sample.system.topology.atoms[other].charge /
                                distance_to_atom(builder, poses[pose].positions[atom], other);
    }
    int best = 0;
    for (int pose = 1; pose < TRIES; pose++)
        best = energy[pose] < energy[best] ? pose : best;
    add_molecule(builder, &poses[best]);
}

static void fill_with_solvent(struct builder *builder, const struct sample_recipe *recipe)
{
    struct molecule solvent = molecule_of_solvent(recipe->solvent);
    double spacing = recipe->solvent == SOLVENT_ARGON ? 3.7 : 3.1;
    int solute_atoms = builder->sample.frame.atom_count, n[3];
    for (int axis = 0; axis < 3; axis++)
        n[axis] = (int)(recipe->size[axis] / spacing + 0.1);
    for (int a = 0; a < n[0]; a++)
        for (int b = 0; b < n[1]; b++)
            for (int c = 0; c < n[2]; c++) {
                struct dvec3 point =
                    point_at(builder, (double[]){(a + 0.5) / n[0], (b + 0.5) / n[1], (c + 0.5) / n[2]});
                point = dvec3_add_scaled(point, 0.2, sample_in_ball(&builder->random));
                if (is_clear(builder, point, solute_atoms, 3.0))
                    add_solvent_molecule(builder, &solvent, point);
            }
    topology_clear(&solvent.topology);
}

struct sample sample_create(struct sample_recipe recipe)
{
    const double *size = recipe.size, shear = recipe.shear;
    struct builder builder = {
        .sample = {.system = {.copies = {1, 1, 1}}, .physics = physics_defaults()},
        .cell = {.edge = {{size[0], 0, 0},
                          {shear * size[1], size[1], 0},
                          {-0.7 * shear * size[2], 0.8 * shear * size[2], size[2]}},
                 .origin = {1.5, -2.25, 4}},
        .random = recipe.seed,
    };
    struct sample *sample = &builder.sample;
    sample->frame.cell.origin = builder.cell.origin;
    for (int axis = 0; axis < 3; axis++) {
        builder.reciprocal[axis] = cell_reciprocal(&builder.cell, axis);
        sample->frame.cell.edge[axis] = dvec3_scale(builder.cell.edge[axis], axis < 3 - recipe.open_axes);
    }
    add_sample_tables(&sample->system.topology);
    scatter(&builder, molecule_of_chain(recipe.lone_pairs), recipe.chains);
    scatter(&builder, molecule_of_ion(ION_AMMONIUM), recipe.ammonium);
    scatter(&builder, molecule_of_ion(ION_SODIUM), recipe.sodium);
    scatter(&builder, molecule_of_ion(ION_CHLORIDE), recipe.chloride);
    if (recipe.solvent != SOLVENT_NONE)
        fill_with_solvent(&builder, &recipe);

    sample->physics.seed = recipe.seed;
    sample->physics.nonbonded.cutoff = 8;
    sample->physics.nonbonded.switch_distance = 6.5;
    sample->physics.nonbonded.lj = LJ_ENERGY_SWITCH;
    sample->physics.nonbonded.coulomb = recipe.open_axes ? COULOMB_SHIFTED : COULOMB_MESH;
    return *sample;
}

void sample_clear(struct sample *sample)
{
    system_clear(&sample->system);
    frame_clear(&sample->frame);
}

/* Makes the heavy atoms of a residue members of the last bias; their references are turned and distorted. */
static int add_group(struct sample *sample, int residue, uint64_t *random)
{
    struct system *system = &sample->system;
    int first = system->bias_member_count;
    for (int atom = 0; atom < system->topology.atom_count; atom++) {
        if (system->topology.atoms[atom].residue != residue || system->topology.atoms[atom].element <= 1)
            continue;
        struct dvec3 r = dvec3_add_scaled(sample->frame.positions[atom], 0.8, sample_in_ball(random));
        TS_APPEND(system->bias_members, system->bias_member_count,
                  (struct bias_member){atom, {r.y, r.z + 3, r.x}, 1 + atom % 3});
    }
    return system->bias_member_count - first;
}

static void add_bias(struct sample *sample, struct bias bias, int residue, int other_residue, uint64_t *random)
{
    bias.first_member = sample->system.bias_member_count;
    bias.group_size[0] = add_group(sample, residue, random);
    bias.group_size[1] = add_group(sample, other_residue, random);
    bias.last_step = INT64_MAX;
    TS_APPEND(sample->system.biases, sample->system.bias_count, bias);
}

void sample_add_applied_forces(struct sample *sample)
{
    struct system *system = &sample->system;
    const struct dvec3 *positions = sample->frame.positions, axis = {0.36, 0.48, 0.8};
    uint64_t random = sample->physics.seed + 1;
    for (int atom = 0, index = 0; atom < system->topology.atom_count; atom += 23, index++) {
        if (system->topology.atoms[atom].mass == 0)
            continue;
        struct dvec3 image = dvec3_add_scaled(positions[atom], index % 3 - 1, sample->frame.cell.edge[0]);
        TS_APPEND(system->restraints, system->restraint_count,
                  (struct restraint){atom,
                                     1 + index % 4,
                                     dvec3_add(image, sample_in_ball(&random)),
                                     {index % 5 == 1, false, index % 3 == 2}});
        TS_APPEND(system->constant_forces, system->constant_force_count,
                  (struct constant_force){atom, sample_in_ball(&random)});
    }
    add_bias(sample,
             (struct bias){
                 .kind = VARIABLE_PULL, .point = positions[8], .axis = axis, .k = 3, .transverse_k = 1, .rate = 1e-3},
             0, -1, &random);
    add_bias(sample, (struct bias){.kind = VARIABLE_DISTANCE_Z, .axis = axis, .k = 0.5, .centre = 1}, 0, 1, &random);
    add_bias(sample, (struct bias){.kind = VARIABLE_DISTANCE_Z, .point = positions[40], .axis = {0, 0, 1}, .k = 2}, 1,
             -1, &random);
    add_bias(sample, (struct bias){.kind = VARIABLE_RMSD, .k = 40, .centre = 0.2, .rate = -1e-5, .slack = -1}, 1, -1,
             &random);
    add_bias(sample, (struct bias){.kind = VARIABLE_DISTANCE, .k = 0.4, .centre = 2, .slack = -1}, 0, 1, &random);
    add_bias(sample, (struct bias){.kind = VARIABLE_DISTANCE, .point = positions[40], .axis = axis, .k = 0.3}, 0, -1,
             &random);
    struct applied_physics *applied = &sample->physics.applied;
    applied->restraint_scaling = 0.7;
    applied->constant_force_scaling = 1.3;
    applied->electric_field = dvec3_make(0.3, -0.2, 0.5);
    applied->wall_centre = dvec3_make(1, -2, 3);
    applied->walls[0] = (struct spherical_wall){11, 0.05, 2};
    applied->walls[1] = (struct spherical_wall){12, 0.002, 4};
}

void sample_strain(struct frame *frame, int from, int to, double amount)
{
    struct dvec3 along = {amount * (to == 0), amount * (to == 1), amount * (to == 2)};
    for (int atom = 0; atom < frame->atom_count; atom++) {
        double coordinate = dvec3_at(dvec3_sub(frame->positions[atom], frame->cell.origin), from);
        frame->positions[atom] = dvec3_add_scaled(frame->positions[atom], coordinate, along);
    }
    for (struct dvec3 *edge = frame->cell.edge; edge < frame->cell.edge + 3; edge++)
        *edge = dvec3_add_scaled(*edge, dvec3_at(*edge, from), along);
}
