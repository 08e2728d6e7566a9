/* The RMSD matrix of a trajectory of any length, within a memory budget. */
#pragma once

#include "analysis/insitu.h"
#include "comm/comm.h"
#include "io/trajectory/trajectory.h"

/* The seconds that a rank spent on its buffers and libraries, computing, and waiting for frames and for the disk. */
struct matrix_account {
    double preparing, computing, reading, writing;
    bool used_cufile;
};

/* Collective; all ranks read the trajectory and write to the file. `budget` is the bytes that each rank may use for
   frames and tiles. An earlier file is replaced only once the new one is complete. */
bool rmsd_matrix_write(struct comm *comm, const struct analysis_setup *setup, struct trajectory *trajectory,
                       double budget, const char *path, struct matrix_account *account, struct error *error);
