/* The Lennard-Jones parameters between a probe and the atoms that it meets. */
#pragma once

#include "analysis/insitu.h"
#include "analysis/map/probe.h"
#include "analysis/selection.h"

/* Atoms of one class meet the probe alike. */
struct probe_pairs {
    int *atom_classes; /* For all atoms; only those of the needed ones are set. */
    int class_count;
    struct lj_pair *pairs; /* For each class, one for each kind of the probe's atoms. */
};

/* From the files of the option --parameters, or else from the topology. Clear them after a failure too. */
bool probe_pairs_create(struct probe_pairs *pairs, const struct probe *probe, const struct analysis_setup *setup,
                        const struct selection *needed, struct error *error);
void probe_pairs_clear(struct probe_pairs *pairs);
