/* A protein structure file, as CHARMM, X-PLOR, psfgen, VMD or ParmEd write it. */
#pragma once

#include "io/text.h"
#include "model/topology.h"

enum psf_term { PSF_BONDS, PSF_ANGLES, PSF_DIHEDRALS, PSF_IMPROPERS, PSF_CMAPS, PSF_TERMS };

struct psf_rows {
    int *atoms; /* `width` to a row, from 0. */
    int count, width;
    bool present;
};

struct psf {
    struct topology topology; /* Atoms, lone pairs, explicit exclusions, and bonds without parameters. */
    struct psf_rows terms[PSF_TERMS];
    bool promises_cmaps;
};

/* With `for_physics`, a file that is incomplete or holds what cannot be simulated is refused. Without, reading ends
   after the bonds. Clear the result also after a failure. */
bool psf_parse(struct text *text, bool for_physics, struct psf *psf, struct error *error);
void psf_clear(struct psf *psf);
