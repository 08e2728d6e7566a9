#include "io/structure/atom_names.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool copy_name(const struct text *text, const char *from, char to[NAME_SIZE], struct error *error)
{
    size_t length = strlen(from);
    if (length >= NAME_SIZE)
        return text_fail(text, error, "the name \"%.40s\" is longer than the limit of %d characters", from,
                         NAME_SIZE - 1);
    memcpy(to, from, length + 1);
    return true;
}

/* Past 9999, writers wrap around or turn to hexadecimal, base 36 or stars. All of these count on from the last id. */
static void set_residue_id(const char *id, int last_id, struct atom *atom)
{
    enum { WRAP = 10000 };
    char *rest = NULL, *hexadecimal_rest = NULL;
    long decimal = strtol(id, &rest, 10), hexadecimal = strtol(id, &hexadecimal_rest, 16), next = (long)last_id + 1;
    bool counts_on =
        next >= WRAP && ((!*rest && decimal == next % WRAP) || (!*hexadecimal_rest && hexadecimal == next));
    bool plain = rest > id && (!*rest || (isalpha((unsigned char)*rest) && !rest[1]));
    atom->residue_id = (int)((plain && !counts_on ? decimal : next) % INT32_MAX);
    if (plain && !counts_on)
        atom->insertion = *rest;
}

bool atom_names_append(const struct text *text, const struct atom_names *names, struct residue_counter *counter,
                       struct topology *topology, struct error *error)
{
    struct atom atom = {0};
    char id[NAME_SIZE] = "";
    if (!copy_name(text, names->name, atom.name, error) || !copy_name(text, names->type, atom.type, error) ||
        !copy_name(text, names->residue_name, atom.residue_name, error) ||
        !copy_name(text, names->segment, atom.segment, error) || !copy_name(text, names->residue_id, id, error))
        return false;
    const struct atom *first = topology->atom_count ? &topology->atoms[counter->first_atom] : NULL;
    bool same_segment = first && !strcmp(first->segment, atom.segment);
    /* Where ids are stars, only a repeated atom name shows that a residue has ended. */
    if (same_segment && !strcmp(id, counter->id) && !strcmp(first->residue_name, atom.residue_name) &&
        !(*id == '*' && !strcmp(first->name, atom.name))) {
        atom.residue = first->residue;
        atom.residue_id = first->residue_id;
        atom.insertion = first->insertion;
    } else {
        atom.residue = first ? first->residue + 1 : 0;
        set_residue_id(id, same_segment ? first->residue_id : 0, &atom);
        memcpy(counter->id, id, NAME_SIZE);
        counter->first_atom = topology->atom_count;
    }
    TS_APPEND(topology->atoms, topology->atom_count, atom);
    return true;
}
