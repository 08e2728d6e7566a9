/* Restraints, walls, uniform forces and biases. */
#include "reference/tally.h"

#include <string.h>

static struct dvec3 from_origin(const struct tally *tally, int atom)
{
    return dvec3_sub(tally->sums->positions[atom], tally->cell->origin);
}

/* k (|d| - radius)^exponent beyond the radius. */
static void tally_boundary(const struct tally *tally, int atom, struct dvec3 arm, struct dvec3 d,
                           struct spherical_wall wall)
{
    double length = dvec3_length(d), depth = length - wall.radius;
    if (depth <= 0)
        return;
    double energy = wall.k * pow(depth, wall.exponent);
    tally->sums->energy[ENERGY_BOUNDARY] += energy;
    tally_force(tally, atom, arm, dvec3_scale(d, -wall.exponent * energy / (depth * length)));
}

static void tally_restraint(const struct tally *tally, const struct restraint *restraint)
{
    const struct applied_physics *applied = &tally->physics->applied;
    struct dvec3 anchor = dvec3_add_scaled(restraint->reference, (double)tally->step, applied->restraint_velocity);
    struct dvec3 d = cell_nearest_image(tally->cell, dvec3_sub(tally->sums->positions[restraint->atom], anchor));
    struct dvec3 arm = dvec3_sub(dvec3_add(anchor, d), tally->cell->origin);
    const bool *held = applied->restrained_axis;
    tally_boundary(tally, restraint->atom, arm, dvec3_make(d.x * held[0], d.y * held[1], d.z * held[2]),
                   (struct spherical_wall){0, restraint->k * applied->restraint_scaling, applied->restraint_exponent});
}

static void tally_uniform_force(const struct tally *tally, int atom, struct dvec3 force, bool has_virial)
{
    tally->sums->energy[ENERGY_MISC] -= dvec3_dot(force, from_origin(tally, atom));
    tally_force(tally, atom, dvec3_scale(from_origin(tally, atom), has_virial), force);
}

static struct dvec3 electric_field(const struct tally *tally)
{
    const struct applied_physics *applied = &tally->physics->applied;
    if (!applied->field_normalised)
        return applied->electric_field;
    struct cell full = cell_completed(tally->cell, 1);
    struct dvec3 field = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++)
        field = dvec3_add_scaled(field, dvec3_at(applied->electric_field, axis), cell_reciprocal(&full, axis));
    return field;
}

struct group {
    const struct bias_member *members;
    int size;
    double mass;
    struct dvec3 centre; /* Of mass. */
};

static struct group group_of(const struct tally *tally, const struct bias *bias, int which)
{
    struct group group = {.members = tally->system->bias_members + bias->first_member + which * bias->group_size[0],
                          .size = bias->group_size[which]};
    struct dvec3 moment = {0, 0, 0};
    for (int i = 0; i < group.size; i++) {
        double mass = tally->topology->atoms[group.members[i].atom].mass;
        moment = dvec3_add_scaled(moment, mass, tally->sums->positions[group.members[i].atom]);
        group.mass += mass;
    }
    group.centre = group.size ? dvec3_scale(moment, 1 / group.mass) : bias->point;
    return group;
}

/* `shift` leads from the group to the periodic image of it that is pushed. */
static void push_group(const struct tally *tally, const struct group *group, struct dvec3 shift, struct dvec3 force)
{
    for (int i = 0; i < group->size; i++) {
        int atom = group->members[i].atom;
        tally_force(tally, atom, dvec3_add(from_origin(tally, atom), shift),
                    dvec3_scale(force, tally->topology->atoms[atom].mass / group->mass));
    }
}

/* Adds the energy of a bias whose variable has this value, and returns -dE / dvalue. */
static double tally_harmonic(const struct tally *tally, const struct bias *bias, double value)
{
    double excess = value - bias->centre - bias->rate * (double)(tally->step - bias->first_step);
    if (bias->one_sided && excess * bias->rate > 0)
        return 0;
    tally->sums->energy[ENERGY_MISC] += bias->k * excess * excess / 2;
    return -bias->k * excess;
}

static void tally_pull(const struct tally *tally, const struct bias *bias)
{
    struct group group = group_of(tally, bias, 0);
    struct dvec3 d = dvec3_sub(group.centre, bias->point);
    double value = dvec3_dot(d, bias->axis);
    struct dvec3 across = dvec3_add_scaled(d, -value, bias->axis);
    tally->sums->energy[ENERGY_MISC] += bias->transverse_k * dvec3_dot(across, across) / 2;
    struct dvec3 along = dvec3_scale(bias->axis, tally_harmonic(tally, bias, value));
    push_group(tally, &group, dvec3_make(0, 0, 0), dvec3_add_scaled(along, -bias->transverse_k, across));
}

static void tally_distance_z(const struct tally *tally, const struct bias *bias)
{
    struct group one = group_of(tally, bias, 0), other = group_of(tally, bias, 1);
    struct dvec3 direct = dvec3_sub(one.centre, other.centre), d = cell_nearest_image(tally->cell, direct);
    struct dvec3 force = dvec3_scale(bias->axis, tally_harmonic(tally, bias, dvec3_dot(d, bias->axis)));
    push_group(tally, &one, dvec3_sub(d, direct), force);
    push_group(tally, &other, dvec3_make(0, 0, 0), dvec3_scale(force, -1));
}

/* The eigenvector of the largest eigenvalue of a symmetric matrix with none negative, by repeated squaring. */
static void leading_eigenvector(double matrix[4][4], double vector[4])
{
    for (int round = 0; round < 50; round++) {
        double square[4][4] = {{0}}, trace = matrix[0][0] + matrix[1][1] + matrix[2][2] + matrix[3][3];
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                for (int k = 0; k < 4; k++)
                    square[i][j] += matrix[i][k] * matrix[k][j] / (trace * trace);
        memcpy(matrix, square, sizeof square);
    }
    int best = 0;
    for (int i = 1; i < 4; i++)
        best = matrix[i][i] > matrix[best][best] ? i : best;
    for (int i = 0; i < 4; i++)
        vector[i] = matrix[best][i] / sqrt(matrix[best][best]);
}

/* The unit quaternion that turns the y onto the x best (Horn 1987). Both are centred. */
static void best_rotation(const struct dvec3 *x, const struct dvec3 *y, int count, double quaternion[4])
{
    double matrix[4][4] = {{0}};
    for (int i = 0; i < count; i++) {
        struct dvec3 twist = dvec3_cross(y[i], x[i]);
        double overlap = dvec3_dot(x[i], y[i]), bound = dvec3_length(x[i]) * dvec3_length(y[i]);
        matrix[0][0] += bound + overlap;
        for (int a = 0; a < 3; a++) {
            matrix[0][a + 1] = matrix[a + 1][0] += dvec3_at(twist, a);
            for (int b = 0; b < 3; b++)
                matrix[a + 1][b + 1] += dvec3_at(x[i], a) * dvec3_at(y[i], b) + dvec3_at(x[i], b) * dvec3_at(y[i], a) +
                                        (a == b) * (bound - overlap);
        }
    }
    leading_eigenvector(matrix, quaternion);
}

static void centre_points(struct dvec3 *points, int count)
{
    struct dvec3 mean = {0, 0, 0};
    for (int i = 0; i < count; i++)
        mean = dvec3_add_scaled(mean, 1.0 / count, points[i]);
    for (int i = 0; i < count; i++)
        points[i] = dvec3_sub(points[i], mean);
}

static void tally_rmsd(const struct tally *tally, const struct bias *bias)
{
    struct group group = group_of(tally, bias, 0);
    TS_REQUIRE(group.size > 0);
    struct dvec3 x[group.size], y[group.size], misfit[group.size];
    for (int i = 0; i < group.size; i++) {
        x[i] = tally->sums->positions[group.members[i].atom];
        y[i] = group.members[i].reference;
    }
    centre_points(x, group.size);
    centre_points(y, group.size);
    double q[4], squares = 0;
    best_rotation(x, y, group.size, q);
    struct dvec3 axis = dvec3_make(q[1], q[2], q[3]);
    for (int i = 0; i < group.size; i++) {
        struct dvec3 turn = dvec3_cross(axis, dvec3_add_scaled(dvec3_cross(axis, y[i]), q[0], y[i]));
        misfit[i] = dvec3_sub(x[i], dvec3_add_scaled(y[i], 2, turn));
        squares += dvec3_dot(misfit[i], misfit[i]);
    }
    double rmsd = sqrt(squares / group.size), force = tally_harmonic(tally, bias, rmsd);
    for (int i = 0; i < group.size && rmsd > 0; i++)
        tally_force(tally, group.members[i].atom, x[i], dvec3_scale(misfit[i], force / (group.size * rmsd)));
}

static void tally_bias(const struct tally *tally, const struct bias *bias)
{
    if (tally->step < bias->first_step || tally->step > bias->last_step)
        return;
    if (bias->kind == VARIABLE_PULL)
        tally_pull(tally, bias);
    else if (bias->kind == VARIABLE_DISTANCE_Z)
        tally_distance_z(tally, bias);
    else
        tally_rmsd(tally, bias);
}

void tally_applied(const struct tally *tally)
{
    const struct system *system = tally->system;
    const struct applied_physics *applied = &tally->physics->applied;
    struct dvec3 field = electric_field(tally);
    for (int atom = 0; atom < tally->topology->atom_count; atom++) {
        tally_uniform_force(tally, atom, dvec3_scale(field, tally->topology->atoms[atom].charge),
                            !applied->field_normalised);
        for (int wall = 0; wall < TS_COUNT(applied->walls); wall++)
            tally_boundary(tally, atom, from_origin(tally, atom),
                           dvec3_sub(tally->sums->positions[atom], applied->wall_centre), applied->walls[wall]);
    }
    for (int i = 0; i < system->restraint_count; i++)
        tally_restraint(tally, &system->restraints[i]);
    for (int i = 0; i < system->constant_force_count; i++)
        tally_uniform_force(tally, system->constant_forces[i].atom,
                            dvec3_scale(system->constant_forces[i].force, applied->constant_force_scaling), true);
    for (int i = 0; i < system->bias_count; i++)
        tally_bias(tally, &system->biases[i]);
}
