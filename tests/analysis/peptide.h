/* Twenty atoms in a row along x, 1 Å apart, in a cell of 21 Å: Ala, Gly, a water and two ions. */
#pragma once

#include "model/elements.h"
#include "model/frame.h"

#define ATOM(name_, element_, mass_, charge_, residue_, id, residue_name_, segment_) \
    { \
        .name = {name_}, .type = {"T" name_}, .element = (element_), .mass = (mass_), .charge = (charge_), \
        .residue = (residue_), .residue_id = (id), .residue_name = {residue_name_}, .segment = { \
            segment_ \
        } \
    }

static struct atom peptide_atoms[] = {
    ATOM("N", NITROGEN, 14.007, -0.47, 0, -1, "ALA", "PROA"),
    ATOM("HN", HYDROGEN, 1.008, 0.31, 0, -1, "ALA", "PROA"),
    ATOM("CA", CARBON, 12.011, 0.07, 0, -1, "ALA", "PROA"),
    ATOM("HA", HYDROGEN, 1.008, 0.09, 0, -1, "ALA", "PROA"),
    ATOM("CB", CARBON, 12.011, -0.27, 0, -1, "ALA", "PROA"),
    ATOM("1HB", HYDROGEN, 1.008, 0.09, 0, -1, "ALA", "PROA"),
    ATOM("C", CARBON, 12.011, 0.51, 0, -1, "ALA", "PROA"),
    ATOM("O", OXYGEN, 15.999, -0.51, 0, -1, "ALA", "PROA"),
    ATOM("N", NITROGEN, 14.007, -0.47, 1, 2, "GLY", "PROA"),
    ATOM("CA", CARBON, 12.011, -0.02, 1, 2, "GLY", "PROA"),
    ATOM("HA1", HYDROGEN, 1.008, 0.09, 1, 2, "GLY", "PROA"),
    ATOM("HA2", HYDROGEN, 1.008, 0.09, 1, 2, "GLY", "PROA"),
    ATOM("C", CARBON, 12.011, 0.34, 1, 2, "GLY", "PROA"),
    ATOM("OT1", OXYGEN, 15.999, -0.67, 1, 2, "GLY", "PROA"),
    ATOM("OT2", OXYGEN, 15.999, -0.67, 1, 2, "GLY", "PROA"),
    ATOM("OH2", OXYGEN, 15.999, -0.834, 2, 2, "TIP3", "WAT"),
    ATOM("H1", HYDROGEN, 1.008, 0.417, 2, 2, "TIP3", "WAT"),
    ATOM("H2'", HYDROGEN, 1.008, 0.417, 2, 2, "TIP3", "WAT"),
    ATOM("Na+", 11, 22.99, 1, 3, 7, "Na+", "ION"),
    ATOM("CA", 20, 40.08, 2, 4, 8, "CA", "ION"),
};

static struct bond peptide_bonds[] = {{.atoms = {15, 16}}, {.atoms = {15, 17}}};

static const struct topology peptide = {
    .atoms = peptide_atoms, .atom_count = TS_COUNT(peptide_atoms), .bonds = peptide_bonds, .bond_count = 2};

static inline struct frame peptide_frame(struct dvec3 positions[TS_COUNT(peptide_atoms)])
{
    for (int atom = 0; atom < peptide.atom_count; atom++)
        positions[atom] = dvec3_make(atom, 0, 0);
    return (struct frame){
        .atom_count = peptide.atom_count, .cell.edge = {{21, 0, 0}, {0, 21, 0}, {0, 0, 21}}, .positions = positions};
}
