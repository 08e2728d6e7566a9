/* The ways in which Colvars files name atoms. Atom numbers start at 1. */
#include "io/structure/colvars_reader.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Adds the atoms of a PDB whose column has the value, or is not zero; all of them if no column is named. */
static bool read_marked(const struct colvars_reader *reader, struct block_entry *block, const struct block_entry *file,
                        const struct block_entry *column_entry, const char *value_keyword, struct bias_member **members,
                        int *count)
{
    enum pdb_column column = PDB_BETA;
    double wanted = 0;
    struct pdb pdb;
    int before = *count;
    if (!colvars_read_real(reader, block, value_keyword, &wanted))
        return false;
    if (column_entry && !pdb_column_from_name(column_entry->value, &column, reader->error))
        return error_prefix(reader->error, "%s:%d: ", reader->text->path, column_entry->line_number);
    if (!pdb_read_leading(file->value, reader->system->topology.atom_count, &pdb, reader->error))
        return error_prefix(reader->error, "%s:%d: ", reader->text->path, file->line_number);
    for (int atom = 0; atom < pdb.frame.atom_count; atom++) {
        double value = pdb_value(&pdb, column, atom);
        if (!column_entry || (wanted == 0 ? value != 0 : value == wanted))
            TS_APPEND(*members, *count, (struct bias_member){atom, pdb.frame.positions[atom], 1});
    }
    pdb_clear(&pdb);
    return *count > before || text_fail(colvars_at(reader, file), reader->error,
                                        "%s marks no atom with this column and value", file->value);
}

/* The group that is being read. An atom that is named twice counts once. */
struct group {
    const struct colvars_reader *reader;
    bool *has;
};

static void add_member(const struct group *group, struct bias_member member)
{
    struct system *system = group->reader->system;
    if (!group->has[member.atom])
        TS_APPEND(system->bias_members, system->bias_member_count, member);
    group->has[member.atom] = true;
}

static bool add_numbered(const struct group *group, const struct block_entry *entry, int first, int last)
{
    const struct colvars_reader *reader = group->reader;
    int atom_count = reader->system->topology.atom_count;
    if (first < 1 || last > atom_count)
        return text_fail(colvars_at(reader, entry), reader->error,
                         "there is no atom %d; the structure's are numbered 1 to %d", first < 1 ? first : last,
                         atom_count);
    for (int atom = first - 1; atom < last; atom++)
        add_member(group, (struct bias_member){.atom = atom, .weight = 1});
    return true;
}

static bool read_range(const struct colvars_reader *reader, const struct block_entry *entry, char *text, int *first,
                       int *last)
{
    char *dash = *text ? strchr(text + 1, '-') : NULL;
    if (dash)
        *dash = '\0';
    return (dash && text_to_int(text_trim(text), first) && text_to_int(text_trim(dash + 1), last) && *first <= *last) ||
           text_fail(colvars_at(reader, entry), reader->error, "%s needs a rising range, as in 1-20", entry->keyword);
}

static bool add_by_numbers(const struct group *group, struct block_entry *block)
{
    const struct colvars_reader *reader = group->reader;
    int first = 0, last = 0;
    for (struct block_entry *entry; (entry = blocks_take_value(block, "atomNumbers"));)
        for (const char *word; (word = text_word(&entry->value));)
            if (!text_int(colvars_at(reader, entry), word, "an atom number", &first, reader->error) ||
                !add_numbered(group, entry, first, first))
                return false;
    for (struct block_entry *entry; (entry = blocks_take_value(block, "atomNumbersRange"));)
        if (!read_range(reader, entry, entry->value, &first, &last) || !add_numbered(group, entry, first, last))
            return false;
    return true;
}

/* Each atomNameResidueRange takes the next word of psfSegID. */
static bool add_by_names(const struct group *group, struct block_entry *block)
{
    const struct colvars_reader *reader = group->reader;
    const struct topology *topology = &reader->system->topology;
    struct block_entry *segments = blocks_take_value(block, "psfSegID");
    for (struct block_entry *entry; (entry = blocks_take_value(block, "atomNameResidueRange"));) {
        const char *name = text_word(&entry->value), *segment = segments ? text_word(&segments->value) : NULL;
        int first = 0, last = 0, found = 0;
        if (!name || !segment)
            return text_fail(colvars_at(reader, entry), reader->error,
                             "%s needs a name and a range, and its own word in psfSegID", entry->keyword);
        if (!read_range(reader, entry, text_trim(entry->value), &first, &last))
            return false;
        for (int atom = 0; atom < topology->atom_count; atom++) {
            const struct atom *one = &topology->atoms[atom];
            if (one->residue_id < first || one->residue_id > last || strcmp(one->name, name) != 0 ||
                strcmp(one->segment, segment) != 0)
                continue;
            add_member(group, (struct bias_member){.atom = atom, .weight = 1});
            found++;
        }
        if (found <= (int64_t)last - first)
            return text_fail(colvars_at(reader, entry), reader->error,
                             "of the residues %d to %d of segment %.20s, only %d have an atom %.20s", first, last,
                             segment, found, name);
    }
    return true;
}

static bool add_by_file(const struct group *group, struct block_entry *block)
{
    const struct colvars_reader *reader = group->reader;
    const struct block_entry *file = blocks_take_value(block, "atomsFile");
    if (!file)
        return true;
    const struct block_entry *column = colvars_require(reader, block, "atomsCol", false);
    struct bias_member *marked = NULL;
    int count = 0;
    bool ok = column && read_marked(reader, block, file, column, "atomsColValue", &marked, &count);
    for (int i = 0; ok && i < count; i++)
        add_member(group, marked[i]);
    free(marked);
    return ok;
}

#define ATOM_KEYWORDS " atomNumbers atomNumbersRange psfSegID atomNameResidueRange atomsFile atomsCol atomsColValue "

bool colvars_read_group(const struct colvars_reader *reader, struct block_entry *component, const char *keyword,
                        int *size, struct dvec3 *point)
{
    struct block_entry *block = colvars_require(reader, component, keyword, true);
    if (!block || !colvars_check_keywords(reader, block, point ? ATOM_KEYWORDS "dummyAtom " : ATOM_KEYWORDS))
        return false;
    struct block_entry *dummy = blocks_take_value(block, "dummyAtom");
    if (dummy && point)
        return block->entry_count == 1
                   ? colvars_read_vector(reader, dummy, point)
                   : text_fail(colvars_at(reader, dummy), reader->error, "a group has either dummyAtom or atoms");
    int first = reader->system->bias_member_count;
    struct group group = {reader, TS_NEW(bool, reader->system->topology.atom_count)};
    bool ok = add_by_numbers(&group, block) && add_by_names(&group, block) && add_by_file(&group, block);
    free(group.has);
    *size = reader->system->bias_member_count - first;
    return ok && (*size > 0 || text_fail(colvars_at(reader, block), reader->error,
                                         "%s names no atom; give it atomNumbers or atomsFile", keyword));
}

static int by_atom(const void *one, const void *other)
{
    return ((const struct bias_member *)one)->atom - ((const struct bias_member *)other)->atom;
}

/* The file has either one position for each atom of the group, in the order of their numbers, or, without a column,
   those of all atoms. */
bool colvars_read_references(const struct colvars_reader *reader, struct block_entry *component,
                             const struct bias *bias)
{
    const struct block_entry *file = colvars_require(reader, component, "refPositionsFile", false);
    const struct block_entry *column = blocks_take_value(component, "refPositionsCol");
    struct bias_member *group = reader->system->bias_members + bias->first_member, *references = NULL;
    int size = bias->group_size[0], count = 0;
    qsort(group, size, sizeof *group, by_atom);
    bool ok = file && read_marked(reader, component, file, column, "refPositionsColValue", &references, &count);
    if (ok && count != size && (column || count <= group[size - 1].atom))
        ok = text_fail(colvars_at(reader, file), reader->error, "%s gives %d positions for a group of %d atoms",
                       file->value, count, size);
    for (int i = 0; ok && references && i < size; i++)
        group[i].reference = references[count == size ? i : group[i].atom].reference;
    free(references);
    return ok;
}
