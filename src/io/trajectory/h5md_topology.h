/* The atoms, bonds and Lennard-Jones parameters that let an H5MD file describe itself. */
#pragma once

#include "io/hdf5_scope.h"
#include "io/trajectory/h5md_writer.h"

/* Keeps the stored atoms, and the connections among them. */
void h5md_topology_write(struct hdf5_scope *scope, hid_t file, const struct h5md_description *description);

bool h5md_topology_exists(hid_t file);

/* Bonds, constraints and sites come back with their atoms only. Leaves the topology empty if it fails. */
bool h5md_topology_read(hid_t file, struct topology *topology, struct error *error);
