#include "domdec/term_lists.h"

TS_INLINE union term localised(const struct atoms *atoms, union term term, int atom_count, int owner, int copy_start)
{
    TS_UNROLL
    for (int k = 0; k < TERM_WORDS; k++) {
        if (k >= atom_count)
            continue;
        int local = k == 0 ? owner : atoms_find(atoms, copy_start + term.atom[k], atoms->count);
        if (local < 0)
            status_raise(atoms->status, FAULT_TERM, atoms->coarse[owner].global, copy_start + term.atom[k]);
        term.atom[k] = local < 0 ? owner : local;
    }
    return term;
}

TS_INLINE void assign_terms_item(const struct assign_terms_args *a, int owner)
{
    const struct term_lists *lists = &a->lists;
    int global = a->atoms.coarse[owner].global, atom = atom_in_topology(&a->atoms.map, global);
    const int32_t *first = lists->first_template + (size_t)atom * lists->kinds;
    int32_t *cursors = lists->cursors + CURSOR_STRIDE * thread_copy();
    for (int kind = 0; kind < lists->kinds; kind++) {
        int count = first[kind + 1] - first[kind];
        union term *out = lists->local.terms + lists->local.first[kind] + atomic_reserve(&cursors[kind], count);
        for (int k = 0; k < count && !a->count_only; k++) {
            union term term = lists->templates[first[kind] + k];
            if (lists->names_owner[kind])
                term.atom[TERM_WORDS - 1] = global;
            out[k] = localised(&a->atoms, term, lists->atoms_per_term[kind], owner, global - atom);
        }
    }
}

TS_KERNEL(assign_terms)
