/* One orbital of a selection from frame to frame: computed anew each time, or given and carried along. Host only. */
#pragma once

#include "analysis/insitu.h"
#include "analysis/orbital/field.h"
#include "analysis/orbital/gfn2.h"

/* Of the newest frame. All are doubles, since they are stored as series. Energies are in eV. */
struct orbital_record {
    double energy, gap, number, overlap, converged;
    double rmsd;         /* Of the selection from a given wavefunction's atoms, in Å. */
    struct dvec3 centre; /* Of the selection, in Å. */
    double successes;    /* Frames that gave an orbital so far. */
};

struct tracker {
    struct region region;
    struct embedding embedding;
    struct wavefunction wavefunction;
    struct gfn2 *gfn2; /* NULL for a given wavefunction. */
    double cutoff;
    bool by_overlap;
    char *name; /* Of the orbital: "homo". */
    struct field given;
    struct error failure; /* Why the newest frame gave no orbital. */

    /* The rest is what a later frame depends on, or what is stored. */
    struct orbital_record record;
    double *energies;
    struct field field;      /* The last orbital that was found, */
    struct dvec3 *positions; /* and the atoms of its wavefunction, in bohr. */
};

/* The caller clears the tracker, after a failure too. */
bool tracker_create(struct tracker *tracker, const struct analysis_setup *setup, struct error *error);
void tracker_clear(struct tracker *tracker);

/* Needs a stack of GFN2_STACK_BYTES. A frame that fails leaves NaN in the record; the next is compared with the last
   that did not. */
void tracker_advance(struct tracker *tracker, const struct dvec3 *all, const struct cell *cell);
