/* The parsers that tessera wrote itself. libhdf5 parses H5MD, but for the index of its rows. */
#include "io/text.h"
#include "io/trajectory/h5md_layout.h"
#include "io/trajectory/h5md_units.h"
#include "io/trajectory/trajectory.h"
#include "support/fuzz/fuzz.h"
#include "trajectory/sample_run.h"

#include <stdlib.h>

#define FILES "tests/trajectory/files/"

static bool read_frames(const char *path, struct error *error)
{
    struct trajectory *trajectory = trajectory_open((char *[]){(char *)path}, 1, ALL_FRAMES, error);
    struct frame frame = {0};
    bool ok = trajectory;
    for (int64_t index = ok ? trajectory_frame_count(trajectory) : 0; ok && index-- > 0;) {
        ok = trajectory_read(trajectory, index, &frame, error);
        for (int atom = 0; ok && atom < frame.atom_count; atom++)
            TS_REQUIRE(!isnan(dvec3_length(frame.positions[atom])));
    }
    frame_clear(&frame);
    trajectory_close(trajectory);
    return ok;
}

static bool read_unit(const char *path, struct error *error)
{
    size_t size = 0;
    double factor = 0;
    char *unit = file_read(path, &size, error);
    bool ok = unit && (h5md_unit_factor(unit, &factor) || error_set(error, "unknown unit"));
    TS_REQUIRE(!ok || (factor > 0 && isfinite(factor)));
    free(unit);
    return ok;
}

/* What a resume reads of dataset headers and chunk indices, at the addresses that they have in the sound file. */
static bool attach_tables(const char *path, struct error *error)
{
    static struct h5md_table tables[TABLE_SLOTS];
    if (!tables[FRAMES_SLOT].element_count)
        TS_REQUIRE(h5md_layout_find(TS_SOURCE_DIR "/" FILES "version_1.h5md", SAMPLE_ATOMS, tables,
                                    &(struct h5md_parts){0}, error));
    struct appender appender = {0};
    struct growing_table growing;
    bool ok = appender_open(&appender, binary_file_open(path, FILE_READ), error);
    for (const struct h5md_table *table = tables; ok && table < tables + TABLE_SLOTS; table++)
        ok = !table->element_count ||
             appender_attach(&appender, &growing, table->headers, TABLE_VALUES + table->element_count, 2, error);
    const struct h5md_table *frames = &tables[FRAMES_SLOT];
    hdf5_find_row(appender.file, frames->headers[TABLE_VALUES], 1, 3 * sizeof(float) * SAMPLE_ATOMS);
    binary_file_close(&appender.file);
    return ok;
}

const struct fuzz_target fuzz_targets[] = {
    {"dcd", FILES "small.dcd", read_frames},
    {"dcd_fixed_atoms", FILES "fixed_atoms.dcd", read_frames},
    {"xtc", FILES "small.xtc", read_frames},
    {"netcdf_trajectory", FILES "small.nc", read_frames},
    {"pdb_models", "tests/structure/files/models.pdb", read_frames},
    {"h5md_unit", FILES "unit.txt", read_unit},
    {"h5md_resume", FILES "version_1.h5md", attach_tables},
    {0},
};
