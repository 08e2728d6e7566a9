#include "run/snapshot.h"

#include "base/memory.h"
#include "base/units.h"
#include "io/output_file.h"
#include "io/safe_file.h"
#include "io/structure/structure.h"

#include <stdlib.h>

/* PDB files hold velocities in Å/ps. */
static double text_scale(enum snapshot_file file)
{
    return file == SNAPSHOT_VEL ? 1000 / FS_PER_TIME_UNIT : 1;
}

char *snapshot_path(const char *base, enum snapshot_file file, bool old)
{
    static const char *const endings[SNAPSHOT_FILES] = {"coor", "vel", "xsc", "force", "colvars.state"};
    return memory_format("%s.%s%s", base, endings[file], old ? ".old" : "");
}

static bool write_text(const char *path, const char *text, struct error *error)
{
    FILE *file = output_file_create(path, error);
    if (!file)
        return false;
    fputs(text, file);
    return output_file_close(file, path, error);
}

static bool write_file(const char *path, enum snapshot_file file, const struct snapshot *snapshot,
                       const struct topology *topology, const struct frame *frame, struct error *error)
{
    if (file == SNAPSHOT_COLVARS)
        return write_text(path, snapshot->colvars_state, error);
    if (file == SNAPSHOT_XSC) {
        struct extended_system extended = {frame->step, frame->cell, snapshot->has_strain_rate, snapshot->strain_rate};
        return xsc_write(path, &extended, error);
    }
    const struct dvec3 *vectors = file == SNAPSHOT_COOR  ? frame->positions
                                  : file == SNAPSHOT_VEL ? frame->velocities
                                                         : frame->forces;
    if (snapshot->binary || file == SNAPSHOT_FORCE)
        return namd_write_vectors(path, vectors, frame->atom_count, error);
    return pdb_write(path, topology, &frame->cell, vectors, frame->atom_count, text_scale(file), error);
}

bool snapshot_write(const struct snapshot *snapshot, const struct topology *topology, const struct frame *frame,
                    struct error *error)
{
    char *paths[SNAPSHOT_FILES] = {0};
    bool ok = true;
    for (int file = 0; ok && file < SNAPSHOT_FILES; file++) {
        if (!(snapshot->files & 1 << file))
            continue;
        paths[file] = snapshot_path(snapshot->base, file, false);
        char *draft = file_draft_name(paths[file]);
        ok = write_file(draft, file, snapshot, topology, frame, error);
        free(draft);
    }
    for (int file = 0; file < SNAPSHOT_FILES; file++) {
        if (!paths[file])
            continue;
        char *old = snapshot->keeps_old ? snapshot_path(snapshot->base, file, true) : NULL;
        ok = ok && file_publish(paths[file], old, error);
        if (!ok)
            file_discard_draft(paths[file]);
        free(old);
        free(paths[file]);
    }
    return ok;
}

static bool read_text_vectors(const char *path, int count, double scale, struct dvec3 **vectors, struct error *error)
{
    struct pdb pdb;
    if (!pdb_read_matching(path, count, &pdb, error))
        return false;
    *vectors = TS_NEW(struct dvec3, count);
    for (int i = 0; i < count; i++)
        (*vectors)[i] = dvec3_scale(pdb.frame.positions[i], 1 / scale);
    pdb_clear(&pdb);
    return true;
}

static bool read_vectors(const struct snapshot *snapshot, enum snapshot_file file, int count, struct dvec3 **vectors,
                         struct error *error)
{
    char *path = snapshot_path(snapshot->base, file, false);
    bool ok = snapshot->binary ? namd_read_vectors(path, count, vectors, &count, error)
                               : read_text_vectors(path, count, text_scale(file), vectors, error);
    free(path);
    return ok;
}

bool snapshot_read(struct snapshot *snapshot, int atom_count, struct frame *frame, struct error *error)
{
    *frame = (struct frame){.atom_count = atom_count};
    struct extended_system extended = {0};
    char *path = snapshot_path(snapshot->base, SNAPSHOT_XSC, false);
    bool ok = read_vectors(snapshot, SNAPSHOT_COOR, atom_count, &frame->positions, error) &&
              read_vectors(snapshot, SNAPSHOT_VEL, atom_count, &frame->velocities, error) &&
              xsc_read(path, &extended, error);
    free(path);
    frame->cell = extended.cell;
    snapshot->has_strain_rate = extended.has_strain_rate;
    snapshot->strain_rate = extended.strain_rate;
    return ok;
}
