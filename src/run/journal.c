#include "run/journal.h"

bool journal_enter(struct archive *journal, enum journal_entry kind, int64_t command)
{
    struct archive ahead = *journal;
    int64_t found_kind = kind, found_command = command;
    archive_int64(&ahead, &found_kind);
    archive_int64(&ahead, &found_command);
    if (found_kind != kind || found_command != command)
        return false;
    *journal = ahead;
    return true;
}

#define MEMBER(name) archive_bytes(journal, &observables->name, sizeof observables->name)

void journal_energies(struct archive *journal, struct observables *observables)
{
    MEMBER(step);
    MEMBER(energy);
    MEMBER(potential);
    MEMBER(kinetic);
    MEMBER(shadow_total);
    MEMBER(temperature);
    MEMBER(pressure);
    MEMBER(group_pressure);
    MEMBER(cell);
    MEMBER(strain_rate);
    MEMBER(momentum);
    MEMBER(angular_momentum);
}

void journal_go_live(struct archive *journal)
{
    *journal = (struct archive){.bytes = journal->bytes, .size = journal->position, .capacity = journal->size};
}
