/* The bonded terms of a prmtop. Each is a row of atom numbers followed by the number of its parameters. */
#include "base/memory.h"
#include "base/units.h"
#include "io/structure/prmtop.h"
#include "io/structure/terms.h"

#include <stdio.h>
#include <stdlib.h>

struct reader {
    const struct prmtop *prmtop;
    const struct amber_options *options;
    struct topology *topology;
    struct error *error;
    const double *parameters[5]; /* Those of the kind of term being read. */
    int type_count;
};

struct row {
    int atoms[5], type;
    bool flagged; /* An atom had a minus sign: the dihedral's end atoms make no 1-4 pair. */
};

struct layout {
    int atom_count;
    bool offsets; /* Atoms are given as 3 times their index, not counted from 1. */
    void (*add)(struct reader *reader, const struct row *row);
};

static bool use_parameters(struct reader *reader, int type_count, const char *const *flags, int flag_count)
{
    reader->type_count = type_count;
    for (int i = 0; i < flag_count; i++) {
        const struct prmtop_section *section = prmtop_require(reader->prmtop, flags[i], type_count, reader->error);
        if (!section)
            return false;
        reader->parameters[i] = section->reals;
    }
    return true;
}

static bool read_rows(struct reader *reader, const char *flag, int count, struct layout layout)
{
    int width = layout.atom_count + 1, atoms = reader->topology->atom_count;
    int high = layout.offsets ? 3 * (atoms - 1) : atoms, low = layout.offsets ? -high : 1;
    const struct prmtop_section *section = prmtop_require(reader->prmtop, flag, (int64_t)count * width, reader->error);
    for (int first = 0; section && first < section->count; first += width) {
        struct row row = {0};
        for (int i = 0; i < layout.atom_count; i++) {
            if (!prmtop_check_range(reader->prmtop, section, first + i, low, high, reader->error))
                return false;
            int entry = section->ints[first + i];
            row.atoms[i] = layout.offsets ? abs(entry) / 3 : entry - 1;
            row.flagged |= entry < 0;
        }
        if (!prmtop_check_range(reader->prmtop, section, first + width - 1, 1, reader->type_count, reader->error))
            return false;
        if (terms_repeat_an_atom(row.atoms, layout.atom_count))
            return error_set(reader->error, "%s:%d: term %d of %s names an atom twice", reader->prmtop->text->path,
                             section->line_number, first / width + 1, flag);
        row.type = section->ints[first + width - 1] - 1;
        layout.add(reader, &row);
    }
    return section != NULL;
}

static double parameter(const struct reader *reader, const struct row *row, int which)
{
    return reader->parameters[which][row->type];
}

static struct bond bond_of(const struct reader *reader, const struct row *row)
{
    return (struct bond){{row->atoms[0], row->atoms[1]}, parameter(reader, row, 0), parameter(reader, row, 1), false};
}

static void add_bond(struct reader *reader, const struct row *row)
{
    TS_APPEND(reader->topology->bonds, reader->topology->bond_count, bond_of(reader, row));
}

static void add_urey_bradley(struct reader *reader, const struct row *row)
{
    if (parameter(reader, row, 0) != 0)
        TS_APPEND(reader->topology->urey_bradleys, reader->topology->urey_bradley_count, bond_of(reader, row));
}

/* Amber places extra points by their bonds, and ignores the angles and dihedrals that have one. */
static void add_angle(struct reader *reader, const struct row *row)
{
    const int *atoms = row->atoms;
    struct angle angle = {{atoms[0], atoms[1], atoms[2]}, false, parameter(reader, row, 0), parameter(reader, row, 1)};
    if (!terms_touch_a_site(reader->topology, atoms, 3))
        TS_APPEND(reader->topology->angles, reader->topology->angle_count, angle);
}

/* Files from before per-torsion factors lack them. A divisor of 0 switches the pair off. */
static double pair_factor(const struct reader *reader, const struct row *row, int which, double fallback)
{
    if (!reader->parameters[which])
        return fallback;
    return parameter(reader, row, which) == 0 ? 0 : 1 / parameter(reader, row, which);
}

static void add_dihedral(struct reader *reader, const struct row *row)
{
    struct topology *topology = reader->topology;
    const int *atoms = row->atoms;
    if (terms_touch_a_site(reader->topology, atoms, 4))
        return;
    struct torsion torsion = {{atoms[0], atoms[1], atoms[2], atoms[3]},
                              (int)lround(fabs(parameter(reader, row, 1))),
                              parameter(reader, row, 0),
                              parameter(reader, row, 2),
                              0};
    /* In Amber a periodicity of 0 gives a constant, not a harmonic term. */
    if (torsion.n == 0) {
        torsion.offset = torsion.k * (1 + cos(torsion.phase));
        torsion.k = 0;
    }
    if (torsion.k != 0 || torsion.offset != 0)
        TS_APPEND(topology->dihedrals, topology->dihedral_count, torsion);
    if (row->flagged || reader->options->exclude != EXCLUDE_SCALED_1_4)
        return;
    double coulomb = pair_factor(reader, row, 3, reader->options->coulomb_scale);
    double lj = pair_factor(reader, row, 4, 1 / reader->options->lj_divisor);
    TS_APPEND(topology->special_pairs, topology->special_pair_count,
              (struct special_pair){{atoms[0], atoms[3]}, coulomb, {lj, lj, 0}});
}

static void add_improper(struct reader *reader, const struct row *row)
{
    const int *atoms = row->atoms;
    /* Writers differ on the unit whatever their comment says, and no force field has a phase of a few degrees. */
    double phase = parameter(reader, row, 1) * (fabs(parameter(reader, row, 1)) > 2 * PI ? RADIANS_PER_DEGREE : 1);
    TS_APPEND(reader->topology->impropers, reader->topology->improper_count,
              (struct torsion){{atoms[0], atoms[1], atoms[2], atoms[3]}, 0, parameter(reader, row, 0), phase, 0});
}

static void add_cmap(struct reader *reader, const struct row *row)
{
    const int *a = row->atoms;
    TS_APPEND(reader->topology->cmaps, reader->topology->cmap_count,
              (struct cmap){{a[0], a[1], a[2], a[3], a[1], a[2], a[3], a[4]}, row->type});
}

static bool read_bonds_and_angles(struct reader *reader)
{
    static const char *const bond_flags[] = {"BOND_FORCE_CONSTANT", "BOND_EQUIL_VALUE"};
    static const char *const angle_flags[] = {"ANGLE_FORCE_CONSTANT", "ANGLE_EQUIL_VALUE"};
    const struct prmtop *prmtop = reader->prmtop;
    const struct layout bonds = {2, true, add_bond}, angles = {3, true, add_angle};
    return use_parameters(reader, prmtop_pointer(prmtop, POINTER_BOND_TYPES), bond_flags, 2) &&
           read_rows(reader, "BONDS_INC_HYDROGEN", prmtop_pointer(prmtop, POINTER_HYDROGEN_BONDS), bonds) &&
           read_rows(reader, "BONDS_WITHOUT_HYDROGEN", prmtop_pointer(prmtop, POINTER_HEAVY_BONDS), bonds) &&
           use_parameters(reader, prmtop_pointer(prmtop, POINTER_ANGLE_TYPES), angle_flags, 2) &&
           read_rows(reader, "ANGLES_INC_HYDROGEN", prmtop_pointer(prmtop, POINTER_HYDROGEN_ANGLES), angles) &&
           read_rows(reader, "ANGLES_WITHOUT_HYDROGEN", prmtop_pointer(prmtop, POINTER_HEAVY_ANGLES), angles);
}

static bool read_dihedrals(struct reader *reader)
{
    static const char *const flags[] = {"DIHEDRAL_FORCE_CONSTANT", "DIHEDRAL_PERIODICITY", "DIHEDRAL_PHASE",
                                        "SCEE_SCALE_FACTOR", "SCNB_SCALE_FACTOR"};
    const struct prmtop *prmtop = reader->prmtop;
    bool has_factors = prmtop_find(prmtop, flags[3]) || prmtop_find(prmtop, flags[4]);
    if (!use_parameters(reader, prmtop_pointer(prmtop, POINTER_DIHEDRAL_TYPES), flags, has_factors ? 5 : 3))
        return false;
    for (int type = 0; type < reader->type_count; type++) {
        double n = fabs(reader->parameters[1][type]);
        if (n > HIGHEST_PERIODICITY || fabs(n - round(n)) > 1e-6)
            return error_set(reader->error, "%s: entry %d of %s is %g, but must be a whole number up to %d",
                             prmtop->text->path, type + 1, flags[1], n, HIGHEST_PERIODICITY);
    }
    const struct layout layout = {4, true, add_dihedral};
    return read_rows(reader, "DIHEDRALS_INC_HYDROGEN", prmtop_pointer(prmtop, POINTER_HYDROGEN_DIHEDRALS), layout) &&
           read_rows(reader, "DIHEDRALS_WITHOUT_HYDROGEN", prmtop_pointer(prmtop, POINTER_HEAVY_DIHEDRALS), layout);
}

/* An entry of a section of counts, which only some files have. */
static int optional_count(const struct prmtop *prmtop, const char *flag, int entry)
{
    const struct prmtop_section *section = prmtop_find(prmtop, flag);
    return section && entry < section->count ? section->ints[entry] : 0;
}

static bool read_chamber_terms(struct reader *reader)
{
    static const char *const urey_flags[] = {"CHARMM_UREY_BRADLEY_FORCE_CONSTANT", "CHARMM_UREY_BRADLEY_EQUIL_VALUE"};
    static const char *const improper_flags[] = {"CHARMM_IMPROPER_FORCE_CONSTANT", "CHARMM_IMPROPER_PHASE"};
    const struct prmtop *prmtop = reader->prmtop;
    return use_parameters(reader, optional_count(prmtop, "CHARMM_UREY_BRADLEY_COUNT", 1), urey_flags, 2) &&
           read_rows(reader, "CHARMM_UREY_BRADLEY", optional_count(prmtop, "CHARMM_UREY_BRADLEY_COUNT", 0),
                     (struct layout){2, false, add_urey_bradley}) &&
           use_parameters(reader, optional_count(prmtop, "CHARMM_NUM_IMPR_TYPES", 0), improper_flags, 2) &&
           read_rows(reader, "CHARMM_IMPROPERS", optional_count(prmtop, "CHARMM_NUM_IMPROPERS", 0),
                     (struct layout){4, false, add_improper});
}

static bool read_cmaps(struct reader *reader)
{
    const struct prmtop *prmtop = reader->prmtop;
    reader->type_count = optional_count(prmtop, "CMAP_COUNT", 1);
    const struct prmtop_section *sizes = prmtop_require(prmtop, "CMAP_RESOLUTION", reader->type_count, reader->error);
    for (int map = 0; sizes && map < sizes->count; map++) {
        if (!prmtop_check_range(prmtop, sizes, map, SMALLEST_CMAP, LARGEST_CMAP, reader->error))
            return false;
        char flag[32];
        snprintf(flag, sizeof flag, "CMAP_PARAMETER_%02d", map + 1);
        int size = sizes->ints[map];
        const struct prmtop_section *values = prmtop_require(prmtop, flag, size * size, reader->error);
        if (!values)
            return false;
        terms_add_cmap_grid(reader->topology, size, values->reals);
    }
    return sizes && read_rows(reader, "CMAP_INDEX", optional_count(prmtop, "CMAP_COUNT", 0),
                              (struct layout){5, false, add_cmap});
}

bool prmtop_read_terms(const struct prmtop *prmtop, const struct amber_options *options, struct topology *topology,
                       struct error *error)
{
    struct reader reader = {.prmtop = prmtop, .options = options, .topology = topology, .error = error};
    return read_bonds_and_angles(&reader) && read_dihedrals(&reader) && read_chamber_terms(&reader) &&
           read_cmaps(&reader);
}
