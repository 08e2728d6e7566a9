/* An Amber parameter-topology file as a list of named arrays, and the steps that turn them into a topology. */
#pragma once

#include "io/structure/structure.h"
#include "io/text.h"

struct prmtop_name {
    char text[NAME_SIZE];
};

/* One of the three arrays is in use. */
struct prmtop_section {
    const char *flag;
    int line_number, count;
    int *ints;
    double *reals;
    struct prmtop_name *names;
};

struct prmtop {
    const struct text *text;
    struct prmtop_section *sections;
    int section_count;
};

/* Refuses a section that it does not know, because that may hold a term of the force field. */
bool prmtop_parse(struct text *text, struct prmtop *prmtop, struct error *error);
void prmtop_clear(struct prmtop *prmtop);

/* NULL if the file has no such section. */
const struct prmtop_section *prmtop_find(const struct prmtop *prmtop, const char *flag);

/* NULL, with a message, unless the section is there with this many entries. */
const struct prmtop_section *prmtop_require(const struct prmtop *prmtop, const char *flag, int64_t count,
                                            struct error *error);

/* Reports the entry's value as outside the range unless it lies in [low, high]. */
bool prmtop_check_range(const struct prmtop *prmtop, const struct prmtop_section *section, int entry, int low, int high,
                        struct error *error);

/* Places in the POINTERS section, which has been checked to have them all. */
enum prmtop_pointer {
    POINTER_ATOMS = 0,
    POINTER_LJ_TYPES = 1,
    POINTER_HYDROGEN_BONDS = 2,
    POINTER_HYDROGEN_ANGLES = 4,
    POINTER_HYDROGEN_DIHEDRALS = 6,
    POINTER_EXCLUSIONS = 10,
    POINTER_RESIDUES = 11,
    POINTER_HEAVY_BONDS = 12,
    POINTER_HEAVY_ANGLES = 13,
    POINTER_HEAVY_DIHEDRALS = 14,
    POINTER_BOND_TYPES = 15,
    POINTER_ANGLE_TYPES = 16,
    POINTER_DIHEDRAL_TYPES = 17,
    POINTER_COUNT
};
int prmtop_pointer(const struct prmtop *prmtop, enum prmtop_pointer pointer);

/* All bonded terms. Each special pair gets its Coulomb factor, and its LJ factor in place of both LJ parameters. */
bool prmtop_read_terms(const struct prmtop *prmtop, const struct amber_options *options, struct topology *topology,
                       struct error *error);
