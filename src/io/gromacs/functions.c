/* The interaction functions, and how each becomes terms of a topology. GROMACS's harmonic terms have a factor 1/2. */
#include "io/gromacs/top.h"

#include "base/memory.h"
#include "io/structure/terms.h"

#include <stdlib.h>
#include <string.h>

static struct topology *molecule_of(struct top *top)
{
    return &top->open_molecule->topology;
}

static struct bond harmonic(int one, int other, double length, double k)
{
    return (struct bond){
        {one, other}, k / (2 * KJ_PER_KCAL * ANGSTROMS_PER_NM * ANGSTROMS_PER_NM), length * ANGSTROMS_PER_NM, false};
}

static void add_link(struct top *top, const struct term *term)
{
    struct molecule_type *molecule = top->open_molecule;
    TS_APPEND(molecule->links, molecule->link_count, (struct bond){.atoms = {term->atoms[0], term->atoms[1]}});
}

static bool add_bond(struct top *top, const struct term *term, struct error *error)
{
    struct topology *molecule = molecule_of(top);
    TS_APPEND(molecule->bonds, molecule->bond_count, harmonic(term->atoms[0], term->atoms[1], term->p[0], term->p[1]));
    add_link(top, term);
    return true;
}

/* GROMOS: k (r^2 - length^2)^2 / 4 */
static bool add_quartic_bond(struct top *top, const struct term *term, struct error *error)
{
    struct topology *molecule = molecule_of(top);
    double length = term->p[0];
    if (length <= 0)
        return text_fail(top->source.text, error, "the bond's length is %g nm, but must be positive", length);
    struct bond bond = harmonic(term->atoms[0], term->atoms[1], length, 2 * term->p[1] * length * length);
    bond.quartic = true;
    TS_APPEND(molecule->bonds, molecule->bond_count, bond);
    add_link(top, term);
    return true;
}

static bool add_tether(struct top *top, const struct term *term, struct error *error)
{
    struct topology *molecule = molecule_of(top);
    struct tether tether = {.atom = term->atoms[0]};
    for (int axis = 0; axis < 3; axis++)
        tether.k[axis] = harmonic(0, 0, 0, term->p[axis]).k;
    TS_APPEND(molecule->tethers, molecule->tether_count, tether);
    return true;
}

static bool add_spring(struct top *top, const struct term *term, struct error *error)
{
    struct topology *molecule = molecule_of(top);
    struct bond bond = harmonic(term->atoms[0], term->atoms[1], term->p[0], term->p[1]);
    TS_APPEND(molecule->springs, molecule->spring_count,
              (struct spring){{term->atoms[0], term->atoms[1]}, bond.k, bond.length, bond.length});
    return true;
}

static bool constrain(struct top *top, int one, int other, double length, struct error *error)
{
    struct topology *molecule = molecule_of(top);
    if (length <= 0)
        return text_fail(top->source.text, error, "the constrained length is %g nm, but must be positive", length);
    if (molecule->atoms[one].mass == 0 || molecule->atoms[other].mass == 0)
        return text_fail(top->source.text, error, "atoms %d and %d cannot be constrained, because one has no mass",
                         one + 1, other + 1);
    TS_APPEND(molecule->constraints, molecule->constraint_count,
              (struct constraint){{one, other}, length * ANGSTROMS_PER_NM});
    return true;
}

static bool add_constraint(struct top *top, const struct term *term, struct error *error)
{
    if (term->function->number == 1)
        add_link(top, term);
    return constrain(top, term->atoms[0], term->atoms[1], term->p[0], error);
}

static bool add_settle(struct top *top, const struct term *term, struct error *error)
{
    int oxygen = term->atoms[0];
    if (oxygen + 2 >= molecule_of(top)->atom_count)
        return text_fail(top->source.text, error, "atom %d must be an oxygen that two hydrogens follow", oxygen + 1);
    if (term->p[1] >= 2 * term->p[0])
        return text_fail(top->source.text, error, "no water has O-H %g nm and H-H %g nm; give them in this order",
                         term->p[0], term->p[1]);
    return constrain(top, oxygen, oxygen + 1, term->p[0], error) &&
           constrain(top, oxygen, oxygen + 2, term->p[0], error) &&
           constrain(top, oxygen + 1, oxygen + 2, term->p[1], error);
}

static bool add_scaled_pair(struct top *top, const struct term *term, double coulomb_scale, struct lj_pair lj)
{
    struct topology *molecule = molecule_of(top);
    TS_APPEND(molecule->special_pairs, molecule->special_pair_count,
              (struct special_pair){{term->atoms[0], term->atoms[1]}, coulomb_scale, lj});
    return true;
}

static bool add_pair(struct top *top, const struct term *term, struct error *error)
{
    const struct force_field *force_field = &top->force_field;
    return add_scaled_pair(top, term, force_field->coulomb_14_scale, top_convert_lj(force_field, term->p));
}

/* The line gives a factor and two charges of its own. */
static bool add_charged_pair(struct top *top, const struct term *term, struct error *error)
{
    const struct atom *atoms = molecule_of(top)->atoms;
    double wanted = term->p[0] * term->p[1] * term->p[2];
    double own = atoms[term->atoms[0]].charge * atoms[term->atoms[1]].charge;
    if (wanted != 0 && own == 0)
        return text_fail(top->source.text, error, "a pair cannot give charges to an atom that has none in [ atoms ]");
    return add_scaled_pair(top, term, wanted == 0 ? 0 : wanted / own, top_convert_lj(&top->force_field, term->p + 3));
}

static bool add_angle(struct top *top, const struct term *term, struct error *error)
{
    struct topology *molecule = molecule_of(top);
    const int *a = term->atoms;
    TS_APPEND(molecule->angles, molecule->angle_count,
              (struct angle){{a[0], a[1], a[2]},
                             term->function->number == 2,
                             term->p[1] / (2 * KJ_PER_KCAL),
                             term->p[0] * RADIANS_PER_DEGREE});
    if (term->p[3] != 0)
        TS_APPEND(molecule->urey_bradleys, molecule->urey_bradley_count, harmonic(a[0], a[2], term->p[2], term->p[3]));
    return true;
}

static struct torsion torsion_of(const struct term *term, int n, double k, double degrees, double offset)
{
    const int *a = term->atoms;
    return (struct torsion){
        {a[0], a[1], a[2], a[3]}, n, k / KJ_PER_KCAL, degrees * RADIANS_PER_DEGREE, offset / KJ_PER_KCAL};
}

static void add_dihedral(struct top *top, struct torsion torsion)
{
    struct topology *molecule = molecule_of(top);
    if (torsion.k != 0 || torsion.offset != 0)
        TS_APPEND(molecule->dihedrals, molecule->dihedral_count, torsion);
}

static bool add_periodic(struct top *top, const struct term *term, struct error *error)
{
    double phase = term->p[0], k = term->p[1], n = term->p[2];
    if (n != floor(n) || fabs(n) > HIGHEST_PERIODICITY)
        return text_fail(top->source.text, error, "the multiplicity is %g, but must be a whole number up to %d", n,
                         HIGHEST_PERIODICITY);
    if (n == 0)
        add_dihedral(top, torsion_of(term, 1, 0, 0, k * (1 + cos(phase * RADIANS_PER_DEGREE))));
    else
        add_dihedral(top, torsion_of(term, abs((int)n), k, n > 0 ? phase : -phase, 0));
    return true;
}

static bool add_improper(struct top *top, const struct term *term, struct error *error)
{
    struct topology *molecule = molecule_of(top);
    TS_APPEND(molecule->impropers, molecule->improper_count, torsion_of(term, 0, term->p[1] / 2, term->p[0], 0));
    return true;
}

/* The sum of series[n] cos(n phi). The first torsion carries the constant that the form k (1 + cos) leaves over. */
static void add_cosine_series(struct top *top, const struct term *term, const double series[6])
{
    double offset = series[0] - series[1] - series[2] - series[3] - series[4] - series[5];
    for (int n = 1; n <= 5; n++)
        if (series[n] != 0 || n == 5) {
            add_dihedral(top, torsion_of(term, n, series[n], 0, offset));
            offset = 0;
        }
}

/* The sum of c[n] cos^n(phi - 180 degrees). */
static bool add_ryckaert_bellemans(struct top *top, const struct term *term, struct error *error)
{
    const double *c = term->p;
    const double series[] = {c[0] + c[2] / 2 + 3 * c[4] / 8,
                             -c[1] - 3 * c[3] / 4 - 5 * c[5] / 8,
                             (c[2] + c[4]) / 2,
                             -c[3] / 4 - 5 * c[5] / 16,
                             c[4] / 8,
                             -c[5] / 16};
    add_cosine_series(top, term, series);
    return true;
}

static bool add_fourier(struct top *top, const struct term *term, struct error *error)
{
    const double *f = term->p;
    const double series[] = {(f[0] + f[1] + f[2] + f[3]) / 2, f[0] / 2, -f[1] / 2, f[2] / 2, -f[3] / 2, 0};
    add_cosine_series(top, term, series);
    return true;
}

/* A name in [ cmaptypes ] is TYPE, or TYPE-RESIDUE where the residue may be a star. */
static bool cmap_name_matches(const char *name, const char *type, const char *residue)
{
    size_t length = strlen(type);
    if (strncmp(name, type, length) != 0)
        return false;
    const char *rest = name + length;
    return !*rest || (*rest == '-' && (!strcmp(rest + 1, "*") || !strcmp(rest + 1, residue)));
}

static bool add_cmap(struct top *top, const struct term *term, struct error *error)
{
    const struct force_field *force_field = &top->force_field;
    struct topology *molecule = molecule_of(top);
    const int *a = term->atoms;
    const char *types[5];
    for (int k = 0; k < 5; k++)
        types[k] = force_field->types[molecule->atoms[a[k]].lj_type].bonded_name;
    for (int map = 0; map < force_field->cmap_type_count; map++) {
        bool matches = true;
        for (int k = 0; k < 5; k++)
            matches &=
                cmap_name_matches(force_field->cmap_types[map].names[k], types[k], molecule->atoms[a[k]].residue_name);
        if (matches) {
            TS_APPEND(molecule->cmaps, molecule->cmap_count,
                      (struct cmap){{a[0], a[1], a[2], a[3], a[1], a[2], a[3], a[4]}, map});
            return true;
        }
    }
    return text_fail(top->source.text, error, "no line of [ cmaptypes ] is for the types %s %s %s %s %s; add one",
                     types[0], types[1], types[2], types[3], types[4]);
}

static bool add_site(struct top *top, const struct term *term, enum site_kind kind, struct dvec3 p, struct error *error)
{
    struct topology *molecule = molecule_of(top);
    struct virtual_site site = {.site = term->atoms[0], .kind = kind, .p = {p.x, p.y, p.z}};
    if (molecule->atoms[site.site].mass != 0)
        return text_fail(top->source.text, error, "atom %d has mass %g; a virtual site must have mass 0", site.site + 1,
                         molecule->atoms[site.site].mass);
    for (int k = 0; k < 3; k++) {
        site.hosts[k] = term->atoms[int_min(k + 1, top_interaction_atom_count(term->function->interaction) - 1)];
        if (molecule->atoms[site.hosts[k]].mass == 0)
            return text_fail(top->source.text, error, "atom %d has no mass; build virtual sites from atoms with mass",
                             site.hosts[k] + 1);
    }
    TS_APPEND(molecule->sites, molecule->site_count, site);
    return true;
}

static bool add_linear_site(struct top *top, const struct term *term, struct error *error)
{
    return add_site(top, term, SITE_LINEAR, dvec3_make(term->p[0], term->p[1], term->p[2] / ANGSTROMS_PER_NM), error);
}

/* 2fd gives a distance; 3fd gives a weight and a distance. */
static bool add_site_at_distance(struct top *top, const struct term *term, struct error *error)
{
    bool weighted = term->function->parameter_count == 2;
    return add_site(top, term, SITE_ALONG, dvec3_make(term->p[weighted] * ANGSTROMS_PER_NM, weighted * term->p[0], 0),
                    error);
}

static bool add_site_at_angle(struct top *top, const struct term *term, struct error *error)
{
    return add_site(top, term, SITE_RELATIVE,
                    dvec3_make(term->p[1] * ANGSTROMS_PER_NM, term->p[0] * RADIANS_PER_DEGREE, 0), error);
}

static const struct function functions[] = {
    {BONDS, 1, 2, 1, add_bond},
    {BONDS, 2, 2, 2, add_quartic_bond},
    {BONDS, 5, 0, 0, add_bond},
    {BONDS, 6, 2, 6, add_spring},
    {PAIRS, 1, 2, 1, add_pair},
    {PAIRS, 2, 5, 0, add_charged_pair},
    {ANGLES, 1, 2, 1, add_angle},
    {ANGLES, 2, 2, 2, add_angle},
    {ANGLES, 5, 4, 5, add_angle},
    {DIHEDRALS, 1, 3, 9, add_periodic},
    {DIHEDRALS, 2, 2, 2, add_improper},
    {DIHEDRALS, 3, 6, 3, add_ryckaert_bellemans},
    {DIHEDRALS, 4, 3, 4, add_periodic},
    {DIHEDRALS, 5, 4, 5, add_fourier},
    {DIHEDRALS, 9, 3, 9, add_periodic},
    {CONSTRAINTS, 1, 1, 1, add_constraint},
    {CONSTRAINTS, 2, 1, 2, add_constraint},
    {SETTLES, 1, 2, 0, add_settle},
    {CMAPS, 1, 0, 0, add_cmap},
    {SITES_1, 1, 0, 0, add_linear_site},
    {SITES_2, 1, 1, 0, add_linear_site},
    {SITES_2, 2, 1, 0, add_site_at_distance},
    {SITES_3, 1, 2, 0, add_linear_site},
    {SITES_3, 2, 2, 0, add_site_at_distance},
    {SITES_3, 3, 2, 0, add_site_at_angle},
    {SITES_3, 4, 3, 0, add_linear_site},
    {TETHERS, 1, 3, 0, add_tether},
    {PLAIN_PAIRS, 1, 2, 1, NULL},
};

int top_interaction_atom_count(enum interaction interaction)
{
    static const int counts[] = {
        [BONDS] = 2, [PAIRS] = 2,   [ANGLES] = 3,  [DIHEDRALS] = 4, [CONSTRAINTS] = 2, [SETTLES] = 1,
        [CMAPS] = 5, [SITES_1] = 2, [SITES_2] = 3, [SITES_3] = 4,   [TETHERS] = 1,     [PLAIN_PAIRS] = 2};
    return counts[interaction];
}

const struct function *top_find_function(enum interaction interaction, int number)
{
    for (int i = 0; i < TS_COUNT(functions); i++)
        if (functions[i].interaction == interaction && functions[i].number == number)
            return &functions[i];
    return NULL;
}

const struct function *top_read_function(const struct top *top, int index, struct error *error)
{
    const struct source *source = &top->source;
    int number = 1;
    if (index != source->word_count &&
        !text_int(source->text, source_word(source, index), "the function type", &number, error))
        return NULL;
    const struct function *function = top_find_function(top->interaction, number);
    if (function)
        return function;
    text_fail(source->text, error, "function type %d is not supported in this directive, which takes:", number);
    for (int i = 0; i < TS_COUNT(functions); i++)
        if (functions[i].interaction == top->interaction)
            error_append(error, " %d", functions[i].number);
    return NULL;
}

bool top_read_parameters(const struct top *top, const struct function *function, int index, double *p,
                         struct error *error)
{
    const struct source *source = &top->source;
    int given = int_max(source->word_count - index, 0), wanted = function->parameter_count;
    for (int i = 0; i < given; i++) {
        double unused;
        if (!text_real(source->text, source->words[index + i], "a parameter", i < wanted ? &p[i] : &unused, error))
            return error_append(error, ", or a macro that was defined before");
    }
    return (given >= wanted && given <= 2 * wanted) ||
           text_fail(source->text, error, "function type %d takes %d parameters, but the line gives %d",
                     function->number, wanted, given);
}
