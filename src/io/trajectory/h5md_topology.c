#include "io/trajectory/h5md_topology.h"

#include "base/memory.h"
#include "io/trajectory/h5md_layout.h"
#include "model/lj_types.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define ATOMS "/parameters/atoms"
#define LENNARD_JONES "/parameters/lennard_jones"
#define MEMBER(name) offsetof(struct atom, name), sizeof(((struct atom *)0)->name)

enum field_kind { FIELD_REAL, FIELD_INTEGER, FIELD_TEXT };

struct field {
    const char *path;
    size_t offset, size;
    enum field_kind kind;
    const char *unit;
};

static const struct field fields[] = {
    {H5MD_PARTICLES "/mass", MEMBER(mass), FIELD_REAL, "u"},
    {H5MD_PARTICLES "/charge", MEMBER(charge), FIELD_REAL, "e"},
    {H5MD_PARTICLES "/species", MEMBER(element), FIELD_INTEGER, NULL},
    {ATOMS "/name", MEMBER(name), FIELD_TEXT, NULL},
    {ATOMS "/type", MEMBER(type), FIELD_TEXT, NULL},
    {ATOMS "/residue", MEMBER(residue), FIELD_INTEGER, NULL},
    {ATOMS "/residue_name", MEMBER(residue_name), FIELD_TEXT, NULL},
    {ATOMS "/residue_id", MEMBER(residue_id), FIELD_INTEGER, NULL},
    {ATOMS "/insertion", MEMBER(insertion), FIELD_TEXT, NULL},
    {ATOMS "/segment", MEMBER(segment), FIELD_TEXT, NULL},
};

/* A file has these only if its topology had them. */
static const struct field pdb_fields[] = {
    {ATOMS "/occupancy", MEMBER(marks.occupancy), FIELD_REAL, NULL},
    {ATOMS "/beta", MEMBER(marks.beta), FIELD_REAL, NULL},
    {ATOMS "/chain", MEMBER(marks.chain), FIELD_TEXT, NULL},
    {ATOMS "/altloc", MEMBER(marks.alternate), FIELD_TEXT, NULL},
};
static const struct field lj_type_field = {LENNARD_JONES "/type", MEMBER(lj_type), FIELD_INTEGER, NULL};

/* The arrays of a topology that join atoms into molecules. Each item starts with `width` atom indices. */
struct connection {
    const char *path;
    void **items;
    int *count;
    size_t size;
    int width;
};
enum { CONNECTIONS = 3 };

static void list_connections(struct topology *topology, struct connection connections[CONNECTIONS])
{
    connections[0] = (struct connection){"/connectivity/bonds", (void **)&topology->bonds, &topology->bond_count,
                                         sizeof(struct bond), 2};
    connections[1] = (struct connection){"/connectivity/constraints", (void **)&topology->constraints,
                                         &topology->constraint_count, sizeof(struct constraint), 2};
    connections[2] = (struct connection){"/connectivity/sites", (void **)&topology->sites, &topology->site_count,
                                         sizeof(struct virtual_site), 4};
}

static hid_t field_type(struct hdf5_scope *scope, const struct field *field)
{
    if (field->kind != FIELD_TEXT)
        return field->kind == FIELD_REAL ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT;
    hid_t type = hdf5_string_type(scope, field->size);
    hdf5_check(scope, H5Tset_strpad(type, H5T_STR_NULLPAD)); /* An insertion code has no room for a terminator. */
    return type;
}

static void write_field(struct hdf5_scope *scope, hid_t file, const struct field *field,
                        const struct h5md_description *description)
{
    const struct topology *topology = description->topology;
    int count = description->selection ? description->selection_count : description->atom_count;
    int residues = topology->atoms[topology->atom_count - 1].residue + 1;
    char *column = memory_allocate(count, field->size);
    for (int i = 0; i < count; i++) {
        int index = description->selection ? description->selection[i] : i;
        struct atom atom = topology->atoms[index % topology->atom_count];
        atom.residue += index / topology->atom_count * residues;
        const char *value = (const char *)&atom + field->offset;
        memcpy(column + i * field->size, value, field->kind == FIELD_TEXT ? strnlen(value, field->size) : field->size);
    }
    hid_t dataset = hdf5_add_dataset(scope, file, field->path, field_type(scope, field), 1, &(hsize_t){count}, column);
    hdf5_add_text(scope, dataset, "unit", field->unit);
    free(column);
}

/* `stored` gives each atom's index in the file, or -1. */
static void write_connection(struct hdf5_scope *scope, hid_t file, const struct connection *connection,
                             const struct h5md_description *description, const int *stored)
{
    int per_copy = description->topology->atom_count, copies = description->atom_count / per_copy;
    int *rows = TS_NEW(int, (size_t)copies * * connection->count * connection->width), *row = rows;
    for (int copy = 0; copy < copies; copy++)
        for (int item = 0; item < *connection->count; item++) {
            const int *atoms = (const void *)((const char *)*connection->items + item * connection->size);
            bool kept = true;
            for (int i = 0; i < connection->width; i++) {
                row[i] = stored[copy * per_copy + atoms[i]];
                kept = kept && row[i] >= 0;
            }
            row += kept ? connection->width : 0;
        }
    hsize_t shape[] = {(row - rows) / connection->width, connection->width};
    hid_t dataset = hdf5_add_dataset(scope, file, connection->path, H5T_NATIVE_INT, 2, shape, rows);
    hobj_ref_t particles = 0;
    hdf5_check(scope, H5Rcreate(&particles, file, H5MD_PARTICLES, H5R_OBJECT, -1));
    hdf5_add_attribute(scope, dataset, "particles_group", H5T_STD_REF_OBJ, 0, &particles);
    free(rows);
}

static void write_lennard_jones(struct hdf5_scope *scope, hid_t file, const struct h5md_description *description)
{
    const struct topology *topology = description->topology;
    const hsize_t types = topology->lj_type_count, shape[] = {types, types};
    double *a = TS_NEW(double, types *types), *b = TS_NEW(double, types *types);
    for (size_t pair = 0; pair < types * types; pair++) {
        a[pair] = topology->lj[pair].a;
        b[pair] = topology->lj[pair].b;
    }
    hid_t group = hdf5_add_group(scope, file, LENNARD_JONES);
    write_field(scope, file, &lj_type_field, description);
    hdf5_add_text(scope, hdf5_add_dataset(scope, group, "a", H5T_NATIVE_DOUBLE, 2, shape, a), "unit",
                  "kcal mol-1 Angstrom+12");
    hdf5_add_text(scope, hdf5_add_dataset(scope, group, "b", H5T_NATIVE_DOUBLE, 2, shape, b), "unit",
                  "kcal mol-1 Angstrom+6");
    free(a);
    free(b);
}

void h5md_topology_write(struct hdf5_scope *scope, hid_t file, const struct h5md_description *description)
{
    struct topology topology = *description->topology;
    TS_REQUIRE(topology.atom_count > 0 && description->atom_count % topology.atom_count == 0);
    double mass = 0;
    for (int atom = 0; atom < description->atom_count; atom++)
        mass += topology.atoms[atom % topology.atom_count].mass;
    hdf5_add_attribute(scope, hdf5_add_group(scope, file, ATOMS), "system_mass", H5T_NATIVE_DOUBLE, 0, &mass);
    for (int i = 0; i < TS_COUNT(fields); i++)
        write_field(scope, file, &fields[i], description);
    for (int i = 0; topology.atoms->marks.present && i < TS_COUNT(pdb_fields); i++)
        write_field(scope, file, &pdb_fields[i], description);
    /* Coefficients alone would misstate a system in which tables replace some of them. */
    if (topology.lj_type_count > 0 && topology.lj_type_count <= MOST_LJ_TYPES && topology.pair_table_count == 0)
        write_lennard_jones(scope, file, description);

    int *stored = TS_NEW(int, description->atom_count);
    for (int atom = 0; atom < description->atom_count; atom++)
        stored[atom] = description->selection ? -1 : atom;
    for (int i = 0; description->selection && i < description->selection_count; i++)
        stored[description->selection[i]] = i;
    struct connection connections[CONNECTIONS];
    list_connections(&topology, connections);
    hdf5_add_group(scope, file, "connectivity");
    for (int i = 0; i < CONNECTIONS; i++)
        write_connection(scope, file, &connections[i], description, stored);
    free(stored);
}

bool h5md_topology_exists(hid_t file)
{
    return hdf5_exists(file, ATOMS "/name");
}

/* A dataset of `width` items a row, or NULL if it has another shape or more rows than the file can hold. */
static void *read_list(struct hdf5_scope *scope, hid_t file, const char *path, hid_t type, int width, int *count)
{
    hid_t dataset = hdf5_keep(scope, H5Dopen2(file, path, H5P_DEFAULT));
    hsize_t shape[H5S_MAX_RANK] = {0, 1};
    int rank = hdf5_shape(scope, dataset, shape);
    size_t row_bytes = width * H5Tget_size(type);
    if (rank < 1 || rank > 2 || shape[1] != (hsize_t)width || shape[0] > INT_MAX ||
        !hdf5_can_hold(scope, dataset, (double)shape[0] * (double)row_bytes))
        return NULL;
    *count = (int)shape[0];
    void *rows = memory_allocate(*count, row_bytes);
    hdf5_check(scope, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows));
    return rows;
}

static bool read_field(struct hdf5_scope *scope, hid_t file, const struct field *field, struct topology *topology,
                       struct error *error)
{
    int count = 0;
    char *column = read_list(scope, file, field->path, field_type(scope, field), 1, &count);
    bool ok = column && count > 0 && (!topology->atoms || count == topology->atom_count);
    if (ok && !topology->atoms) {
        topology->atoms = TS_NEW(struct atom, count);
        topology->atom_count = count;
    }
    size_t bytes = field->size == NAME_SIZE ? NAME_SIZE - 1 : field->size;
    for (int i = 0; ok && i < count; i++)
        memcpy((char *)&topology->atoms[i] + field->offset, column + i * field->size, bytes);
    free(column);
    return ok || error_set(error, "%s does not have one entry for each atom", field->path);
}

static bool read_connection(struct hdf5_scope *scope, hid_t file, const struct connection *connection, int atom_count,
                            struct error *error)
{
    int *rows = read_list(scope, file, connection->path, H5T_NATIVE_INT, connection->width, connection->count);
    if (!rows)
        return error_set(error, "%s is not a list of %d atoms a row", connection->path, connection->width);
    *connection->items = memory_allocate(*connection->count, connection->size);
    bool ok = true;
    for (size_t i = 0; ok && i < (size_t)*connection->count * connection->width; i++) {
        int *atoms = (void *)((char *)*connection->items + i / connection->width * connection->size);
        atoms[i % connection->width] = rows[i];
        ok = (rows[i] >= 0 && rows[i] < atom_count) ||
             error_set(error, "%s names atom %d, but there are %d atoms", connection->path, rows[i], atom_count);
    }
    free(rows);
    return ok;
}

static bool read_pdb_fields(struct hdf5_scope *scope, hid_t file, struct topology *topology, struct error *error)
{
    for (int i = 0; i < TS_COUNT(pdb_fields); i++)
        if (!read_field(scope, file, &pdb_fields[i], topology, error))
            return false;
    for (int atom = 0; atom < topology->atom_count; atom++)
        topology->atoms[atom].marks.present = true;
    return true;
}

static bool read_lennard_jones(struct hdf5_scope *scope, hid_t file, struct topology *topology, struct error *error)
{
    hsize_t shape[H5S_MAX_RANK] = {0};
    hdf5_shape(scope, hdf5_keep(scope, H5Dopen2(file, LENNARD_JONES "/a", H5P_DEFAULT)), shape);
    int types = shape[0] <= MOST_LJ_TYPES ? (int)shape[0] : 0, a_rows = 0, b_rows = 0;
    double *a = read_list(scope, file, LENNARD_JONES "/a", H5T_NATIVE_DOUBLE, types, &a_rows);
    double *b = read_list(scope, file, LENNARD_JONES "/b", H5T_NATIVE_DOUBLE, types, &b_rows);
    bool ok = a && b && a_rows == types && b_rows == types && read_field(scope, file, &lj_type_field, topology, error);
    topology->lj = TS_NEW(struct lj_pair, ok ? types * types : 0);
    topology->lj_type_count = types;
    for (int pair = 0; ok && pair < types * types; pair++) {
        topology->lj[pair] = (struct lj_pair){a[pair], b[pair], 0};
        ok = isfinite(a[pair]) && isfinite(b[pair]);
    }
    for (int atom = 0; ok && atom < topology->atom_count; atom++)
        ok = topology->atoms[atom].lj_type >= 0 && topology->atoms[atom].lj_type < types;
    free(a);
    free(b);
    return ok || error_set(error, LENNARD_JONES " is damaged; give a topology with --top");
}

/* The file keeps the numbers of the whole system, which have gaps under a selection. */
static void renumber_residues(struct topology *topology)
{
    int residue = -1, previous = 0;
    for (int i = 0; i < topology->atom_count; i++) {
        residue += i == 0 || topology->atoms[i].residue != previous;
        previous = topology->atoms[i].residue;
        topology->atoms[i].residue = residue;
    }
}

bool h5md_topology_read(hid_t file, struct topology *topology, struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    struct connection connections[CONNECTIONS];
    *topology = (struct topology){0};
    list_connections(topology, connections);
    bool ok = true;
    for (int i = 0; ok && i < TS_COUNT(fields); i++)
        ok = read_field(&scope, file, &fields[i], topology, error);
    for (int i = 0; ok && i < CONNECTIONS; i++)
        ok = read_connection(&scope, file, &connections[i], topology->atom_count, error);
    ok = ok && (!hdf5_exists(file, pdb_fields[0].path) || read_pdb_fields(&scope, file, topology, error)) &&
         (!hdf5_exists(file, LENNARD_JONES) || read_lennard_jones(&scope, file, topology, error));
    ok = hdf5_end(&scope, error) && ok;
    if (ok)
        renumber_residues(topology);
    else
        topology_clear(topology);
    return ok;
}
