/* How kernels tell the host that something went wrong. The first fault sticks, and while it stands no atom moves. */
#pragma once

#include "base/intrinsics.h"

enum fault {
    FAULT_NONE,
    FAULT_LIST_FULL,  /* The host makes room and goes on. */
    FAULT_NO_ROOM,    /* Likewise, for a rank's atoms. */
    FAULT_TERM,       /* An atom of a bonded term is not in the halo. The host widens that and goes on. */
    FAULT_CENSUS,     /* The ranks do not hold each of something once. The detail is an enum census_subject. */
    FAULT_FORCE,      /* NaN, or past the range of the wide sums. The detail is the energy term. */
    FAULT_SUM,        /* A narrow sum may have wrapped. */
    FAULT_CONSTRAINT, /* A rigid group could not be restored. */
    FAULT_SPEED,      /* An atom moved too far. For these two, an update gives its step parity plus 1 as the detail. */
    FAULT_CELL,       /* The barostat tried to change the cell too fast. */
    FAULT_STRAY,      /* Between two searches, an atom left the part of the mesh that its rank holds. */
    FAULT_HALO,       /* The self-test found a halo atom that differs from its original. */
};

/* In device memory. */
struct status {
    int64_t step[2]; /* The update of step n reads step[n % 2] and writes the other. */
    int32_t fault, fault_atom, fault_detail;
    int32_t wide_used;   /* Some force since the last search went to the wide sums. */
    int32_t cap_forces;  /* Set while minimising: forces past the wide range are shortened instead of refused. */
    int32_t close_pairs; /* An evaluation with energies has met two charges within COULOMB_CORE. */
};

TS_INLINE void status_raise(struct status *status, enum fault fault, int atom_global, int detail)
{
    if (atomic_replace_int32(&status->fault, FAULT_NONE, fault) == FAULT_NONE) {
        status->fault_atom = atom_global;
        status->fault_detail = detail;
    }
}

/* These arise in the update, where other atoms may have moved already. */
TS_INLINE bool fault_interrupts_move(int32_t fault)
{
    return fault == FAULT_CONSTRAINT || fault == FAULT_SPEED;
}

TS_INLINE int64_t status_step(const struct status *status)
{
    return status->step[status->step[1] > status->step[0]];
}
