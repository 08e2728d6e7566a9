/* Lennard-Jones with its tail, and the part of Coulomb's law that is summed pair by pair. */
#include "reference/ledger.h"

#include "base/memory.h"
#include "base/units.h"
#include "model/pair_tables.h"

#include <stdlib.h>

double ledger_coulomb_factor(const struct nonbonded_physics *nonbonded)
{
    return COULOMB_CONSTANT * nonbonded->scaling / nonbonded->dielectric;
}

static struct energy_slope scaled(struct energy_slope value, double factor)
{
    return (struct energy_slope){value.energy * factor, value.slope * factor};
}

static double power(double x, int n)
{
    double product = 1;
    for (int i = 0; i < n; i++)
        product *= x;
    return product;
}

static struct energy_slope inverse_power(double r, int n)
{
    double energy = power(1 / r, n);
    return (struct energy_slope){energy, -n * energy / r};
}

/* What the cutoff and the switch leave of r^-n. The force switch is that of Steinbach and Brooks (1994). */
static struct energy_slope switched_power(const struct nonbonded_physics *nonbonded, double r, int n)
{
    double on = nonbonded->switch_distance, off = nonbonded->cutoff;
    struct energy_slope plain = inverse_power(r, n);
    if (r >= off)
        return (struct energy_slope){0, 0};
    if (nonbonded->lj == LJ_FORCE_SWITCH && r <= on)
        return (struct energy_slope){plain.energy - power(1 / (on * off), n / 2), plain.slope};
    if (nonbonded->lj == LJ_FORCE_SWITCH) {
        struct energy_slope root = inverse_power(r, n / 2);
        double gap = root.energy - power(1 / off, n / 2), factor = 1 / (1 - power(on / off, n / 2));
        return (struct energy_slope){factor * gap * gap, 2 * factor * gap * root.slope};
    }
    if (nonbonded->lj == LJ_PLAIN || r <= on)
        return plain;
    double width = off * off - on * on, x = (off * off - r * r) / width;
    double smooth = x * x * (3 - 2 * x), smooth_slope = -12 * x * (1 - x) * r / width;
    return (struct energy_slope){plain.energy * smooth, plain.slope * smooth + plain.energy * smooth_slope};
}

static struct energy_slope lennard_jones(const struct ledger *ledger, struct lj_pair lj, double r)
{
    const struct nonbonded_physics *nonbonded = &ledger->physics->nonbonded;
    if (lj.table && r < nonbonded->cutoff) {
        struct table_point point = pair_tables_at(ledger->topology, lj.table, r);
        return scaled((struct energy_slope){point.energy, -point.force}, nonbonded->scaling);
    }
    if (r >= nonbonded->cutoff || (lj.a == 0 && lj.b == 0))
        return (struct energy_slope){0, 0};
    struct energy_slope repulsion = scaled(switched_power(nonbonded, r, 12), lj.a * nonbonded->scaling);
    struct energy_slope attraction = scaled(switched_power(nonbonded, r, 6), lj.b * nonbonded->scaling);
    return (struct energy_slope){repulsion.energy - attraction.energy, repulsion.slope - attraction.slope};
}

/* The whole interaction of two unit charges. */
static struct energy_slope coulomb(const struct nonbonded_physics *nonbonded, double r)
{
    struct energy_slope plain = inverse_power(r, 1);
    if (nonbonded->coulomb != COULOMB_MESH && r >= nonbonded->cutoff)
        return (struct energy_slope){0, 0};
    if (nonbonded->coulomb != COULOMB_SHIFTED)
        return plain;
    double x = power(r / nonbonded->cutoff, 2);
    return (struct energy_slope){(1 - x) * (1 - x) / r, -(1 - x) * (1 + 3 * x) / (r * r)};
}

/* The part of 1 / r that the reciprocal sum holds. */
static struct energy_slope smooth_part(double beta, double r)
{
    double peak = 2 * beta / sqrt(PI);
    if (r == 0)
        return (struct energy_slope){peak, 0};
    double energy = erf(beta * r) / r;
    return (struct energy_slope){energy, (peak * exp(-beta * beta * r * r) - energy) / r};
}

static double charge_product(const struct ledger *ledger, int i, int j)
{
    const struct atom *atoms = ledger->topology->atoms;
    return ledger_coulomb_factor(&ledger->physics->nonbonded) * atoms[i].charge * atoms[j].charge;
}

struct pair_walk {
    double beta;        /* 0 without an Ewald sum. */
    int next_exclusion; /* Pairs come in the order of the exclusions. */
};

/* An exclusion removes the nearest image only. */
static bool is_excluded(const struct ledger *ledger, struct pair_walk *walk, int i, int j, struct dvec3 d)
{
    for (; walk->next_exclusion < ledger->topology->exclusion_count; walk->next_exclusion++) {
        const int *atoms = ledger->topology->exclusions[walk->next_exclusion].atoms;
        if (atoms[0] == i && atoms[1] == j)
            return dvec3_length(dvec3_sub(d, ledger_separation(ledger, i, j))) < 1e-6;
        if (atoms[0] > i || (atoms[0] == i && atoms[1] > j))
            break;
    }
    return false;
}

static void visit_pair(const struct ledger *ledger, int i, int j, struct dvec3 d, void *context)
{
    struct pair_walk *walk = context;
    if ((ledger->frozen[i] && ledger->frozen[j]) || is_excluded(ledger, walk, i, j, d))
        return;
    const struct topology *topology = ledger->topology;
    const struct nonbonded_physics *nonbonded = &ledger->physics->nonbonded;
    double r = dvec3_length(d), charges = charge_product(ledger, i, j);
    struct lj_pair lj = topology->lj[topology->atoms[i].lj_type * topology->lj_type_count + topology->atoms[j].lj_type];
    ledger_radial(ledger, ENERGY_LJ, i, j, d, lennard_jones(ledger, lj, r));
    if (charges == 0)
        return;
    struct energy_slope whole = coulomb(nonbonded, r), smooth = smooth_part(walk->beta, r);
    ledger_radial(ledger, ENERGY_COULOMB, i, j, d,
                  scaled((struct energy_slope){whole.energy - smooth.energy, whole.slope - smooth.slope}, charges));
}

static void enter_excluded_pairs(const struct ledger *ledger, double beta)
{
    const struct topology *topology = ledger->topology;
    for (int k = 0; k < topology->exclusion_count; k++) {
        int i = topology->exclusions[k].atoms[0], j = topology->exclusions[k].atoms[1];
        const int *previous = topology->exclusions[int_max(k - 1, 0)].atoms;
        TS_REQUIRE(i < j && (k == 0 || previous[0] < i || (previous[0] == i && previous[1] < j)));
        if (ledger->frozen[i] && ledger->frozen[j])
            continue;
        struct dvec3 d = ledger_separation(ledger, i, j);
        ledger_radial(ledger, ENERGY_COULOMB, i, j, d,
                      scaled(smooth_part(beta, dvec3_length(d)), -charge_product(ledger, i, j)));
    }
}

static void enter_special_pair(const struct ledger *ledger, const struct special_pair *pair)
{
    int i = pair->atoms[0], j = pair->atoms[1];
    if (ledger->frozen[i] && ledger->frozen[j])
        return;
    const struct nonbonded_physics *nonbonded = &ledger->physics->nonbonded;
    struct dvec3 d = ledger_separation(ledger, i, j);
    double r = dvec3_length(d);
    ledger_radial(ledger, ENERGY_LJ, i, j, d, lennard_jones(ledger, pair->lj, r));
    ledger_radial(ledger, ENERGY_COULOMB, i, j, d,
                  scaled(coulomb(nonbonded, r), pair->coulomb_scale * charge_product(ledger, i, j)));
}

struct tail {
    double energy, virial;
};

/* The integrals of r^2 u and of -r^3 u' / 3 over all r, where u is what the cutoff and the switch remove from r^-n. */
static struct tail tail_of_power(const struct nonbonded_physics *nonbonded, int n)
{
    double off = nonbonded->cutoff, on = nonbonded->switch_distance, beyond = power(1 / off, n - 3) / (n - 3);
    struct tail tail = {beyond, beyond * n / 3};
    if (nonbonded->lj == LJ_PLAIN)
        return tail;
    tail.energy += (inverse_power(on, n).energy - switched_power(nonbonded, on, n).energy) * power(on, 3) / 3;
    const int slices = 20000;
    for (int slice = 0; slice < slices; slice++) {
        double width = (off - on) / slices, r = on + (slice + 0.5) * width;
        struct energy_slope plain = inverse_power(r, n), kept = switched_power(nonbonded, r, n);
        tail.energy += width * r * r * (plain.energy - kept.energy);
        tail.virial -= width * r * r * r * (plain.slope - kept.slope) / 3;
    }
    return tail;
}

static void enter_tail(const struct ledger *ledger)
{
    const struct topology *topology = ledger->topology;
    const struct nonbonded_physics *nonbonded = &ledger->physics->nonbonded;
    int types = topology->lj_type_count;
    double *counts = TS_NEW(double, types), a = 0, b = 0;
    for (int atom = 0; atom < topology->atom_count; atom++)
        counts[topology->atoms[atom].lj_type]++;
    for (int pair = 0; pair < types * types; pair++) {
        a += counts[pair / types] * counts[pair % types] * topology->lj[pair].a;
        b += counts[pair / types] * counts[pair % types] * topology->lj[pair].b;
    }
    free(counts);
    struct tail repulsion = tail_of_power(nonbonded, 12), attraction = tail_of_power(nonbonded, 6);
    double factor = 2 * PI * nonbonded->scaling / cell_volume(ledger->cell);
    ledger->sums->energy[ENERGY_LJ] += factor * (a * repulsion.energy - b * attraction.energy);
    for (int axis = 0; axis < 3; axis++)
        ledger->sums->virial[axis][axis] += factor * (a * repulsion.virial - b * attraction.virial);
}

void ledger_pairs(const struct ledger *ledger)
{
    const struct nonbonded_physics *nonbonded = &ledger->physics->nonbonded;
    struct classical_split split = {0, 0};
    if (nonbonded->coulomb == COULOMB_MESH)
        split = ledger_split(ledger);
    struct pair_walk walk = {.beta = split.beta};
    ledger_each_pair(ledger, fmax(nonbonded->cutoff, split.range), visit_pair, &walk);
    enter_excluded_pairs(ledger, split.beta);
    for (int k = 0; k < ledger->topology->special_pair_count; k++)
        enter_special_pair(ledger, &ledger->topology->special_pairs[k]);
    if (nonbonded->lj_correction && cell_periodic_axes(ledger->cell) == 3)
        enter_tail(ledger);
}
