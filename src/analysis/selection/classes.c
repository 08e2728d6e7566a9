/* Words that stand for a class of atoms. A residue is an amino acid or a nucleotide if it has that backbone's atoms,
   whatever its name, so that modified residues count too. */
#include "analysis/selection/context.h"

#include "base/spelling.h"
#include "model/elements.h"

#include <string.h>

#define PEPTIDE_ATOMS "N CA C " PEPTIDE_OXYGENS
#define NUCLEIC_ATOMS "P O1P O2P OP1 OP2 O5' C5' C4' C3' O3' O5* C5* C4* C3* O3*"
#define PEPTIDE_HYDROGENS "H HN HA HA2 H1 H2 H3 HT1 HT2 HT3 HN1 HN2 1H 2H 3H 2HA HXT"
#define WATERS "HOH H2O OH2 WAT SOL TIP TIP2 TIP3 TIP4 TIP5 TP3 TP3M T3P T4P T4E SPC SPCE OPC OPC3 SWM4 DOD"
#define IONS \
    "LI LIT Li+ NA SOD Na+ K POT K+ RB RUB Rb+ CS CES Cs+ MG Mg2+ CA CAL Ca2+ BA BAR SR MN FE FE2 CO NI CU CU1 ZN " \
    "ZN2 Zn2+ CD CD2 HG F F- CL CLA Cl- BR Br- I IOD I- NA+ CL-"
#define LIPIDS \
    "DLPC DMPC DPPC DSPC DOPC POPC DLPE DMPE DPPE DOPE POPE DMPG DPPG DOPG POPG DOPS POPS DOPA POPA POPI PSM CHL1"
#define ACIDS "ASP GLU"
#define BASES "ARG LYS HIS HSP HIP"
#define HYDROPHOBES "ALA VAL LEU ILE PRO PHE MET TRP"
#define CYCLES "HIS PHE PRO TRP TYR"
#define BURIED "ALA LEU VAL ILE PHE CYS MET TRP"
#define SMALL "ALA GLY SER"
#define MEDIUM "VAL THR ASP ASN PRO CYS ASX PCA HYP"
#define PURINES "ADE GUA A G DA DG RA RG A5 A3 G5 G3 DA5 DA3 DG5 DG3"
#define PYRIMIDINES "CYT THY URA C T U DC DT RC RU C5 C3 U5 U3 DC5 DC3 DT5 DT3"

enum polymer { ANY_RESIDUE = 0, PEPTIDE = 1, NUCLEIC = 2 };
enum part { ANY_PART, BACKBONE, SIDECHAIN, HYDROGENS, HEAVY };

/* An atom belongs to a class if it meets every condition that is set. Lists are parted by blanks. */
struct atom_class {
    const char *name;
    int polymers;
    enum part part;
    const char *residues, *other_residues, *atoms; /* The second are those that do not belong. */
    const char *structures;
    int element;
    bool inverted;
};

static const struct atom_class classes[] = {
    {.name = "protein", .polymers = PEPTIDE},
    {.name = "nucleic", .polymers = NUCLEIC},
    {.name = "hetero", .polymers = PEPTIDE | NUCLEIC, .inverted = true},
    {.name = "backbone", .polymers = PEPTIDE | NUCLEIC, .part = BACKBONE},
    {.name = "sidechain", .polymers = PEPTIDE, .part = SIDECHAIN},
    {.name = "alpha", .polymers = PEPTIDE, .atoms = "CA"},
    {.name = "hydrogen", .part = HYDROGENS},
    {.name = "noh", .part = HEAVY},
    {.name = "carbon", .element = CARBON},
    {.name = "nitrogen", .element = NITROGEN},
    {.name = "oxygen", .element = OXYGEN},
    {.name = "sulfur", .element = SULFUR},
    {.name = "water", .residues = WATERS},
    {.name = "waters", .residues = WATERS},
    {.name = "ion", .residues = IONS},
    {.name = "ions", .residues = IONS},
    {.name = "lipid", .residues = LIPIDS},
    {.name = "lipids", .residues = LIPIDS},
    {.name = "solvent", .residues = WATERS " " IONS},
    {.name = "acidic", .residues = ACIDS},
    {.name = "basic", .residues = BASES},
    {.name = "charged", .residues = ACIDS " " BASES},
    {.name = "aliphatic", .residues = "GLY ALA VAL LEU ILE"},
    {.name = "aromatic", .residues = "PHE TYR TRP HIS"},
    {.name = "hydrophobic", .residues = HYDROPHOBES},
    {.name = "polar", .residues = "GLY SER THR CYS CYX TYR ASN GLN HSD HSE HID HIE ASH GLH LYN " ACIDS " " BASES},
    {.name = "amino", .polymers = PEPTIDE},
    {.name = "cyclic", .residues = CYCLES},
    {.name = "acyclic", .polymers = PEPTIDE, .other_residues = CYCLES},
    {.name = "buried", .residues = BURIED},
    {.name = "surface", .polymers = PEPTIDE, .other_residues = BURIED},
    {.name = "small", .residues = SMALL},
    {.name = "medium", .residues = MEDIUM},
    {.name = "large", .polymers = PEPTIDE, .other_residues = SMALL " " MEDIUM},
    {.name = "heme", .residues = "HEM HEME"},
    {.name = "helix", .structures = "H G I"},
    {.name = "alpha_helix", .structures = "H"},
    {.name = "helix_3_10", .structures = "G"},
    {.name = "pi_helix", .structures = "I"},
    {.name = "sheet", .structures = "E B"},
    {.name = "betasheet", .structures = "E B"},
    {.name = "beta_sheet", .structures = "E B"},
    {.name = "extended_beta", .structures = "E"},
    {.name = "bridge_beta", .structures = "B"},
    {.name = "turn", .structures = "T"},
    {.name = "coil", .structures = "C"},
    {.name = "purine", .polymers = NUCLEIC, .residues = PURINES},
    {.name = "pyrimidine", .polymers = NUCLEIC, .residues = PYRIMIDINES},
};

const struct atom_class *atom_class_find(struct word word)
{
    for (int i = 0; i < TS_COUNT(classes); i++)
        if (word_is(word, classes[i].name))
            return &classes[i];
    return NULL;
}

void atom_class_offer_names(struct spelling *spelling)
{
    for (int i = 0; i < TS_COUNT(classes); i++)
        spelling_offer(spelling, classes[i].name);
}

bool name_is_listed(const char *name, const char *list)
{
    size_t length = strlen(name);
    for (const char *at = list; length > 0 && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

static int polymer_of(const struct atom *atoms, int count)
{
    int chain = 0, oxygens = 0, nucleic = 0;
    for (int i = 0; i < count; i++) {
        bool in_chain = name_is_listed(atoms[i].name, "N CA C");
        chain += in_chain;
        oxygens += !in_chain && name_is_listed(atoms[i].name, PEPTIDE_ATOMS);
        nucleic += name_is_listed(atoms[i].name, "C5' C4' C3' O3' C5* C4* C3* O3*");
    }
    return chain >= 3 && oxygens > 0 ? PEPTIDE : nucleic >= 4 ? NUCLEIC : ANY_RESIDUE;
}

static bool is_part(const struct atom *atom, int polymer, enum part part)
{
    switch (part) {
    case BACKBONE:
        return name_is_listed(atom->name, polymer == PEPTIDE ? PEPTIDE_ATOMS : NUCLEIC_ATOMS);
    case SIDECHAIN:
        return !name_is_listed(atom->name, PEPTIDE_ATOMS " " PEPTIDE_HYDROGENS);
    case HYDROGENS:
    case HEAVY:
        return (atom->element == HYDROGEN) == (part == HYDROGENS);
    default:
        return true;
    }
}

static void mark_residue(const struct atom_class *wanted, const struct atom *atoms, int count, bool *mask)
{
    int polymer = wanted->polymers ? polymer_of(atoms, count) : ANY_RESIDUE;
    bool fits = (!wanted->polymers || (wanted->polymers & polymer)) &&
                (!wanted->residues || name_is_listed(atoms->residue_name, wanted->residues)) &&
                (!wanted->other_residues || !name_is_listed(atoms->residue_name, wanted->other_residues));
    for (int i = 0; i < count; i++)
        mask[i] = wanted->inverted != (fits && is_part(&atoms[i], polymer, wanted->part) &&
                                       (!wanted->atoms || name_is_listed(atoms[i].name, wanted->atoms)) &&
                                       (!wanted->element || atoms[i].element == wanted->element));
}

static struct column by_structure(const struct selection_context *context, const struct atom_class *wanted)
{
    struct column codes = property_structure(context, wanted->name);
    if (!codes.labels)
        return codes;
    struct column column = column_new_mask(context);
    for (int atom = 0; atom < context->atom_count; atom++)
        column.mask[atom] = name_is_listed(codes.labels[atom].text, wanted->structures);
    column_clear(&codes);
    return column;
}

struct column atom_class_members(const struct selection_context *context, const struct atom_class *atom_class)
{
    if (atom_class->structures)
        return by_structure(context, atom_class);
    if (!context_needs_topology(context, atom_class->name))
        return (struct column){0};
    struct column column = column_new_mask(context);
    for (int first = 0, end = 0; first < context->atom_count; first = end) {
        end = context_residue_end(context, first);
        mark_residue(atom_class, &context->topology->atoms[first], end - first, &column.mask[first]);
    }
    return column;
}
