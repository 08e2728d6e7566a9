#include "io/trajectory/h5md_layout.h"

#include "base/memory.h"
#include "io/trajectory/h5md_topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_CHUNK_BYTES = 4096, SMALL_CHUNK_ROWS = 256, IMAGE_INCREMENT = 1 << 20 };

size_t stored_size(enum stored_type type)
{
    return type == STORED_INT32 || type == STORED_FLOAT32 ? 4 : 8;
}

const char *h5md_section_path(enum h5md_section section)
{
    return section == H5MD_THERMO ? "/thermo" : "/analysis";
}

/* A group whose links all lie in its header, within one page: libhdf5 then adds a link with a single write. Tracking
   the order of creation is what selects this kind of group in the default file format. */
static hid_t add_extensible_group(struct hdf5_scope *scope, hid_t parent, const char *name, unsigned links)
{
    hid_t list = hdf5_keep(scope, H5Pcreate(H5P_GROUP_CREATE));
    hdf5_check(scope, H5Pset_obj_track_times(list, false));
    hdf5_check(scope, H5Pset_link_creation_order(list, H5P_CRT_ORDER_TRACKED));
    hdf5_check(scope, H5Pset_link_phase_change(list, links + 1, links));
    hdf5_check(scope, H5Pset_est_link_info(list, links, H5MD_MAX_NAME));
    return hdf5_keep(scope, H5Gcreate2(parent, name, H5P_DEFAULT, list, H5P_DEFAULT));
}

static void add_identity(struct hdf5_scope *scope, hid_t file, const struct h5md_description *description,
                         const struct h5md_parts *parts)
{
    hid_t h5md = hdf5_add_group(scope, file, "h5md"), creator = hdf5_add_group(scope, h5md, "creator");
    hdf5_add_attribute(scope, h5md, "version", H5T_NATIVE_INT, 2, (int[]){1, 1});
    hdf5_add_text(scope, hdf5_add_group(scope, h5md, "author"), "name", "unknown");
    hdf5_add_text(scope, creator, "name", "tessera");
    hdf5_add_text(scope, creator, "version", TS_VERSION);
    hid_t units = hdf5_add_group(scope, hdf5_add_group(scope, h5md, "modules"), "units");
    hdf5_add_attribute(scope, units, "version", H5T_NATIVE_INT, 2, (int[]){1, 0});

    hid_t parameters = hdf5_add_group(scope, file, "parameters");
    int stored = description->selection ? description->selection_count : description->atom_count;
    int version = parts->count ? H5MD_VERSION_IN_PARTS : H5MD_VERSION_SINGLE;
    hdf5_add_attribute(scope, parameters, "tessera_format", H5T_NATIVE_INT, 0, &version);
    if (parts->count) {
        hdf5_add_attribute(scope, parameters, "part_count", H5T_NATIVE_INT, 0, &parts->count);
        hdf5_add_text(scope, parameters, "part_folder", parts->folder);
    }
    hdf5_add_attribute(scope, parameters, "atom_count", H5T_NATIVE_INT, 0, &stored);
    if (description->deck) {
        hdf5_add_attribute(scope, parameters, "seed", H5T_NATIVE_UINT64, 0, &description->seed);
        hdf5_add_text(scope, parameters, "deck", description->deck);
    }
}

static void add_particles(struct hdf5_scope *scope, hid_t file, const struct h5md_description *description)
{
    hid_t particles = add_extensible_group(scope, hdf5_add_group(scope, file, "particles"), "trajectory", 32);
    hid_t box = add_extensible_group(scope, particles, "box", 32);
    const char *boundary[3];
    for (int axis = 0; axis < 3; axis++)
        boundary[axis] = description->periodic[axis] ? "periodic" : "none";
    hdf5_add_attribute(scope, box, "dimension", H5T_NATIVE_INT, 0, &(int){3});
    hdf5_add_attribute(scope, box, "boundary", hdf5_string_type(scope, H5T_VARIABLE), 3, (const void *)boundary);
    if (description->selection)
        hdf5_add_dataset(scope, particles, "id", H5T_NATIVE_INT, 1, &(hsize_t){description->selection_count},
                         description->selection);
    if (description->topology)
        h5md_topology_write(scope, file, description);
}

/* libhdf5 then places each object at the end of the file, and never declares more than it uses. */
static hid_t sequential_access(struct hdf5_scope *scope)
{
    hid_t list = hdf5_keep(scope, H5Pcreate(H5P_FILE_ACCESS));
    hdf5_check(scope, H5Pset_meta_block_size(list, 0));
    hdf5_check(scope, H5Pset_small_data_block_size(list, 0));
    hdf5_check(scope, H5Pset_file_locking(list, false, true)); /* Readers may hold the file. */
    /* The appender knows the oldest file format, which HDF5 2 no longer picks by itself. Only a virtual dataset
       takes anything from 1.10. */
    hdf5_check(scope, H5Pset_libver_bounds(list, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110));
    return list;
}

static hid_t create_in_memory(struct hdf5_scope *scope, size_t increment)
{
    hid_t access = sequential_access(scope), creation = hdf5_keep(scope, H5Pcreate(H5P_FILE_CREATE));
    hdf5_check(scope, H5Pset_obj_track_times(creation, false));
    hdf5_check(scope, H5Pset_fapl_core(access, increment, false));
    hdf5_check(scope, H5Pset_alignment(access, APPEND_PAGE / 2, APPEND_PAGE)); /* For the extensible groups. */
    char name[64];
    snprintf(name, sizeof name, "/in memory/%p", (void *)scope);
    return hdf5_keep(scope, H5Fcreate(name, H5F_ACC_TRUNC, creation, access));
}

/* Also ends the scope. */
static void *take_image(struct hdf5_scope *scope, hid_t file, size_t *size, struct error *error)
{
    hdf5_check(scope, H5Fflush(file, H5F_SCOPE_GLOBAL));
    ssize_t bytes = H5Fget_file_image(file, NULL, 0);
    *size = hdf5_check(scope, bytes) ? (size_t)bytes : 0;
    void *image = memory_allocate(*size, 1);
    hdf5_check(scope, H5Fget_file_image(file, image, *size));
    if (hdf5_end(scope, error))
        return image;
    free(image);
    return NULL;
}

void *h5md_layout_image(const struct h5md_description *description, const struct h5md_parts *parts, size_t *size,
                        struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = create_in_memory(&scope, IMAGE_INCREMENT);
    add_identity(&scope, file, description, parts);
    add_extensible_group(&scope, file, h5md_section_path(H5MD_ANALYSIS), H5MD_MAX_SERIES);
    add_extensible_group(&scope, file, h5md_section_path(H5MD_THERMO), H5MD_MAX_SERIES);
    add_particles(&scope, file, description);
    return take_image(&scope, file, size, error);
}

void *h5md_layout_mapping(const struct h5md_parts *parts, int64_t frames, size_t *size, struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = create_in_memory(&scope, APPEND_PAGE), list = hdf5_keep(&scope, H5Pcreate(H5P_DATASET_CREATE));
    hid_t joined = hdf5_keep(&scope, H5Screate_simple(3, (hsize_t[]){frames, parts->atom_count, 3}, NULL));
    for (int part = 0; part < parts->count; part++) {
        const hsize_t start = h5md_part_start(parts, part), origin[3] = {0}, one[3] = {1, 1, 1};
        const hsize_t block[3] = {frames, h5md_part_size(parts, part), 3};
        hid_t source = hdf5_keep(&scope, H5Screate_simple(3, block, NULL));
        /* The part may be longer by the time that it is read, so "all of it" would not do. */
        hdf5_check(&scope, H5Sselect_hyperslab(source, H5S_SELECT_SET, origin, NULL, one, block));
        hdf5_check(&scope, H5Sselect_hyperslab(joined, H5S_SELECT_SET, (hsize_t[]){0, start, 0}, NULL, one, block));
        char *path = h5md_part_path(parts->folder, part);
        hdf5_check(&scope, H5Pset_virtual(list, joined, path, H5MD_POSITIONS, source));
        free(path);
    }
    hdf5_keep(&scope, H5Dcreate2(file, "value", H5T_IEEE_F32LE, joined, H5P_DEFAULT, list, H5P_DEFAULT));
    return take_image(&scope, file, size, error);
}

static hid_t add_empty_dataset(struct hdf5_scope *scope, hid_t file, const struct h5md_element *element)
{
    hsize_t shape[APPEND_MAX_RANK] = {0}, limit[APPEND_MAX_RANK] = {H5S_UNLIMITED}, chunk[APPEND_MAX_RANK] = {1};
    size_t row_bytes = stored_size(element->type);
    for (int axis = 1; axis <= element->rank; axis++) {
        shape[axis] = limit[axis] = chunk[axis] = element->shape[axis - 1];
        row_bytes *= shape[axis];
    }
    hid_t list = hdf5_keep(scope, H5Pcreate(H5P_DATASET_CREATE));
    if (element->chunking == CHUNK_COMPRESSED_AXES) {
        chunk[element->rank] = 1;
        hdf5_check(scope, H5Pset_shuffle(list));
        hdf5_check(scope, H5Pset_deflate(list, 1));
    } else if (element->chunking == CHUNK_TRIANGLE) {
        shape[1] = 0;
        limit[1] = H5S_UNLIMITED;
        chunk[1] = TRIANGLE_PIECE;
    } else {
        chunk[0] = int_clamp((int)(SMALL_CHUNK_BYTES / row_bytes), 1, SMALL_CHUNK_ROWS);
    }
    if (element->chunking == CHUNK_NONE) {
        /* What other programs read if a part is missing. */
        hdf5_check(scope, H5Pset_fill_value(list, H5T_NATIVE_FLOAT, &(float){NAN}));
        hdf5_check(scope, H5Pset_layout(list, H5D_VIRTUAL));
    } else {
        hdf5_check(scope, H5Pset_chunk(list, element->rank + 1, chunk));
    }
    hdf5_check(scope, H5Pset_obj_track_times(list, false));
    const hid_t types[] = {H5T_STD_I32LE, H5T_STD_I64LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE};
    hid_t space = hdf5_keep(scope, H5Screate_simple(element->rank + 1, shape, limit));
    return hdf5_keep(scope, H5Dcreate_anon(file, types[element->type], space, list, H5P_DEFAULT));
}

static hid_t add_unnamed_element(struct hdf5_scope *scope, hid_t file, const hid_t *datasets, int element)
{
    hid_t list = hdf5_keep(scope, H5Pcreate(H5P_GROUP_CREATE));
    hdf5_check(scope, H5Pset_obj_track_times(list, false));
    hid_t group = hdf5_keep(scope, H5Gcreate_anon(file, list, H5P_DEFAULT));
    hdf5_check(scope, H5Oincr_refcount(group)); /* Or closing would delete it. */
    hdf5_check(scope, H5Olink(datasets[TABLE_STEP], group, "step", H5P_DEFAULT, H5P_DEFAULT));
    hdf5_check(scope, H5Olink(datasets[TABLE_TIME], group, "time", H5P_DEFAULT, H5P_DEFAULT));
    hdf5_check(scope, H5Olink(datasets[TABLE_VALUES + element], group, "value", H5P_DEFAULT, H5P_DEFAULT));
    return group;
}

static void describe_series(struct hdf5_scope *scope, hid_t group, const struct h5md_series *series)
{
    hdf5_add_text(scope, group, "kind", series->kind);
    hdf5_add_text(scope, group, "columns", series->columns);
    for (int i = 0; i < series->constant_count; i++) {
        const struct h5md_constant *constant = &series->constants[i];
        hdf5_add_dataset(scope, group, constant->name, H5T_NATIVE_DOUBLE, 1, &(hsize_t){constant->count},
                         constant->values);
    }
}

/* Builds the table where no reader can reach it. Its datasets come first, so that their headers share a page. */
static bool build_table(const char *path, struct h5md_table *table, const struct h5md_series *series,
                        hobj_ref_t *groups, struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = hdf5_keep(&scope, H5Fopen(path, H5F_ACC_RDWR, sequential_access(&scope)));
    hid_t datasets[TABLE_MAX_DATASETS] = {0};
    datasets[TABLE_STEP] = add_empty_dataset(&scope, file, &(struct h5md_element){.type = STORED_INT64});
    datasets[TABLE_TIME] = add_empty_dataset(&scope, file, &(struct h5md_element){.type = STORED_FLOAT64});
    for (int i = 0; i < table->element_count; i++)
        datasets[TABLE_VALUES + i] = add_empty_dataset(&scope, file, &table->elements[i]);
    for (int i = 0; i < TABLE_VALUES + table->element_count; i++)
        table->headers[i] = hdf5_address_of(&scope, datasets[i], ".");
    hdf5_add_text(&scope, datasets[TABLE_TIME], "unit", "ps");
    for (int i = 0; i < table->element_count; i++) {
        hid_t group = add_unnamed_element(&scope, file, datasets, i);
        groups[i] = hdf5_address_of(&scope, group, ".");
        hdf5_add_text(&scope, datasets[TABLE_VALUES + i], "unit", table->elements[i].unit);
        if (i > 0)
            continue;
        hdf5_add_attribute(&scope, group, "tessera_slot", H5T_NATIVE_INT, 0, &table->slot);
        hdf5_add_text(&scope, group, "tessera_row", table->summary);
        if (series)
            describe_series(&scope, group, series);
    }
    return hdf5_end(&scope, error);
}

/* The first element goes last, and with it the table exists. A kill before that may have left the others' names. */
static bool reveal_table(const char *path, const struct h5md_table *table, const hobj_ref_t *groups,
                         struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = hdf5_keep(&scope, H5Fopen(path, H5F_ACC_RDWR, sequential_access(&scope)));
    for (int i = table->element_count - 1; i >= 0 && !scope.failed; i--) {
        const char *name = table->elements[i].path;
        hid_t group = hdf5_keep(&scope, H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &groups[i]));
        if (i > 0 && hdf5_exists(file, name))
            hdf5_check(&scope, H5Ldelete(file, name, H5P_DEFAULT));
        hdf5_check(&scope, H5Olink(group, file, name, H5P_DEFAULT, H5P_DEFAULT));
        hdf5_check(&scope, H5Fflush(file, H5F_SCOPE_LOCAL));
    }
    return hdf5_end(&scope, error);
}

bool h5md_layout_add(const char *path, struct h5md_table *table, const struct h5md_series *series, struct error *error)
{
    hobj_ref_t groups[TABLE_MAX_ELEMENTS] = {0};
    return build_table(path, table, series, groups, error) && reveal_table(path, table, groups, error);
}

/* Returns NULL for a group that tessera did not make, which is left alone. */
static struct h5md_table *find_table(struct hdf5_scope *scope, hid_t file, const char *path, struct h5md_table *tables)
{
    int slot = -1;
    char *summary = hdf5_text(file, path, "tessera_row", 0);
    hdf5_number(file, path, "tessera_slot", H5T_NATIVE_INT, &slot);
    struct h5md_table *table = summary && slot >= 0 && slot < TABLE_SLOTS ? &tables[slot] : NULL;
    if (table) {
        *table = (struct h5md_table){.slot = slot, .element_count = 1};
        snprintf(table->summary, sizeof table->summary, "%s", summary);
        snprintf(table->elements[0].path, sizeof table->elements[0].path, "%s", path);
        hid_t group = hdf5_keep(scope, H5Gopen2(file, path, H5P_DEFAULT));
        table->headers[TABLE_STEP] = hdf5_address_of(scope, group, "step");
        table->headers[TABLE_TIME] = hdf5_address_of(scope, group, "time");
        table->headers[TABLE_VALUES] = hdf5_address_of(scope, group, "value");
    }
    free(summary);
    return table;
}

static void find_tables(struct hdf5_scope *scope, hid_t file, struct h5md_table *tables)
{
    static const char *const companions[] = {H5MD_PARTICLES "/box/edges/value", H5MD_PARTICLES "/velocity/value",
                                             H5MD_PARTICLES "/force/value"};
    struct h5md_table *frames = find_table(scope, file, H5MD_PARTICLES "/position", tables);
    for (int i = 0; frames && i < TS_COUNT(companions); i++)
        if (hdf5_exists(file, companions[i]))
            frames->headers[TABLE_VALUES + frames->element_count++] = hdf5_address_of(scope, file, companions[i]);
    for (enum h5md_section section = H5MD_ANALYSIS; section <= H5MD_THERMO; section++) {
        int count = 0;
        char **names = hdf5_names(file, h5md_section_path(section), &count);
        for (int i = 0; i < count; i++) {
            char *path = memory_format("%s/%s", h5md_section_path(section), names[i]);
            find_table(scope, file, path, tables);
            free(path);
            free(names[i]);
        }
        free((void *)names);
    }
}

bool h5md_layout_version(hid_t file, int *version, struct error *error)
{
    *version = 0;
    hdf5_number(file, "/parameters", "tessera_format", H5T_NATIVE_INT, version);
    return *version <= H5MD_FORMAT_VERSION ||
           error_set(error, "it has format version %d, and this tessera knows up to %d; use a newer tessera", *version,
                     H5MD_FORMAT_VERSION);
}

bool h5md_layout_parts(hid_t file, struct h5md_parts *parts, struct error *error)
{
    *parts = (struct h5md_parts){0};
    char *folder = hdf5_text(file, "/parameters", "part_folder", 0);
    if (!folder)
        return true;
    hdf5_number(file, "/parameters", "part_count", H5T_NATIVE_INT, &parts->count);
    hdf5_number(file, "/parameters", "atom_count", H5T_NATIVE_INT, &parts->atom_count);
    bool ok = snprintf(parts->folder, sizeof parts->folder, "%s", folder) < (int)sizeof parts->folder &&
              !strchr(folder, '/') && parts->count > 1 && parts->count <= int_min(parts->atom_count, H5MD_MOST_PARTS);
    free(folder);
    return ok || error_set(error, "what it says of its parts is damaged");
}

bool h5md_layout_find(const char *path, int atom_count, struct h5md_table tables[TABLE_SLOTS], struct h5md_parts *parts,
                      struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = hdf5_keep(&scope, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    int version = 0, stored = 0;
    hdf5_number(file, "/parameters", "atom_count", H5T_NATIVE_INT, &stored);
    bool ok = h5md_layout_version(file, &version, error);
    if (ok && version == 0)
        ok = error_set(error, "tessera did not write it");
    if (ok && stored != atom_count)
        ok = error_set(error, "it holds %d atoms, not %d", stored, atom_count);
    ok = ok && h5md_layout_parts(file, parts, error);
    if (ok)
        find_tables(&scope, file, tables);
    return hdf5_end(&scope, error) && ok;
}
