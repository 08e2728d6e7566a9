/* The part of the Colvars language that CHARMM-GUI's decks use: distanceZ and rmsd under harmonic restraints. */
#include "base/memory.h"
#include "io/structure/blocks.h"
#include "io/structure/structure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct reader {
    struct text *text;
    struct colvars *colvars;
    struct system *system;
    struct error *error;
};

/* The text, with messages pointed at this entry's line. */
static const struct text *at(const struct reader *reader, const struct block_entry *entry)
{
    reader->text->line_number = entry->line_number;
    return reader->text;
}

/* `known` has a blank before and after each keyword. */
static bool check_keywords(const struct reader *reader, const struct block_entry *block, const char *known)
{
    if (block->value)
        return text_fail(at(reader, block), reader->error, "%s needs a block in braces", block->keyword);
    for (int i = 0; i < block->entry_count; i++) {
        const struct block_entry *entry = &block->entries[i];
        char word[64];
        snprintf(word, sizeof word, " %s ", entry->keyword);
        if (!strcasestr(known, word))
            return text_fail(at(reader, entry), reader->error,
                             "the Colvars keyword %.60s is not supported here; use only:%s", entry->keyword, known);
        for (int j = 0; block->keyword && j < i; j++)
            if (!strcasecmp(entry->keyword, block->entries[j].keyword))
                return text_fail(at(reader, entry), reader->error, "%s is given twice in one block", entry->keyword);
    }
    return true;
}

/* NULL, with a message, unless the block has the keyword with a block or else with a value. */
static struct block_entry *require(const struct reader *reader, struct block_entry *block, const char *keyword,
                                   bool with_block)
{
    struct block_entry *entry = blocks_take(block, keyword);
    if (entry && (with_block ? !entry->value : entry->value && *entry->value))
        return entry;
    text_fail(at(reader, entry ? entry : block), reader->error, "%s needs %s with a %s", block->keyword, keyword,
              with_block ? "block" : "value");
    return NULL;
}

/* Leaves the value alone if there is no entry. */
static bool read_real(const struct reader *reader, const struct block_entry *entry, double *value)
{
    return !entry || text_real(at(reader, entry), entry->value, entry->keyword, value, reader->error);
}

static bool read_vector(const struct reader *reader, struct block_entry *entry, struct dvec3 *vector)
{
    char *words[3];
    for (char *letter = entry->value; letter && *letter; letter++)
        if (strchr("(,)", *letter))
            *letter = ' ';
    if (!entry->value || text_split(entry->value, words, 3) != 3 || !text_to_real(words[0], &vector->x) ||
        !text_to_real(words[1], &vector->y) || !text_to_real(words[2], &vector->z))
        return text_fail(at(reader, entry), reader->error, "%s needs three numbers, as in ( 0.0, 0.0, 1.0 )",
                         entry->keyword);
    return true;
}

struct members {
    struct bias_member *items;
    int count;
};

/* The atoms of a PDB whose column has the value, or is not zero; all of them if no column is named. */
static bool read_marked(const struct reader *reader, const struct block_entry *file,
                        const struct block_entry *column_entry, const struct block_entry *value_entry,
                        struct members *members)
{
    enum pdb_column column = PDB_BETA;
    double wanted = 0;
    struct pdb pdb;
    if (!read_real(reader, value_entry, &wanted))
        return false;
    if (column_entry && !pdb_column_from_name(column_entry->value ? column_entry->value : "", &column, reader->error))
        return error_prefix(reader->error, "%s:%d: ", reader->text->path, column_entry->line_number);
    if (!pdb_read(file->value, &pdb, reader->error))
        return error_prefix(reader->error, "%s:%d: ", reader->text->path, file->line_number);
    int atom_count = pdb.frame.atom_count;
    for (int atom = 0; atom < atom_count; atom++) {
        double value = pdb_value(&pdb, column, atom);
        if (!column_entry || (wanted == 0 ? value != 0 : value == wanted))
            TS_APPEND(members->items, members->count, (struct bias_member){atom, pdb.frame.positions[atom]});
    }
    pdb_clear(&pdb);
    if (atom_count > reader->system->topology.atom_count)
        return text_fail(at(reader, file), reader->error, "%s has %d atoms, but the structure has only %d", file->value,
                         atom_count, reader->system->topology.atom_count);
    return members->count > 0 ||
           text_fail(at(reader, file), reader->error, "%s marks no atom with this column and value", file->value);
}

/* Adds the group's atoms to the system's members. A group may be a fixed point if `point` is not NULL. */
static bool read_group(const struct reader *reader, struct block_entry *component, const char *keyword, int *size,
                       struct dvec3 *point)
{
    struct block_entry *group = require(reader, component, keyword, true);
    if (!group ||
        !check_keywords(reader, group,
                        point ? " atomsFile atomsCol atomsColValue dummyAtom " : " atomsFile atomsCol atomsColValue "))
        return false;
    struct block_entry *dummy = blocks_take(group, "dummyAtom");
    if (dummy && point)
        return group->entry_count == 1
                   ? read_vector(reader, dummy, point)
                   : text_fail(at(reader, dummy), reader->error, "a group has either dummyAtom or atoms");
    const struct block_entry *file = require(reader, group, "atomsFile", false);
    const struct block_entry *column = file ? require(reader, group, "atomsCol", false) : NULL;
    struct members members = {0};
    struct system *system = reader->system;
    bool ok = column && read_marked(reader, file, column, blocks_take(group, "atomsColValue"), &members);
    system->bias_members = memory_resize(system->bias_members, (size_t)system->bias_member_count + members.count,
                                         sizeof(struct bias_member));
    for (int i = 0; i < members.count; i++)
        system->bias_members[system->bias_member_count++] = members.items[i];
    *size = members.count;
    free(members.items);
    return ok;
}

static bool read_distance_z(const struct reader *reader, struct block_entry *component, struct bias *bias)
{
    bias->kind = VARIABLE_DISTANCE_Z;
    bias->axis = dvec3_make(0, 0, 1);
    if (!check_keywords(reader, component, " main ref axis ") ||
        !read_group(reader, component, "main", &bias->group_size[0], NULL) ||
        !read_group(reader, component, "ref", &bias->group_size[1], &bias->point))
        return false;
    struct block_entry *axis = blocks_take(component, "axis");
    if (!axis)
        return true;
    if (!read_vector(reader, axis, &bias->axis))
        return false;
    double length = dvec3_length(bias->axis);
    bias->axis = dvec3_scale(bias->axis, 1 / length);
    return isnormal(length) || text_fail(at(reader, axis), reader->error, "the axis has no direction");
}

/* The reference file has either one position for each atom of the group, or, without a column, those of all atoms. */
static bool read_rmsd(const struct reader *reader, struct block_entry *component, struct bias *bias)
{
    bias->kind = VARIABLE_RMSD;
    if (!check_keywords(reader, component, " atoms refPositionsFile refPositionsCol refPositionsColValue ") ||
        !read_group(reader, component, "atoms", &bias->group_size[0], NULL))
        return false;
    const struct block_entry *file = require(reader, component, "refPositionsFile", false);
    const struct block_entry *column = blocks_take(component, "refPositionsCol");
    struct members references = {0};
    struct bias_member *group = reader->system->bias_members + bias->first_member;
    int size = bias->group_size[0];
    bool ok = file && read_marked(reader, file, column, blocks_take(component, "refPositionsColValue"), &references);
    if (ok && references.count != size && (column || references.count <= group[size - 1].atom))
        ok = text_fail(at(reader, file), reader->error, "%s gives %d positions for a group of %d atoms", file->value,
                       references.count, size);
    for (int i = 0; ok && references.items && i < size; i++)
        group[i].reference = references.items[references.count == size ? i : group[i].atom].reference;
    free(references.items);
    return ok;
}

static int add_bias(struct system *system, struct bias bias)
{
    system->biases = memory_resize(system->biases, (size_t)system->bias_count + 1, sizeof bias);
    system->biases[system->bias_count] = bias;
    return system->bias_count++;
}

static struct colvar *find_variable(const struct colvars *colvars, const char *name)
{
    for (int i = 0; i < colvars->variable_count; i++)
        if (!strcmp(colvars->variables[i].name, name))
            return &colvars->variables[i];
    return NULL;
}

static bool read_variable(const struct reader *reader, struct block_entry *block)
{
    struct colvars *colvars = reader->colvars;
    struct colvar variable = {.width = 1};
    if (!check_keywords(reader, block, " name width distanceZ rmsd ") ||
        !read_real(reader, blocks_take(block, "width"), &variable.width))
        return false;
    if (variable.width <= 0)
        return text_fail(at(reader, block), reader->error, "the width is %g, but must be positive", variable.width);
    const struct block_entry *name = blocks_take(block, "name");
    if (name &&
        (!name->value || !*name->value || strlen(name->value) >= sizeof variable.name || strpbrk(name->value, " \t")))
        return text_fail(at(reader, name), reader->error, "a name must be one word of at most %zu characters",
                         sizeof variable.name - 1);
    if (name)
        snprintf(variable.name, sizeof variable.name, "%s", name->value);
    else
        snprintf(variable.name, sizeof variable.name, "colvar%d", colvars->variable_count + 1);
    if (find_variable(colvars, variable.name))
        return text_fail(at(reader, block), reader->error, "there is already a colvar named %s", variable.name);
    struct block_entry *distance = blocks_take(block, "distanceZ"), *rmsd = blocks_take(block, "rmsd");
    if (!distance == !rmsd)
        return text_fail(at(reader, block), reader->error, "a colvar needs one component, distanceZ or rmsd");
    struct bias bias = {.first_member = reader->system->bias_member_count, .last_step = INT64_MAX};
    if (!(distance ? read_distance_z(reader, distance, &bias) : read_rmsd(reader, rmsd, &bias)))
        return false;
    variable.bias = add_bias(reader->system, bias);
    TS_APPEND(colvars->variables, colvars->variable_count, variable);
    return true;
}

static bool read_harmonic(const struct reader *reader, struct block_entry *block)
{
    double k = 1;
    if (!check_keywords(reader, block, " name colvars centers forceConstant ") ||
        !read_real(reader, blocks_take(block, "forceConstant"), &k))
        return false;
    struct block_entry *names = require(reader, block, "colvars", false);
    struct block_entry *centres = names ? require(reader, block, "centers", false) : NULL;
    if (!centres)
        return false;
    for (const char *name = text_word(&names->value); name; name = text_word(&names->value)) {
        struct colvar *variable = find_variable(reader->colvars, name);
        if (!variable)
            return text_fail(at(reader, names), reader->error, "there is no colvar named %.60s", name);
        struct bias bias = reader->system->biases[variable->bias];
        bias.k = k / (variable->width * variable->width);
        if (!text_real(at(reader, centres), text_word(&centres->value), "a centre", &bias.centre, reader->error))
            return false;
        if (variable->restrained)
            add_bias(reader->system, bias);
        else
            reader->system->biases[variable->bias] = bias;
        variable->restrained = true;
    }
    return !text_word(&centres->value) ||
           text_fail(at(reader, centres), reader->error, "there are more centers than colvars");
}

static bool read_interval(const struct reader *reader, struct block_entry *root, const char *keyword, int *interval)
{
    for (const struct block_entry *entry = blocks_take(root, keyword); entry; entry = blocks_take(root, keyword)) {
        if (!text_int(at(reader, entry), entry->value, keyword, interval, reader->error))
            return false;
        if (*interval < 0)
            return text_fail(at(reader, entry), reader->error, "%s is negative", keyword);
    }
    return true;
}

static bool read_each(const struct reader *reader, struct block_entry *root, const char *keyword,
                      bool (*read)(const struct reader *reader, struct block_entry *block))
{
    for (struct block_entry *block = blocks_take(root, keyword); block; block = blocks_take(root, keyword))
        if (!read(reader, block))
            return false;
    return true;
}

struct colvars colvars_defaults(void)
{
    return (struct colvars){.trajectory_interval = 100};
}

bool colvars_read(const char *path, struct colvars *colvars, struct system *system, struct error *error)
{
    struct text text;
    struct block_entry root = {0};
    const struct reader reader = {&text, colvars, system, error};
    bool ok = text_open(&text, path, error) && blocks_parse(&text, &root, error) &&
              check_keywords(&reader, &root, " colvarsTrajFrequency colvarsRestartFrequency colvar harmonic ") &&
              read_interval(&reader, &root, "colvarsTrajFrequency", &colvars->trajectory_interval) &&
              read_interval(&reader, &root, "colvarsRestartFrequency", &colvars->restart_interval) &&
              read_each(&reader, &root, "colvar", read_variable) &&
              read_each(&reader, &root, "harmonic", read_harmonic);
    blocks_clear(&root);
    text_close(&text);
    return ok;
}

void colvars_clear(struct colvars *colvars)
{
    free(colvars->variables);
    *colvars = colvars_defaults();
}
