/* Generalized Born (OBC II; Tanner et al. 2011). Derivatives are taken by complex step: f'(x) = Im f(x + ih) / h. */
#include "reference/ledger.h"

#include "base/memory.h"
#include "base/units.h"

#include <complex.h>
#include <stdlib.h>

static const double TINY = 1e-30;

struct born_atom {
    double radius, offset_radius, screen_radius;
    double integral;         /* The sum of H over the other atoms. */
    double born_radius;      /* alpha */
    double born_by_integral; /* d alpha / d integral */
    double energy_by_born;   /* dE / d alpha */
};

static struct born_atom born_atom_of(int element, double offset)
{
    static const struct {
        int element;
        double radius, screening;
    } table[] = {{1, 1.20, 0.85},  {6, 1.70, 0.72},  {7, 1.55, 0.79},  {8, 1.50, 0.85},  {9, 1.50, 0.88},
                 {11, 2.27, 0.86}, {12, 1.73, 0.86}, {15, 1.85, 0.86}, {16, 1.80, 0.96}, {17, 1.70, 0.80},
                 {19, 2.75, 0.80}, {30, 1.39, 0.80}, {0, 1.50, 0.80}};
    int row = 0;
    while (row < TS_COUNT(table) - 1 && table[row].element != element)
        row++;
    double radius = table[row].radius;
    return (struct born_atom){
        .radius = radius, .offset_radius = radius - offset, .screen_radius = table[row].screening * (radius - offset)};
}

static double descreening_limit(const struct ledger *ledger)
{
    return ledger->physics->nonbonded.implicit.alpha_cutoff - 1.728;
}

/* H: how much a sphere of radius s at distance r descreens one of radius a. */
static double complex descreening(double complex r, double a, double s, double limit)
{
    double distance = creal(r);
    double complex x = s * s / (r * r);
    if (distance > 4 * s && distance < limit - s)
        return s / (r * r) * x * (1.0 / 3 + x * (2.0 / 5 + x * (3.0 / 7 + x * (4.0 / 9 + x * 5 / 11))));
    if (distance > 4 * s && distance < limit + s)
        return (1 + 2 * r / (r - s) + (r * r - 4 * limit * r - s * s) / (limit * limit) + 2 * clog((r - s) / limit)) /
               (8 * r);
    if (distance > 4 * s)
        return 0;
    if (distance > a + s)
        return (s / (r * r - s * s) + clog((r - s) / (r + s)) / (2 * r)) / 2;
    if (distance > fabs(a - s))
        return ((2 - (r * r + a * a - s * s) / (2 * r * a)) / a - 1 / (r + s) + clog(a / (r + s)) / r) / 4;
    return a < s ? (s / (r * r - s * s) + 2 / a + clog((s - r) / (s + r)) / (2 * r)) / 2 : 0;
}

static double complex descreening_of(const struct ledger *ledger, const struct born_atom *atom,
                                     const struct born_atom *by, struct dvec3 d)
{
    return descreening(dvec3_length(d) + I * TINY, atom->offset_radius, by->screen_radius, descreening_limit(ledger));
}

static void add_to_integrals(const struct ledger *ledger, int i, int j, struct dvec3 d, void *context)
{
    struct born_atom *atoms = context;
    atoms[i].integral += creal(descreening_of(ledger, &atoms[i], &atoms[j], d));
    atoms[j].integral += creal(descreening_of(ledger, &atoms[j], &atoms[i], d));
}

static void set_born_radius(const struct implicit_solvent *solvent, struct born_atom *atom)
{
    double complex psi = atom->offset_radius * (atom->integral + I * TINY);
    double complex inverse =
        1 / atom->offset_radius -
        ctanh(psi * (solvent->delta - psi * (solvent->beta - psi * solvent->gamma))) / atom->radius;
    double complex radius = creal(inverse) > 1 / solvent->alpha_max ? 1 / inverse : solvent->alpha_max;
    atom->born_radius = creal(radius);
    atom->born_by_integral = cimag(radius) / TINY;
}

/* For unit charges, whose Born radii multiply to `radii`. */
static double complex polarisation(const struct nonbonded_physics *nonbonded, double complex r, double complex radii)
{
    const struct implicit_solvent *solvent = &nonbonded->implicit;
    double kappa = 50.29216 * sqrt(solvent->ion_concentration / (solvent->dielectric * solvent->temperature));
    double complex f = csqrt(r * r + radii * cexp(-r * r / (4 * radii)));
    double complex taper = nonbonded->coulomb == COULOMB_SHIFTED ? 1 - r * r / pow(nonbonded->cutoff, 2) : 1;
    return -COULOMB_CONSTANT * nonbonded->scaling *
           (1 / nonbonded->dielectric - cexp(-kappa * f) / solvent->dielectric) / f * taper * taper;
}

static void enter_polarisation(const struct ledger *ledger, int i, int j, struct dvec3 d, double weight,
                               struct born_atom *atoms)
{
    const struct nonbonded_physics *nonbonded = &ledger->physics->nonbonded;
    double charges = weight * ledger->topology->atoms[i].charge * ledger->topology->atoms[j].charge;
    double r = dvec3_length(d), radii = atoms[i].born_radius * atoms[j].born_radius;
    double complex along_r = charges * polarisation(nonbonded, r + I * TINY, radii);
    ledger_radial(ledger, ENERGY_COULOMB, i, j, d, (struct energy_slope){creal(along_r), cimag(along_r) / TINY});
    double by_radii = charges * cimag(polarisation(nonbonded, r, radii + I * TINY)) / TINY;
    atoms[i].energy_by_born += by_radii * atoms[j].born_radius;
    atoms[j].energy_by_born += by_radii * atoms[i].born_radius;
}

static void add_pair_energy(const struct ledger *ledger, int i, int j, struct dvec3 d, void *context)
{
    enter_polarisation(ledger, i, j, d, 1, context);
}

static void add_chain_rule_force(const struct ledger *ledger, int i, int j, struct dvec3 d, void *context)
{
    const struct born_atom *one = (struct born_atom *)context + i, *other = (struct born_atom *)context + j;
    double slope = one->energy_by_born * one->born_by_integral * cimag(descreening_of(ledger, one, other, d)) +
                   other->energy_by_born * other->born_by_integral * cimag(descreening_of(ledger, other, one, d));
    ledger_radial(ledger, ENERGY_COULOMB, i, j, d, (struct energy_slope){0, slope / TINY});
}

void ledger_born(const struct ledger *ledger)
{
    const struct implicit_solvent *solvent = &ledger->physics->nonbonded.implicit;
    int count = ledger->topology->atom_count;
    struct born_atom *atoms = TS_NEW(struct born_atom, count);
    double range = 0;
    for (int i = 0; i < count; i++) {
        atoms[i] = born_atom_of(ledger->topology->atoms[i].element, solvent->radius_offset);
        range = fmax(range, fmax(descreening_limit(ledger) + atoms[i].screen_radius, 4 * atoms[i].screen_radius));
    }
    ledger_each_pair(ledger, range, add_to_integrals, atoms);
    for (int i = 0; i < count; i++) {
        set_born_radius(solvent, &atoms[i]);
        enter_polarisation(ledger, i, i, dvec3_make(0, 0, 0), 0.5, atoms);
    }
    ledger_each_pair(ledger, ledger->physics->nonbonded.cutoff, add_pair_energy, atoms);
    ledger_each_pair(ledger, range, add_chain_rule_force, atoms);
    free(atoms);
}
