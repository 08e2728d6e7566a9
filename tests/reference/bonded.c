/* Each bonded term is written as an energy only. */
#include "reference/ledger.h"

#include "base/units.h"

static double square(double x)
{
    return x * x;
}

static double bond_energy(const struct dvec3 *r, const void *parameters)
{
    const struct bond *bond = parameters;
    double length = dvec3_length(dvec3_sub(r[1], r[0]));
    return bond->k *
           square(bond->quartic ? (square(length) - square(bond->length)) / (2 * bond->length) : length - bond->length);
}

static double spring_energy(const struct dvec3 *r, const void *parameters)
{
    const struct spring *spring = parameters;
    double length = dvec3_length(dvec3_sub(r[1], r[0]));
    return spring->k * square(length - fmin(fmax(length, spring->lower), spring->upper));
}

static double angle_energy(const struct dvec3 *r, const void *parameters)
{
    const struct angle *angle = parameters;
    struct dvec3 u = dvec3_sub(r[0], r[1]), v = dvec3_sub(r[2], r[1]);
    double theta = atan2(dvec3_length(dvec3_cross(u, v)), dvec3_dot(u, v));
    return angle->k * square(angle->cosine ? cos(theta) - cos(angle->angle) : theta - angle->angle);
}

static double torsion_angle(const struct dvec3 *r)
{
    struct dvec3 b1 = dvec3_sub(r[1], r[0]), b2 = dvec3_sub(r[2], r[1]), b3 = dvec3_sub(r[3], r[2]);
    struct dvec3 n2 = dvec3_cross(b2, b3);
    return atan2(dvec3_length(b2) * dvec3_dot(b1, n2), dvec3_dot(dvec3_cross(b1, b2), n2));
}

static double torsion_energy(const struct dvec3 *r, const void *parameters)
{
    const struct torsion *torsion = parameters;
    double phi = torsion_angle(r);
    if (torsion->n == 0)
        return torsion->offset + torsion->k * square(remainder(phi - torsion->phase, 2 * PI));
    return torsion->offset + torsion->k * (1 + cos(torsion->n * phi - torsion->phase));
}

/* A map is the tensor product of periodic cubic splines, which is what bicubic patches with spline derivatives at
   their corners add up to. */
struct spline_map {
    int size;
    const double *values;
    const double *curvature; /* Of the spline through 1, 0, 0, ..., at each knot. */
};

/* Solves M[k - 1] + 4 M[k] + M[k + 1] = 6 (y[k - 1] - 2 y[k] + y[k + 1]) by Fourier series. */
static void unit_spline_curvature(int size, double *curvature)
{
    for (int knot = 0; knot < size; knot++) {
        curvature[knot] = 0;
        for (int mode = 0; mode < size; mode++) {
            double theta = 2 * PI * mode / size;
            curvature[knot] += 6 * (cos(theta) - 1) / (cos(theta) + 2) * cos(theta * knot) / size;
        }
    }
}

static void knot_weights(const struct spline_map *map, double angle, double *weights)
{
    double x = (angle + PI) / (2 * PI) * map->size, t = x - floor(x), s = 1 - t;
    for (int knot = 0; knot < map->size; knot++) {
        int left = int_wrap((int)floor(x) - knot, map->size), right = (left + 1) % map->size;
        weights[knot] = s * (left == 0) + t * (right == 0) +
                        ((s * s * s - s) * map->curvature[left] + (t * t * t - t) * map->curvature[right]) / 6;
    }
}

static double cmap_energy(const struct dvec3 *r, const void *parameters)
{
    const struct spline_map *map = parameters;
    double phi_weights[map->size], psi_weights[map->size], energy = 0;
    knot_weights(map, torsion_angle(r), phi_weights);
    knot_weights(map, torsion_angle(r + 4), psi_weights);
    for (int i = 0; i < map->size; i++)
        for (int j = 0; j < map->size; j++)
            energy += phi_weights[i] * psi_weights[j] * map->values[i * map->size + j];
    return energy;
}

static void enter_term(const struct ledger *ledger, enum energy_term term, const int *atoms, int count,
                       point_function *energy, const void *parameters)
{
    struct dvec3 r[8] = {{0, 0, 0}};
    bool frozen = ledger->frozen[atoms[0]];
    for (int k = 1; k < count; k++) {
        r[k] = dvec3_add(r[k - 1], ledger_separation(ledger, atoms[k - 1], atoms[k]));
        frozen &= ledger->frozen[atoms[k]];
    }
    if (frozen)
        return;
    ledger->sums->energy[term] += energy(r, parameters);
    for (int k = 0; k < count; k++)
        ledger_force(ledger, atoms[k], r[k], numerical_force(energy, parameters, r, k));
}

static void enter_cmap(const struct ledger *ledger, const struct cmap *cmap)
{
    const struct cmap_grid *grid = &ledger->topology->cmap_grids[cmap->map];
    double curvature[grid->size];
    unit_spline_curvature(grid->size, curvature);
    struct spline_map map = {grid->size, ledger->topology->cmap_values + grid->first, curvature};
    enter_term(ledger, ENERGY_CMAP, cmap->atoms, 8, cmap_energy, &map);
}

void ledger_bonded(const struct ledger *ledger)
{
    const struct topology *t = ledger->topology;
    for (int i = 0; i < t->bond_count; i++)
        enter_term(ledger, ENERGY_BOND, t->bonds[i].atoms, 2, bond_energy, &t->bonds[i]);
    for (int i = 0; i < t->spring_count; i++)
        enter_term(ledger, ENERGY_BOND, t->springs[i].atoms, 2, spring_energy, &t->springs[i]);
    for (int i = 0; i < t->urey_bradley_count; i++)
        enter_term(ledger, ENERGY_ANGLE, t->urey_bradleys[i].atoms, 2, bond_energy, &t->urey_bradleys[i]);
    for (int i = 0; i < t->angle_count; i++)
        enter_term(ledger, ENERGY_ANGLE, t->angles[i].atoms, 3, angle_energy, &t->angles[i]);
    for (int i = 0; i < t->dihedral_count; i++)
        enter_term(ledger, ENERGY_DIHEDRAL, t->dihedrals[i].atoms, 4, torsion_energy, &t->dihedrals[i]);
    for (int i = 0; i < t->improper_count; i++)
        enter_term(ledger, ENERGY_IMPROPER, t->impropers[i].atoms, 4, torsion_energy, &t->impropers[i]);
    for (int i = 0; i < t->cmap_count; i++)
        enter_cmap(ledger, &t->cmaps[i]);
}
