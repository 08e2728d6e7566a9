#include "io/structure/prmtop.h"

#include "base/memory.h"
#include "io/structure/fortran_numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum content { INTS, REALS, NAMES, NO_PHYSICS, UNKNOWN };
enum { MOST_SECTIONS = 2000 };

static const char *const flags_by_content[] = {
    [INTS] = " POINTERS ATOMIC_NUMBER ATOM_TYPE_INDEX NUMBER_EXCLUDED_ATOMS NONBONDED_PARM_INDEX RESIDUE_POINTER"
             " BONDS_INC_HYDROGEN BONDS_WITHOUT_HYDROGEN ANGLES_INC_HYDROGEN ANGLES_WITHOUT_HYDROGEN"
             " DIHEDRALS_INC_HYDROGEN DIHEDRALS_WITHOUT_HYDROGEN EXCLUDED_ATOMS_LIST IPOL CMAP_COUNT CMAP_RESOLUTION"
             " CMAP_INDEX CHARMM_UREY_BRADLEY_COUNT CHARMM_UREY_BRADLEY CHARMM_NUM_IMPROPERS CHARMM_IMPROPERS"
             " CHARMM_NUM_IMPR_TYPES ",
    [REALS] = " CHARGE MASS BOND_FORCE_CONSTANT BOND_EQUIL_VALUE ANGLE_FORCE_CONSTANT ANGLE_EQUIL_VALUE"
              " DIHEDRAL_FORCE_CONSTANT DIHEDRAL_PERIODICITY DIHEDRAL_PHASE SCEE_SCALE_FACTOR SCNB_SCALE_FACTOR"
              " LENNARD_JONES_ACOEF LENNARD_JONES_BCOEF LENNARD_JONES_CCOEF LENNARD_JONES_14_ACOEF"
              " LENNARD_JONES_14_BCOEF HBOND_ACOEF HBOND_BCOEF CHARMM_UREY_BRADLEY_FORCE_CONSTANT"
              " CHARMM_UREY_BRADLEY_EQUIL_VALUE CHARMM_IMPROPER_FORCE_CONSTANT CHARMM_IMPROPER_PHASE ",
    [NAMES] = " ATOM_NAME RESIDUE_LABEL AMBER_ATOM_TYPE ",
    /* Polarisabilities act only if IPOL is set, and that is refused. */
    [NO_PHYSICS] = " TITLE CTITLE FORCE_FIELD_TYPE SOLTY HBCUT TREE_CHAIN_CLASSIFICATION JOIN_ARRAY IROTAT"
                   " SOLVENT_POINTERS ATOMS_PER_MOLECULE BOX_DIMENSIONS RADIUS_SET RADII SCREEN POLARIZABILITY"
                   " DIPOLE_DAMP_FACTOR RESIDUE_NUMBER RESIDUE_CHAINID RESIDUE_ICODE ATOM_NUMBER ATOM_ELEMENT"
                   " ATOM_ALTLOC ATOM_OCCUPANCY ATOM_BFACTOR ",
};

static enum content content_of(const char *flag)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", flag);
    for (int content = 0; content < UNKNOWN; content++)
        if (strstr(flags_by_content[content], word))
            return content;
    return text_starts_with(flag, "CMAP_PARAMETER_") ? REALS : UNKNOWN;
}

/* The 8 of %FORMAT(10I8), or the 9 of %FORMAT(8(F9.5)). */
static bool parse_width(const struct text *text, enum content content, int *width, struct error *error)
{
    const char *letter = strpbrk(text->line + strlen("%FORMAT"), "AaIiEeFf");
    long found = letter ? strtol(letter + 1, NULL, 10) : 0;
    if (found < 1 || found > (content == NAMES ? NAME_SIZE - 1 : 99))
        return text_fail(text, error, "\"%.40s\" gives no usable column width", text->line);
    *width = (int)found;
    return true;
}

static bool append_names(const struct text *text, int width, struct prmtop_section *section, struct error *error)
{
    struct prmtop_name name;
    if (strchr(text->line, '\t'))
        return text_fail(text, error, "a tab hides where the names in %s begin; they need columns of %d characters",
                         section->flag, width);
    for (int first = 0; first < text->length && !text_is_blank(text->line + first); first += width) {
        text_field(text, first, width, name.text);
        TS_APPEND(section->names, section->count, name);
    }
    return true;
}

static bool parse_entries(struct text *text, enum content content, struct prmtop_section *section, struct error *error)
{
    int width = 0;
    bool ok = true;
    while (ok && text_next_filled(text) && !(*text->line == '%' && text_starts_with(text->line, "%FLAG"))) {
        if (content == NO_PHYSICS || (*text->line == '%' && text_starts_with(text->line, "%COMMENT")))
            continue;
        if (*text->line == '%' && text_starts_with(text->line, "%FORMAT"))
            ok = parse_width(text, content, &width, error);
        else if (width == 0)
            ok = text_fail(text, error, "%s has no %%FORMAT line", section->flag);
        else if (content == INTS)
            ok = fortran_append_ints(text, width, section->flag, &section->ints, &section->count, error);
        else if (content == REALS)
            ok = fortran_append_reals(text, width, section->flag, &section->reals, &section->count, error);
        else
            ok = append_names(text, width, section, error);
    }
    text_hold(text);
    return ok;
}

static bool parse_section(struct text *text, struct prmtop *prmtop, struct error *error)
{
    const char *flag = text_trim(text->line + strlen("%FLAG"));
    if (text_starts_with(flag, "CHARMM_CMAP_"))
        flag += strlen("CHARMM_");
    enum content content = content_of(flag);
    if (content == UNKNOWN)
        return text_fail(text, error,
                         "the section %.60s is not supported; if it holds no part of the force field, delete it", flag);
    if (prmtop_find(prmtop, flag))
        return text_fail(text, error, "the section %s appears twice", flag);
    if (prmtop->section_count == MOST_SECTIONS)
        return text_fail(text, error, "the file has more than %d sections", MOST_SECTIONS);
    TS_APPEND(prmtop->sections, prmtop->section_count,
              (struct prmtop_section){.flag = flag, .line_number = text->line_number});
    return parse_entries(text, content, &prmtop->sections[prmtop->section_count - 1], error);
}

bool prmtop_parse(struct text *text, struct prmtop *prmtop, struct error *error)
{
    *prmtop = (struct prmtop){.text = text};
    while (text_next_filled(text)) {
        if (text_starts_with(text->line, "%VERSION") || text_starts_with(text->line, "%COMMENT"))
            continue;
        if (!text_starts_with(text->line, "%FLAG"))
            return text_fail(text, error,
                             "expected a %%FLAG line of an Amber prmtop; if the file is from Amber 6 or older, "
                             "write it again with ParmEd or cpptraj");
        if (!parse_section(text, prmtop, error))
            return false;
    }
    const struct prmtop_section *pointers = prmtop_find(prmtop, "POINTERS");
    if (!pointers || pointers->count < POINTER_COUNT)
        return error_set(error, "%s has no complete POINTERS section; it is cut off or not an Amber prmtop",
                         text->path);
    return true;
}

void prmtop_clear(struct prmtop *prmtop)
{
    for (int i = 0; i < prmtop->section_count; i++) {
        free(prmtop->sections[i].ints);
        free(prmtop->sections[i].reals);
        free(prmtop->sections[i].names);
    }
    free(prmtop->sections);
    *prmtop = (struct prmtop){0};
}

const struct prmtop_section *prmtop_find(const struct prmtop *prmtop, const char *flag)
{
    for (int i = 0; i < prmtop->section_count; i++)
        if (!strcmp(prmtop->sections[i].flag, flag))
            return &prmtop->sections[i];
    return NULL;
}

const struct prmtop_section *prmtop_require(const struct prmtop *prmtop, const char *flag, int64_t count,
                                            struct error *error)
{
    static const struct prmtop_section empty = {.flag = ""};
    const struct prmtop_section *section = prmtop_find(prmtop, flag);
    if (count == (section ? section->count : 0))
        return section ? section : &empty;
    if (section)
        error_set(error,
                  "%s:%d: %s has %d entries where the file's counts call for %lld; the file is cut off or edited",
                  prmtop->text->path, section->line_number, flag, section->count, (long long)count);
    else
        error_set(error, "%s has no section %s; the file is cut off or edited", prmtop->text->path, flag);
    return NULL;
}

bool prmtop_check_range(const struct prmtop *prmtop, const struct prmtop_section *section, int entry, int low, int high,
                        struct error *error)
{
    int value = section->ints[entry];
    return (value >= low && value <= high) ||
           error_set(error, "%s:%d: entry %d of %s is %d, but must lie between %d and %d", prmtop->text->path,
                     section->line_number, entry + 1, section->flag, value, low, high);
}

int prmtop_pointer(const struct prmtop *prmtop, enum prmtop_pointer pointer)
{
    return prmtop_find(prmtop, "POINTERS")->ints[pointer];
}
