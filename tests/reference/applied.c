/* Restraints, walls, uniform forces and biases. */
#include "reference/ledger.h"

#include <string.h>

static struct dvec3 from_origin(const struct ledger *ledger, int atom)
{
    return dvec3_sub(ledger->sums->positions[atom], ledger->cell->origin);
}

/* k (|d| - radius)^exponent beyond the radius. */
static void enter_boundary(const struct ledger *ledger, int atom, struct dvec3 arm, struct dvec3 d,
                           struct spherical_wall wall)
{
    double length = dvec3_length(d), depth = length - wall.radius;
    if (depth <= 0)
        return;
    double energy = wall.k * pow(depth, wall.exponent);
    ledger->sums->energy[ENERGY_BOUNDARY] += energy;
    ledger_force(ledger, atom, arm, dvec3_scale(d, -wall.exponent * energy / (depth * length)));
}

static void enter_restraint(const struct ledger *ledger, const struct restraint *restraint)
{
    const struct applied_physics *applied = &ledger->physics->applied;
    struct dvec3 anchor = dvec3_add_scaled(restraint->reference, (double)ledger->step, applied->restraint_velocity);
    struct dvec3 d = cell_nearest_image(ledger->cell, dvec3_sub(ledger->sums->positions[restraint->atom], anchor));
    struct dvec3 arm = dvec3_sub(dvec3_add(anchor, d), ledger->cell->origin);
    bool held[3];
    for (int axis = 0; axis < 3; axis++)
        held[axis] = applied->restrained_axis[axis] && !restraint->free_axis[axis];
    enter_boundary(ledger, restraint->atom, arm, dvec3_make(d.x * held[0], d.y * held[1], d.z * held[2]),
                   (struct spherical_wall){0, restraint->k * applied->restraint_scaling, applied->restraint_exponent});
}

static void enter_uniform_force(const struct ledger *ledger, int atom, struct dvec3 force, bool has_virial)
{
    ledger->sums->energy[ENERGY_MISC] -= dvec3_dot(force, from_origin(ledger, atom));
    ledger_force(ledger, atom, dvec3_scale(from_origin(ledger, atom), has_virial), force);
}

static struct dvec3 electric_field(const struct ledger *ledger)
{
    const struct applied_physics *applied = &ledger->physics->applied;
    if (!applied->field_normalised)
        return applied->electric_field;
    struct cell full = cell_completed(ledger->cell, 1);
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

static struct group group_of(const struct ledger *ledger, const struct bias *bias, int which)
{
    struct group group = {.members = ledger->system->bias_members + bias->first_member + which * bias->group_size[0],
                          .size = bias->group_size[which]};
    struct dvec3 moment = {0, 0, 0};
    for (int i = 0; i < group.size; i++) {
        double mass = ledger->topology->atoms[group.members[i].atom].mass;
        moment = dvec3_add_scaled(moment, mass, ledger->sums->positions[group.members[i].atom]);
        group.mass += mass;
    }
    group.centre = group.size ? dvec3_scale(moment, 1 / group.mass) : bias->point;
    return group;
}

/* `shift` leads from the group to the periodic image of it that is pushed. */
static void push_group(const struct ledger *ledger, const struct group *group, struct dvec3 shift, struct dvec3 force)
{
    for (int i = 0; i < group->size; i++) {
        int atom = group->members[i].atom;
        ledger_force(ledger, atom, dvec3_add(from_origin(ledger, atom), shift),
                     dvec3_scale(force, ledger->topology->atoms[atom].mass / group->mass));
    }
}

/* Adds the energy of a bias whose variable has this value, and returns -dE / dvalue. */
static double enter_harmonic(const struct ledger *ledger, const struct bias *bias, double value)
{
    double excess = value - bias->centre - bias->rate * (double)(ledger->step - bias->first_step);
    if (excess * bias->slack > 0)
        return 0;
    ledger->sums->energy[ENERGY_MISC] += bias->k * excess * excess / 2;
    return -bias->k * excess;
}

static void enter_pull(const struct ledger *ledger, const struct bias *bias)
{
    struct group group = group_of(ledger, bias, 0);
    struct dvec3 d = dvec3_sub(group.centre, bias->point);
    double value = dvec3_dot(d, bias->axis);
    struct dvec3 across = dvec3_add_scaled(d, -value, bias->axis);
    ledger->sums->energy[ENERGY_MISC] += bias->transverse_k * dvec3_dot(across, across) / 2;
    struct dvec3 along = dvec3_scale(bias->axis, enter_harmonic(ledger, bias, value));
    push_group(ledger, &group, dvec3_make(0, 0, 0), dvec3_add_scaled(along, -bias->transverse_k, across));
}

static void enter_distance(const struct ledger *ledger, const struct bias *bias)
{
    struct group one = group_of(ledger, bias, 0), other = group_of(ledger, bias, 1);
    struct dvec3 direct = dvec3_sub(one.centre, other.centre), d = cell_nearest_image(ledger->cell, direct);
    struct dvec3 along = bias->axis;
    if (bias->kind == VARIABLE_DISTANCE) {
        along = dvec3_add_scaled(d, -dvec3_dot(d, bias->axis), bias->axis);
        along = dvec3_scale(along, 1 / dvec3_length(along));
    }
    struct dvec3 force = dvec3_scale(along, enter_harmonic(ledger, bias, dvec3_dot(d, along)));
    push_group(ledger, &one, dvec3_sub(d, direct), force);
    push_group(ledger, &other, dvec3_make(0, 0, 0), dvec3_scale(force, -1));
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

/* Also scales each point by the root of its share, which makes a weighted fit a plain one. */
static void centre_points(struct dvec3 *points, const double *share, int count)
{
    struct dvec3 mean = {0, 0, 0};
    for (int i = 0; i < count; i++)
        mean = dvec3_add_scaled(mean, share[i], points[i]);
    for (int i = 0; i < count; i++)
        points[i] = dvec3_scale(dvec3_sub(points[i], mean), sqrt(share[i]));
}

static void enter_rmsd(const struct ledger *ledger, const struct bias *bias)
{
    struct group group = group_of(ledger, bias, 0);
    TS_REQUIRE(group.size > 0);
    struct dvec3 x[group.size], y[group.size], misfit[group.size];
    double share[group.size], total = 0;
    for (int i = 0; i < group.size; i++)
        total += group.members[i].weight;
    for (int i = 0; i < group.size; i++) {
        share[i] = group.members[i].weight / total;
        x[i] = ledger->sums->positions[group.members[i].atom];
        y[i] = group.members[i].reference;
    }
    centre_points(x, share, group.size);
    centre_points(y, share, group.size);
    double q[4], squares = 0;
    best_rotation(x, y, group.size, q);
    struct dvec3 axis = dvec3_make(q[1], q[2], q[3]);
    for (int i = 0; i < group.size; i++) {
        struct dvec3 turn = dvec3_cross(axis, dvec3_add_scaled(dvec3_cross(axis, y[i]), q[0], y[i]));
        misfit[i] = dvec3_sub(x[i], dvec3_add_scaled(y[i], 2, turn));
        squares += dvec3_dot(misfit[i], misfit[i]);
    }
    double rmsd = sqrt(squares), force = enter_harmonic(ledger, bias, rmsd);
    for (int i = 0; i < group.size && rmsd > 0; i++)
        ledger_force(ledger, group.members[i].atom, dvec3_scale(x[i], 1 / sqrt(share[i])),
                     dvec3_scale(misfit[i], force * sqrt(share[i]) / rmsd));
}

static void enter_bias(const struct ledger *ledger, const struct bias *bias)
{
    if (ledger->step < bias->first_step || ledger->step > bias->last_step)
        return;
    if (bias->kind == VARIABLE_PULL)
        enter_pull(ledger, bias);
    else if (bias->kind != VARIABLE_RMSD)
        enter_distance(ledger, bias);
    else
        enter_rmsd(ledger, bias);
}

void ledger_applied(const struct ledger *ledger)
{
    const struct system *system = ledger->system;
    const struct applied_physics *applied = &ledger->physics->applied;
    struct dvec3 field = electric_field(ledger);
    for (int atom = 0; atom < ledger->topology->atom_count; atom++) {
        enter_uniform_force(ledger, atom, dvec3_scale(field, ledger->topology->atoms[atom].charge),
                            !applied->field_normalised);
        for (int wall = 0; wall < TS_COUNT(applied->walls); wall++)
            enter_boundary(ledger, atom, from_origin(ledger, atom),
                           dvec3_sub(ledger->sums->positions[atom], applied->wall_centre), applied->walls[wall]);
    }
    for (int i = 0; i < system->restraint_count; i++)
        enter_restraint(ledger, &system->restraints[i]);
    for (int i = 0; i < system->constant_force_count; i++)
        enter_uniform_force(ledger, system->constant_forces[i].atom,
                            dvec3_scale(system->constant_forces[i].force, applied->constant_force_scaling), true);
    for (int i = 0; i < system->bias_count; i++)
        enter_bias(ledger, &system->biases[i]);
}
