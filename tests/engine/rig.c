#include "engine/rig.h"

#include "base/memory.h"
#include "base/units.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct sample_recipe rig_mixture(void)
{
    return (struct sample_recipe){
        .seed = 11, .size = {21.7, 18.6, 24.8}, .chains = 2, .ammonium = 2, .sodium = 2, .chloride = 3};
}

static void assert_ok_everywhere(const struct rig *rig, bool ok, struct error *error)
{
    assert_ok(comm_agree(rig->comm, ok, error), error);
}

struct rig rig_try_start(void **state, struct sample sample, struct error *error)
{
    /* cmocka would catch a crash and start the next test on this rank alone. */
    const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (int i = 0; i < TS_COUNT(crashes); i++)
        signal(crashes[i], SIG_DFL);
    const struct testing *testing = *state;
    struct rig rig = {.comm = testing->comm, .sample = sample};
    rig.engine = engine_create(rig.comm, testing->device, &sample.system, &sample.physics, &sample.frame, error);
    return rig;
}

struct rig rig_start(void **state, struct sample sample)
{
    struct error error;
    struct rig rig = rig_try_start(state, sample, &error);
    assert_ok_everywhere(&rig, rig.engine != NULL, &error);
    return rig;
}

void rig_stop(struct rig *rig)
{
    if (rig->engine)
        engine_destroy(rig->engine);
    sample_clear(&rig->sample);
    frame_clear(&rig->frame);
}

void rig_configure(struct rig *rig)
{
    struct error error;
    assert_ok_everywhere(rig, engine_configure(rig->engine, &rig->sample.physics, &error), &error);
}

void rig_heat(struct rig *rig, double temperature)
{
    struct error error;
    assert_ok_everywhere(rig, engine_draw_velocities(rig->engine, temperature, &error), &error);
}

void rig_advance(struct rig *rig, int steps)
{
    struct error error;
    assert_ok_everywhere(rig, engine_advance(rig->engine, engine_step(rig->engine) + steps, &error), &error);
}

struct observables rig_measure(struct rig *rig)
{
    struct error error;
    struct observables own = {0};
    assert_ok_everywhere(rig, engine_measure(rig->engine, &own, &error), &error);
    struct observables root = own;
    comm_broadcast(rig->comm, &root, sizeof root);
    bool same = own.potential == root.potential && own.kinetic == root.kinetic &&
                own.pressure[0][0] == root.pressure[0][0] && own.cell.edge[2].z == root.cell.edge[2].z;
    assert_ok_everywhere(rig, same || error_set(&error, "ranks measure different values, or NaN"), &error);
    return root;
}

static void share_vectors(struct comm *comm, struct dvec3 **vectors, int count)
{
    if (!*vectors)
        *vectors = TS_NEW(struct dvec3, count);
    comm_broadcast(comm, *vectors, count * sizeof **vectors);
}

const struct frame *rig_read(struct rig *rig)
{
    struct error error;
    struct frame *frame = &rig->frame;
    assert_ok_everywhere(
        rig, engine_read_frame(rig->engine, READ_POSITIONS | READ_VELOCITIES | READ_FORCES, frame, &error), &error);
    frame->atom_count = system_atom_count(&rig->sample.system);
    comm_broadcast(rig->comm, &frame->cell, sizeof frame->cell);
    share_vectors(rig->comm, &frame->positions, frame->atom_count);
    share_vectors(rig->comm, &frame->velocities, frame->atom_count);
    share_vectors(rig->comm, &frame->forces, frame->atom_count);
    return frame;
}

struct reference rig_reference(const struct rig *rig, const struct frame *frame)
{
    struct reference reference = {0};
    if (comm_rank(rig->comm) == ROOT)
        reference = reference_compute(&rig->sample.system, &rig->sample.physics, frame);
    comm_broadcast(rig->comm, &reference, offsetof(struct reference, positions));
    share_vectors(rig->comm, &reference.positions, reference.atom_count);
    share_vectors(rig->comm, &reference.forces, reference.atom_count);
    return reference;
}

void use_langevin(struct physics *physics, double temperature, double damping)
{
    physics->thermostat.langevin = true;
    physics->thermostat.langevin_temperature = temperature;
    physics->thermostat.langevin_damping = damping;
}

void use_piston(struct physics *physics, double pressure, double temperature, double period)
{
    physics->barostat.kind = BAROSTAT_PISTON;
    physics->barostat.target = pressure;
    physics->barostat.temperature = temperature;
    physics->barostat.period = period;
    physics->barostat.decay = period / 2;
}

double rms_difference(const struct dvec3 *one, const struct dvec3 *other, int count)
{
    double squares = 0;
    for (int i = 0; i < count; i++) {
        struct dvec3 difference = other ? dvec3_sub(one[i], other[i]) : one[i];
        squares += dvec3_dot(difference, difference);
    }
    return sqrt(squares / count);
}

/* Single precision holds a distance of 16 Å to 1e-6 Å, and the steepest terms change by 13 times their size over a
   distance like their own, 1 to 3 Å. */
static const double SINGLE_PRECISION = 1e-5;

static double mesh_accuracy(const struct rig *rig)
{
    const struct nonbonded_physics *nonbonded = &rig->sample.physics.nonbonded;
    return nonbonded->coulomb == COULOMB_MESH ? nonbonded->ewald_accuracy : 0;
}

/* Returns the bound on the RMS error. No atom may be off by over six times that, plus its own force's rounding. */
static double assert_forces(struct rig *rig, struct reference *reference)
{
    const struct system *system = &rig->sample.system;
    struct dvec3 *found = rig->frame.forces, *expected = reference->forces;
    int count = reference->atom_count;
    for (int i = 0; rig->sample.physics.fixed_atoms && i < system->fixed_atom_count; i++)
        found[system->fixed_atoms[i]] = expected[system->fixed_atoms[i]] = dvec3_make(0, 0, 0);
    double bound = hypot(mesh_accuracy(rig), SINGLE_PRECISION * rms_difference(expected, NULL, count));
    assert_near(rms_difference(found, expected, count), 0, bound);
    for (int atom = 0; atom < count; atom++)
        assert_near(rms_difference(&found[atom], &expected[atom], 1), 0,
                    6 * bound + SINGLE_PRECISION * dvec3_length(expected[atom]));
    return bound;
}

/* Errors in the forces add up like a random walk: over 1 Å in the energy, and over the cutoff in the virial.
   The mesh also biases the energy: by at most 1e-5 of it at an accuracy of 1e-4, and in proportion at coarser ones.
   Samples start on a lattice, whose Bragg reflections carry a virial but no force. There the mesh's errors add up in
   step, over 1 Å for every atom; docs/ewald.md has the figures. */
void assert_matches_reference(struct rig *rig, enum comparison comparison)
{
    struct observables found = rig_measure(rig);
    struct reference reference = rig_reference(rig, rig_read(rig));
    double walk = assert_forces(rig, &reference) * sqrt(reference.atom_count), sum = 0;
    double in_step = mesh_accuracy(rig) * reference.atom_count;
    for (int term = 0; term < ENERGY_TERMS; term++) {
        double relative = fmax(SINGLE_PRECISION, term == ENERGY_COULOMB ? mesh_accuracy(rig) / 10 : 0);
        double bound = relative * fabs(reference.energy[term]) + (term == ENERGY_COULOMB ? walk : 1e-3);
        if (comparison >= COMPARE_ENERGIES_TOO && !(fabs(found.energy[term] - reference.energy[term]) <= bound))
            fail_msg("energy term %d is %.9g, not within %.2g of %.9g", term, found.energy[term], bound,
                     reference.energy[term]);
        sum += found.energy[term];
    }
    assert_near(found.potential, sum, 1e-12 * fabs(sum));
    for (int a = 0; comparison == COMPARE_VIRIAL_TOO && cell_periodic_axes(&found.cell) == 3 && a < 3; a++)
        for (int b = a; b < 3; b++) {
            double virial = found.pressure[a][b] * cell_volume(&found.cell) / BAR_PER_PRESSURE_UNIT;
            double expected = reference.virial[a][b];
            assert_near(found.pressure[b][a], found.pressure[a][b], 0);
            assert_near(virial, expected,
                        walk * rig->sample.physics.nonbonded.cutoff + in_step + SINGLE_PRECISION * fabs(expected));
        }
    reference_clear(&reference);
}

static void assert_length(const struct frame *frame, const int atoms[2], double length)
{
    assert_near(rms_difference(&frame->positions[atoms[0]], &frame->positions[atoms[1]], 1), length, SINGLE_PRECISION);
}

void assert_geometry_holds(struct rig *rig)
{
    const struct topology *topology = &rig->sample.system.topology;
    const struct frame *frame = rig_read(rig);
    enum rigid_bonds rigid = rig->sample.physics.rigid;
    for (int i = 0; i < topology->constraint_count; i++)
        assert_length(frame, topology->constraints[i].atoms, topology->constraints[i].length);
    for (int i = 0; i < topology->bond_count; i++) {
        const struct bond *bond = &topology->bonds[i];
        const struct atom *outer = &topology->atoms[bond->atoms[1]];
        bool water = !strcmp(outer->residue_name, "TIP3");
        if (outer->element == 1 && (rigid == RIGID_ALL || (rigid == RIGID_WATER && water)))
            assert_length(frame, bond->atoms, bond->length);
        if (water && rigid != RIGID_NONE)
            assert_length(frame, (int[]){bond->atoms[0] + 1, bond->atoms[0] + 2},
                          2 * bond->length * sin(104.52 / 2 * RADIANS_PER_DEGREE));
    }
    if (topology->site_count == 0)
        return;
    struct reference reference = rig_reference(rig, frame);
    for (int i = 0; i < topology->site_count; i++) {
        int site = topology->sites[i].site;
        assert_near(rms_difference(&frame->positions[site], &reference.positions[site], 1), 0, SINGLE_PRECISION);
    }
    reference_clear(&reference);
}

void assert_says(const struct error *error, const char *words)
{
    if (!strstr(error->message, words))
        fail_msg("\"%s\" is missing from \"%s\"", words, error->message);
}

struct sample rig_argon(double edge)
{
    struct sample sample =
        sample_create((struct sample_recipe){.seed = 21, .size = {edge, edge, edge}, .solvent = SOLVENT_ARGON});
    sample.physics.timestep = 10;
    sample.physics.nonbonded.coulomb = COULOMB_SHIFTED;
    sample.physics.nonbonded.cutoff = 7;
    sample.physics.nonbonded.switch_distance = 5.5;
    return sample;
}

void assert_same_bits(struct rig *one, struct rig *other)
{
    const struct frame *a = rig_read(one), *b = rig_read(other);
    assert_int_equal(a->step, b->step);
    assert_near(rms_difference(a->cell.edge, b->cell.edge, 3), 0, 0);
    assert_near(rms_difference(a->positions, b->positions, a->atom_count), 0, 0);
    assert_near(rms_difference(a->velocities, b->velocities, a->atom_count), 0, 0);
    assert_near(rig_measure(one).potential, rig_measure(other).potential, 0);
}

void assert_measuring_changes_nothing(struct rig rigs[2], int steps, int stride)
{
    rig_advance(&rigs[0], steps);
    for (int done = 0; done < steps; done += stride) {
        rig_measure(&rigs[1]);
        rig_advance(&rigs[1], stride);
    }
    assert_matches_reference(&rigs[0], COMPARE_ENERGIES_TOO);
    assert_same_bits(&rigs[0], &rigs[1]);
}
