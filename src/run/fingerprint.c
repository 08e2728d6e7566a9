#include "run/fingerprint.h"

#include "base/hash.h"
#include "base/intrinsics.h"

uint64_t fingerprint_integer(uint64_t hash, uint64_t value)
{
    return hash_step(hash, value);
}

uint64_t fingerprint_real(uint64_t hash, double value)
{
    return fingerprint_integer(hash, value == 0 ? 0 : (uint32_t)bits_from_float((float)value));
}

uint64_t fingerprint_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = fingerprint_integer(hash, (unsigned char)*text);
    return fingerprint_integer(hash, 0);
}

static uint64_t of_reals(uint64_t hash, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = fingerprint_real(hash, values[i]);
    return hash;
}

#define REALS(hash, ...) \
    of_reals(hash, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))
#define XYZ(vector) (vector).x, (vector).y, (vector).z

static uint64_t of_atoms(uint64_t kind, const int *atoms, int count)
{
    uint64_t hash = fingerprint_integer(0, kind);
    for (int i = 0; i < count; i++)
        hash = fingerprint_integer(hash, atoms[i]);
    return hash;
}

/* Adds the hash of each `item` of a list to `sum`. A sum does not depend on the order that a reader gave the terms. */
#define ADD_EACH(type, items, count, hash) \
    for (int i = 0; i < (count); i++) { \
        const type *item = &(items)[i]; \
        sum += (hash); \
    }
#define ATOMS(kind) of_atoms(kind, item->atoms, TS_COUNT(item->atoms))

static uint64_t of_bonded_terms(const struct topology *t)
{
    uint64_t sum = 0;
    ADD_EACH(struct bond, t->bonds, t->bond_count, REALS(ATOMS('b'), item->k, item->length))
    ADD_EACH(struct bond, t->urey_bradleys, t->urey_bradley_count, REALS(ATOMS('u'), item->k, item->length))
    ADD_EACH(struct spring, t->springs, t->spring_count, REALS(ATOMS('s'), item->k, item->lower, item->upper))
    ADD_EACH(struct angle, t->angles, t->angle_count, REALS(ATOMS('a'), item->cosine, item->k, item->angle))
    ADD_EACH(struct torsion, t->dihedrals, t->dihedral_count, REALS(ATOMS('d'), item->n, item->k, item->phase))
    ADD_EACH(struct torsion, t->impropers, t->improper_count, REALS(ATOMS('i'), item->n, item->k, item->phase))
    ADD_EACH(struct cmap, t->cmaps, t->cmap_count, REALS(ATOMS('m'), item->map))
    ADD_EACH(struct bond, t->bonds, t->bond_count, item->quartic ? ATOMS('q') : 0)
    return sum + of_reals('g', t->cmap_values, t->cmap_value_count);
}

static uint64_t of_topology(const struct topology *t)
{
    uint64_t sum = of_bonded_terms(t);
    ADD_EACH(struct atom, t->atoms, t->atom_count, REALS(of_atoms('A', &i, 1), item->mass, item->charge, item->lj_type))
    ADD_EACH(struct lj_pair, t->lj, t->lj_type_count * t->lj_type_count, REALS(of_atoms('L', &i, 1), item->a, item->b))
    ADD_EACH(struct special_pair, t->special_pairs, t->special_pair_count,
             REALS(ATOMS('P'), item->coulomb_scale, item->lj.a, item->lj.b))
    ADD_EACH(struct lj_pair, t->lj, t->lj_type_count * t->lj_type_count, item->table * of_atoms('T', &i, 1))
    ADD_EACH(struct table_point, t->table_points, t->table_point_count,
             REALS(of_atoms('t', &i, 1), item->distance, item->energy, item->force))
    ADD_EACH(struct exclusion, t->exclusions, t->exclusion_count, ATOMS('E'))
    ADD_EACH(struct constraint, t->constraints, t->constraint_count, REALS(ATOMS('C'), item->length))
    ADD_EACH(struct virtual_site, t->sites, t->site_count,
             REALS(of_atoms('V', item->hosts, 3), item->site, item->kind, item->p[0], item->p[1], item->p[2]))
    return sum;
}

uint64_t fingerprint_system(const struct system *s)
{
    uint64_t sum = of_topology(&s->topology) + of_atoms('c', s->copies, 3) +
                   of_atoms('F', s->fixed_atoms, s->fixed_atom_count) + of_reals('D', s->damping, s->damping_count);
    ADD_EACH(struct restraint, s->restraints, s->restraint_count,
             REALS(of_atoms('R', &item->atom, 1), item->k, XYZ(item->reference)))
    ADD_EACH(struct restraint, s->restraints, s->restraint_count,
             (item->free_axis[0] + 2 * item->free_axis[1] + 4 * item->free_axis[2]) * of_atoms('X', &item->atom, 1))
    ADD_EACH(double, s->coupling, s->coupling_count, REALS(of_atoms('K', &i, 1), *item))
    ADD_EACH(struct bias_member, s->bias_members, s->bias_member_count,
             item->weight == 1 ? 0 : REALS(of_atoms('W', &item->atom, 1), item->weight))
    ADD_EACH(struct constant_force, s->constant_forces, s->constant_force_count,
             REALS(of_atoms('f', &item->atom, 1), XYZ(item->force)))
    ADD_EACH(struct bias_member, s->bias_members, s->bias_member_count,
             REALS(of_atoms('M', &item->atom, 1), XYZ(item->reference)))
    ADD_EACH(struct bias, s->biases, s->bias_count,
             REALS(of_atoms('B', item->group_size, 2), item->kind, XYZ(item->point), XYZ(item->axis), item->k,
                   item->transverse_k, item->centre, item->rate, (double)item->first_step, (double)item->last_step))
    return sum;
}

static uint64_t of_vectors(uint64_t hash, const struct dvec3 *vectors, int count)
{
    for (int i = 0; vectors && i < count; i++)
        hash = REALS(hash, XYZ(vectors[i]));
    return hash;
}

uint64_t fingerprint_frame(const struct frame *frame)
{
    /* Whatever a cosine leaves of a right angle depends on the machine. */
    uint64_t hash = fingerprint_integer(0, frame->step);
    for (int axis = 0; axis < 3; axis++)
        hash = fingerprint_real(hash, dvec3_length(frame->cell.edge[axis]));
    hash = REALS(hash, cell_volume(&frame->cell), XYZ(frame->cell.origin));
    return of_vectors(of_vectors(hash, frame->positions, frame->atom_count), frame->velocities, frame->atom_count);
}

static uint64_t of_nonbonded(uint64_t hash, const struct nonbonded_physics *n)
{
    const struct implicit_solvent *s = &n->implicit;
    hash = REALS(hash, n->cutoff, n->switch_distance, n->lj, n->coulomb, n->lj_correction, n->dielectric, n->scaling);
    hash = REALS(hash, n->ewald_accuracy, n->pme.tolerance, n->pme.spacing, n->pme.order, n->pme.size[0],
                 n->pme.size[1], n->pme.size[2]);
    return !s->on ? hash
                  : REALS(hash, s->alpha_cutoff, s->dielectric, s->ion_concentration, s->temperature, s->radius_offset,
                          s->alpha_max, s->delta, s->beta, s->gamma);
}

static uint64_t of_couplings(uint64_t hash, const struct thermostat_physics *t, const struct barostat_physics *b)
{
    if (t->langevin)
        hash = REALS(hash, 'L', t->langevin_hydrogen, t->langevin_temperature, t->langevin_damping);
    if (t->rescaling != RESCALE_NONE)
        hash = REALS(hash, 'S', t->rescaling, t->rescale_interval, t->rescale_temperature, t->rescale_period);
    if (t->reassign_interval)
        hash = REALS(hash, 'R', t->reassign_interval, t->reassign_temperature, t->reassign_increment, t->reassign_hold);
    if (b->kind != BAROSTAT_NONE)
        hash = REALS(hash, 'B', b->kind, b->motion, b->fixed_axis[0], b->fixed_axis[1], b->fixed_axis[2], b->target,
                     b->surface_tension);
    if (b->kind == BAROSTAT_PISTON)
        hash = REALS(hash, b->period, b->decay, b->temperature);
    if (b->kind == BAROSTAT_BERENDSEN)
        hash = REALS(hash, b->compressibility, b->relaxation, b->interval);
    return hash;
}

static uint64_t of_applied(uint64_t hash, const struct applied_physics *a)
{
    hash = REALS(hash, a->restraint_scaling, a->restraint_exponent, a->restrained_axis[0], a->restrained_axis[1],
                 a->restrained_axis[2], XYZ(a->restraint_velocity));
    hash = REALS(hash, a->constant_force_scaling, XYZ(a->electric_field), a->field_normalised);
    for (int i = 0; i < TS_COUNT(a->walls); i++)
        if (a->walls[i].k != 0)
            hash = REALS(hash, XYZ(a->wall_centre), a->walls[i].radius, a->walls[i].k, a->walls[i].exponent);
    return hash;
}

/* Settings that only choose among methods of the same accuracy are left out. */
uint64_t fingerprint_physics(const struct physics *p)
{
    uint64_t hash = REALS(fingerprint_integer(0, p->seed), p->timestep, p->mesh_interval, p->rigid, p->keep_com_motion,
                          p->zero_momentum, p->fixed_atoms, p->fixed_atom_forces);
    return of_applied(of_couplings(of_nonbonded(hash, &p->nonbonded), &p->thermostat, &p->barostat), &p->applied);
}
