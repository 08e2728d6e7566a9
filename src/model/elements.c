#include "model/elements.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    char symbol[3];
    double mass;
} elements[LAST_ELEMENT + 1] = {
    {"", 0},        {"H", 1.008},   {"He", 4.0026}, {"Li", 6.94},   {"Be", 9.0122}, {"B", 10.81},   {"C", 12.011},
    {"N", 14.007},  {"O", 15.999},  {"F", 18.998},  {"Ne", 20.180}, {"Na", 22.990}, {"Mg", 24.305}, {"Al", 26.982},
    {"Si", 28.085}, {"P", 30.974},  {"S", 32.06},   {"Cl", 35.45},  {"Ar", 39.948}, {"K", 39.098},  {"Ca", 40.078},
    {"Sc", 44.956}, {"Ti", 47.867}, {"V", 50.942},  {"Cr", 51.996}, {"Mn", 54.938}, {"Fe", 55.845}, {"Co", 58.933},
    {"Ni", 58.693}, {"Cu", 63.546}, {"Zn", 65.38},  {"Ga", 69.723}, {"Ge", 72.630}, {"As", 74.922}, {"Se", 78.971},
    {"Br", 79.904}, {"Kr", 83.798}, {"Rb", 85.468}, {"Sr", 87.62},  {"Y", 88.906},  {"Zr", 91.224}, {"Nb", 92.906},
    {"Mo", 95.95},  {"Tc", 98},     {"Ru", 101.07}, {"Rh", 102.91}, {"Pd", 106.42}, {"Ag", 107.87}, {"Cd", 112.41},
    {"In", 114.82}, {"Sn", 118.71}, {"Sb", 121.76}, {"Te", 127.60}, {"I", 126.90},  {"Xe", 131.29}, {"Cs", 132.91},
    {"Ba", 137.33}, {"La", 138.91}, {"Ce", 140.12}, {"Pr", 140.91}, {"Nd", 144.24}, {"Pm", 145},    {"Sm", 150.36},
    {"Eu", 151.96}, {"Gd", 157.25}, {"Tb", 158.93}, {"Dy", 162.50}, {"Ho", 164.93}, {"Er", 167.26}, {"Tm", 168.93},
    {"Yb", 173.05}, {"Lu", 174.97}, {"Hf", 178.49}, {"Ta", 180.95}, {"W", 183.84},  {"Re", 186.21}, {"Os", 190.23},
    {"Ir", 192.22}, {"Pt", 195.08}, {"Au", 196.97}, {"Hg", 200.59}, {"Tl", 204.38}, {"Pb", 207.2},  {"Bi", 208.98},
    {"Po", 209},    {"At", 210},    {"Rn", 222},    {"Fr", 223},    {"Ra", 226},    {"Ac", 227},    {"Th", 232.04},
    {"Pa", 231.04}, {"U", 238.03},  {"Np", 237},    {"Pu", 244},    {"Am", 243},    {"Cm", 247},    {"Bk", 247},
    {"Cf", 251},    {"Es", 252},    {"Fm", 257},    {"Md", 258},    {"No", 259},    {"Lr", 266},    {"Rf", 267},
    {"Db", 268},    {"Sg", 269},    {"Bh", 270},    {"Hs", 269},    {"Mt", 278},    {"Ds", 281},    {"Rg", 282},
    {"Cn", 285},    {"Nh", 286},    {"Fl", 289},    {"Mc", 290},    {"Lv", 293},    {"Ts", 294},    {"Og", 294},
};

const char *element_symbol(int element)
{
    return elements[element > 0 && element <= LAST_ELEMENT ? element : 0].symbol;
}

double element_mass(int element)
{
    return elements[element > 0 && element <= LAST_ELEMENT ? element : 0].mass;
}

int element_from_symbol(const char *symbol)
{
    for (int element = 1; element <= LAST_ELEMENT; element++)
        if (!strcasecmp(symbol, elements[element].symbol))
            return element;
    return 0;
}

/* Old PDB files put a hydrogen's number first, as in 1HB. */
static const char *skip_digits(const char *name)
{
    return name + strspn(name, "0123456789");
}

static int element_from_start(const char *name, int letters)
{
    char symbol[3] = {name[0], name[0] && letters == 2 ? name[1] : '\0', '\0'};
    return (int)strlen(symbol) == letters ? element_from_symbol(symbol) : 0;
}

int element_from_name(const char *atom_name, const char *residue_name)
{
    static const char *const charmm_ions[][2] = {{"SOD", "Na"}, {"POT", "K"},  {"CLA", "Cl"}, {"CAL", "Ca"},
                                                 {"CES", "Cs"}, {"LIT", "Li"}, {"RUB", "Rb"}, {"BAR", "Ba"}};
    static const char *const unambiguous[] = {"CL", "BR", "FE", "ZN", "MG", "MN"};
    const char *name = skip_digits(atom_name);
    for (int i = 0; i < TS_COUNT(charmm_ions); i++)
        if (!strcasecmp(name, charmm_ions[i][0]) && !strcasecmp(name, residue_name))
            return element_from_symbol(charmm_ions[i][1]);
    size_t letters = strcspn(name, "0123456789+-");
    bool two_letters =
        letters == 2 && strcspn(residue_name, "0123456789+-") == 2 && !strncasecmp(name, residue_name, 2);
    for (int i = 0; i < TS_COUNT(unambiguous); i++)
        two_letters |= letters == 2 && !strncasecmp(name, unambiguous[i], 2);
    two_letters |= letters == 2 && isupper((unsigned char)name[0]) && islower((unsigned char)name[1]);
    int element = two_letters ? element_from_start(name, 2) : 0;
    return element ? element : element_from_start(name, 1);
}

static int link_count(const struct topology *topology)
{
    return topology->bond_count + topology->constraint_count;
}

static const int *link_atoms(const struct topology *topology, int link)
{
    return link < topology->bond_count ? topology->bonds[link].atoms
                                       : topology->constraints[link - topology->bond_count].atoms;
}

/* For each hydrogen, the heavier atom that it is tied to; -1 for every other atom. */
static int *hydrogen_partners(const struct topology *topology)
{
    int *partner = TS_NEW(int, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        partner[atom] = -1;
    for (int end = 0; end < 2 * link_count(topology); end++) {
        const int *ends = link_atoms(topology, end / 2);
        const struct atom *other = &topology->atoms[ends[1 - end % 2]];
        if (topology->atoms[ends[end % 2]].element == HYDROGEN && other->element != HYDROGEN && other->mass > 0)
            partner[ends[end % 2]] = ends[1 - end % 2];
    }
    return partner;
}

/* Repartitioning can leave a methyl carbon lighter than its hydrogens, so mass alone cannot tell them apart. */
static bool is_hydrogen(const struct atom *atom, int links)
{
    const double lightest = 0.9, heaviest_plain = 1.2, heaviest_unnamed = 3.5, heaviest = 6;
    int letter = toupper((unsigned char)*skip_digits(atom->name));
    bool named = links > 0 && (letter == 'H' || letter == 'D');
    return atom->mass > lightest && atom->mass < (named ? heaviest : links == 1 ? heaviest_unnamed : heaviest_plain);
}

/* `mass` is the atom's mass before any repartitioning. */
static int heavy_element(const struct atom *atom, double mass)
{
    /* Force fields round masses, the metals' most coarsely. */
    const double tolerance = 0.1, metal_tolerance = 1;
    const char *name = skip_digits(atom->name);
    int one_letter = element_from_start(name, 1);
    /* A united atom carries its hydrogens' mass, and a deuterium's excess was not taken from its partner. */
    for (int hydrogens = 0; one_letter > HYDROGEN && hydrogens <= 4; hydrogens++) {
        double expected = element_mass(one_letter) + hydrogens * element_mass(HYDROGEN);
        if (fabs(mass - expected) < tolerance || fabs(atom->mass - expected) < tolerance)
            return one_letter;
    }
    int two_letters = element_from_start(name, 2), nearest = HYDROGEN + 1;
    if (two_letters && fabs(mass - element_mass(two_letters)) < metal_tolerance)
        return two_letters;
    for (int element = nearest; element <= LAST_ELEMENT; element++)
        if (fabs(mass - element_mass(element)) < fabs(mass - element_mass(nearest)))
            nearest = element;
    return fabs(mass - element_mass(nearest)) < tolerance ? nearest : 0;
}

void elements_assign(struct topology *topology)
{
    struct atom *atoms = topology->atoms;
    int *links = TS_NEW(int, topology->atom_count);
    for (int end = 0; end < 2 * link_count(topology); end++)
        links[link_atoms(topology, end / 2)[end % 2]]++;
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (atoms[atom].element == 0 && is_hydrogen(&atoms[atom], links[atom]))
            atoms[atom].element = HYDROGEN;
    int *partner = hydrogen_partners(topology);
    double *moved = TS_NEW(double, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (partner[atom] >= 0)
            moved[partner[atom]] += atoms[atom].mass - element_mass(HYDROGEN);
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (atoms[atom].element == 0 && atoms[atom].mass > 0)
            atoms[atom].element = heavy_element(&atoms[atom], atoms[atom].mass + moved[atom]);
    free(links);
    free(partner);
    free(moved);
}
