#include "bonded/biases.h"

#include "bonded/outside_force.h"

/* Units in 1 Å and in 1 Å^2. They hold centres within 2,000,000 Å of the origin, and RMSD groups within 32,000 Å. */
#define CENTRE_UNITS 4398046511104.0
#define SQUARE_UNITS 8589934592.0

/* Below this RMSD or distance, in Å, its gradient has no direction that the sums can resolve, and the force fades out.
 */
#define SMALLEST_LENGTH 1e-4

TS_INLINE struct dvec3 from_origin(const struct atoms *atoms, int atom)
{
    const struct cell *cell = &atoms->box->cell;
    return dvec3_sub(box_unwrapped(cell, atoms->positions[atom], atoms->coarse[atom]), cell->origin);
}

TS_INLINE void add_vector(int64_t *sums, struct dvec3 v, double units)
{
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        atomic_add_int64(sums + axis, llrint(dvec3_at(v, axis) * units));
}

TS_INLINE struct dvec3 summed_vector(const int64_t *sums, double units)
{
    return dvec3_make((double)sums[0] / units, (double)sums[1] / units, (double)sums[2] / units);
}

TS_INLINE void sum_biases_item(const struct sum_biases_args *a, int item)
{
    const struct biases *biases = &a->biases;
    const struct biased_atom member = biases->members[item];
    int atom = atoms_find(&biases->atoms, member.atom, biases->atoms.home_count);
    if (atom < 0)
        return;
    int64_t *sums = biases->sums + (size_t)BIAS_SUMS * member.bias;
    struct dvec3 x = from_origin(&biases->atoms, atom);
    add_vector(&sums[BIAS_CENTRES + 3 * member.group], x, member.weight * CENTRE_UNITS);
    if (biases->list[member.bias].kind != VARIABLE_RMSD)
        return;
    atomic_add_int64(&sums[BIAS_SQUARES], llrint(dvec3_dot(x, x) * member.weight * SQUARE_UNITS));
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        add_vector(&sums[BIAS_PRODUCTS + 3 * axis], member.reference, dvec3_at(x, axis) * member.weight * SQUARE_UNITS);
}

TS_KERNEL(sum_biases)

/* The device's cell has three edges, of which only the periodic ones give images. */
TS_INLINE struct dvec3 shortest_image(const struct biases *biases, struct dvec3 direct)
{
    const struct cell *cell = &biases->atoms.box->cell;
    struct dvec3 edge[3], wrapped = direct;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        edge[axis] = dvec3_scale(cell->edge[axis], biases->periodic[axis]);
        wrapped = dvec3_add_scaled(wrapped, -rint(dvec3_dot(cell_reciprocal(cell, axis), direct)), edge[axis]);
    }
    struct dvec3 shortest = wrapped;
    for (int image = 0; biases->atoms.box->skewed && image < 27; image++) {
        const int turns[3] = {image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1};
        struct dvec3 moved = wrapped;
        TS_UNROLL
        for (int axis = 0; axis < 3; axis++)
            moved = dvec3_add_scaled(moved, turns[axis], edge[axis]);
        if (dvec3_dot(moved, moved) < dvec3_dot(shortest, shortest))
            shortest = moved;
    }
    return shortest;
}

/* Completes a solution that has its value, and returns the energy. */
TS_INLINE double solve_harmonic(const struct bias *bias, int64_t step, bool active, struct bias_solution *solution)
{
    solution->centre = bias->centre + bias->rate * (double)(step - bias->first_step);
    double excess = solution->value - solution->centre;
    if (!active || excess * bias->slack > 0)
        return 0;
    solution->force = -bias->k * excess;
    return bias->k * excess * excess / 2;
}

/* Both return the energy. */
TS_INLINE double solve_distance(const struct biases *biases, int index, int64_t step, bool active,
                                struct bias_solution *solution)
{
    const struct bias *bias = &biases->list[index];
    const int64_t *second = biases->sums + (size_t)BIAS_SUMS * index + BIAS_CENTRES + 3;
    struct dvec3 other = bias->group_size[1] > 0
                             ? dvec3_add(biases->atoms.box->cell.origin, summed_vector(second, CENTRE_UNITS))
                             : bias->point;
    struct dvec3 direct = dvec3_sub(solution->position, other);
    struct dvec3 d = bias->kind == VARIABLE_PULL ? direct : shortest_image(biases, direct);
    struct dvec3 across = dvec3_add_scaled(d, -dvec3_dot(d, bias->axis), bias->axis);
    struct dvec3 gradient = bias->kind == VARIABLE_DISTANCE
                                ? dvec3_scale(across, 1 / fmax(dvec3_length(across), SMALLEST_LENGTH))
                                : bias->axis;
    solution->value = bias->kind == VARIABLE_DISTANCE ? dvec3_length(across) : dvec3_dot(d, bias->axis);
    solution->pivot[0] = dvec3_sub(direct, d);
    double energy = solve_harmonic(bias, step, active, solution);
    double transverse_k = active && bias->kind == VARIABLE_PULL ? bias->transverse_k : 0;
    solution->total_force = dvec3_add_scaled(dvec3_scale(gradient, solution->force), -transverse_k, across);
    return energy + transverse_k * dvec3_dot(across, across) / 2;
}

/* The references are centred, so the products do not depend on where the atoms' centre lies. */
TS_INLINE double solve_rmsd(const struct biases *biases, int index, int64_t step, bool active,
                            struct bias_solution *solution)
{
    const int64_t *sums = biases->sums + (size_t)BIAS_SUMS * index;
    struct dvec3 centre = summed_vector(sums + BIAS_CENTRES, CENTRE_UNITS);
    struct qcp_matrix products;
    for (int axis = 0; axis < 3; axis++)
        products.row[axis] = summed_vector(&sums[BIAS_PRODUCTS + 3 * axis], SQUARE_UNITS);
    double squares =
        (double)sums[BIAS_SQUARES] / SQUARE_UNITS - dvec3_dot(centre, centre) + biases->reference_squares[index];
    struct qcp_fit fit = qcp_superpose(&products, INFINITY);
    solution->rotation = fit.rotation;
    solution->value = qcp_rmsd(fit.overlap, squares, 1);
    solution->pivot[0] = centre;
    double energy = solve_harmonic(&biases->list[index], step, active, solution);
    solution->stiffness = solution->force / fmax(solution->value, SMALLEST_LENGTH);
    return energy;
}

TS_INLINE void solve_biases_item(const struct solve_biases_args *a, int index)
{
    const struct biases *biases = &a->biases;
    const struct bias *bias = &biases->list[index];
    int64_t *sums = biases->sums + (size_t)BIAS_SUMS * index, step = biases->atoms.status->step[biases->step_parity];
    bool active = step >= bias->first_step && step <= bias->last_step;
    struct bias_solution solution;
    memset(&solution, 0, sizeof solution);
    solution.position = dvec3_add(biases->atoms.box->cell.origin, summed_vector(sums + BIAS_CENTRES, CENTRE_UNITS));
    double energy = bias->kind == VARIABLE_RMSD ? solve_rmsd(biases, index, step, active, &solution)
                                                : solve_distance(biases, index, step, active, &solution);
    biases->solutions[index] = solution;
    for (int k = 0; k < BIAS_SUMS; k++)
        sums[k] = 0;
    if (biases->counts_energy && biases->wanted == WANT_ENERGY)
        tally_add(biases->atoms.tallies, ENERGY_MISC, (float)energy, 1);
}

TS_KERNEL(solve_biases)

TS_INLINE void apply_biases_item(const struct apply_biases_args *a, int item)
{
    const struct biases *biases = &a->biases;
    const struct biased_atom member = biases->members[item];
    int atom = atoms_find(&biases->atoms, member.atom, biases->atoms.home_count);
    if (atom < 0)
        return;
    const struct bias_solution *solution = &biases->solutions[member.bias];
    struct dvec3 arm = dvec3_sub(from_origin(&biases->atoms, atom), solution->pivot[member.group]);
    struct dvec3 push = dvec3_scale(solution->total_force, member.group == 0 ? 1 : -1);
    if (biases->list[member.bias].kind == VARIABLE_RMSD)
        push = dvec3_scale(dvec3_sub(arm, qcp_rotate_back(&solution->rotation, member.reference)), solution->stiffness);
    outside_force_add(&biases->atoms, atom, dvec3_scale(push, member.weight), arm, ENERGY_MISC, biases->wanted);
}

TS_KERNEL(apply_biases)
