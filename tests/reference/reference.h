/* Energies, forces and the virial by brute force in double precision. It shares no physics with the engine.

   Bonded forces are central differences of each term's energy, good to 1e-6 kcal/mol/Å; the Ewald sum is converged
   to 1e-7 of a typical pair force. A thousand atoms take some hundredths of a second. */
#pragma once

#include "engine/engine.h"

struct reference {
    double energy[ENERGY_TERMS], potential;

    /* The sum of r[a] F[b]: minus the derivative of the energy when atoms and cell are strained about the cell's
       origin, while the points that applied forces refer to stay. The exception is the tail of plainly truncated LJ,
       which has the textbook virial. The pressure is (virial + sum of m v[a] v[b]) / volume. */
    double virial[3][3];

    int atom_count;
    struct dvec3 *positions; /* The frame's, with virtual sites placed. */
    struct dvec3 *forces;    /* Zero on virtual sites. */
};

/* `frame` has the atoms and cell of all copies; its step moves restraints and biases. Molecules may be split. Bonds
   and angles count whatever `physics->rigid` says. With fixed atoms and no fixed_atom_forces, all that they would
   have alone in the cell is left out. */
struct reference reference_compute(const struct system *system, const struct physics *physics,
                                   const struct frame *frame);
void reference_clear(struct reference *reference);
