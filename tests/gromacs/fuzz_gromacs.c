#include "base/memory.h"
#include "io/gromacs/gromacs.h"
#include "io/output_file.h"
#include "io/structure/structure.h"
#include "io/text.h"
#include "support/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

#define FILES "tests/gromacs/files/"

/* A valid topology may ask for millions of molecules, or include any file on the disk. */
static bool is_modest(const char *path, struct error *error)
{
    size_t size = 0;
    char *bytes = file_read(path, &size, error);
    bool modest = bytes && !strstr(bytes, "\"/") && !strstr(bytes, "</") && !strstr(bytes, "..");
    for (const char *at = modest ? strcasestr(bytes, "molecules") : NULL; at && *at; at++)
        modest &= strspn(at, "0123456789") < 5;
    free(bytes);
    return modest || error_set(error, "not tried");
}

static bool read_with_macros(const char *path, const char *macros, struct error *error)
{
    struct topology topology;
    setenv("GMXLIB", TS_SOURCE_DIR "/" FILES, 1);
    return is_modest(path, error) && fuzz_check_topology(gromacs_read_top(path, macros, &topology, error), &topology);
}

static bool read_top(const char *path, struct error *error)
{
    return read_with_macros(path, "FORCE=1000", error);
}

/* A macro could stand for the number of molecules. */
static bool read_macros(const char *path, struct error *error)
{
    size_t size = 0;
    char *macros = file_read(path, &size, error);
    bool ok = macros && (!strstr(macros, "2=") || error_set(error, "not tried")) &&
              read_with_macros(TS_SOURCE_DIR "/" FILES "gromos.top", macros, error);
    free(macros);
    return ok;
}

static bool read_parameters(const char *path, struct error *error)
{
    char *top = memory_format("%s.top", path);
    FILE *file = output_file_create(top, error);
    TS_REQUIRE(file);
    fputs("#include \"parameters.itp\"\n#include \"mixture.top\"\n", file);
    bool ok = output_file_close(file, top, error) && is_modest(path, error) && read_top(top, error);
    remove(top);
    free(top);
    return ok;
}

static bool read_gro(const char *path, struct error *error)
{
    struct topology names;
    struct frame_list list;
    bool ok = structure_read_atoms(path, &names, error);
    bool has_frames = structure_read_frames(path, &list, &(struct error){""});
    for (int i = 0; ok && has_frames && i < list.count; i++)
        TS_REQUIRE(list.frames[i].atom_count == names.atom_count);
    frame_list_clear(&list);
    return fuzz_check_topology(ok, &names);
}

const struct fuzz_target fuzz_targets[] = {
    {"gromacs_top", FILES "mixture.top", read_top},
    {"gromacs_parameters", FILES "made-up.ff/parameters.itp", read_parameters},
    {"gromos_top", FILES "gromos.top", read_top},
    {"gromacs_macros", FILES "macros.txt", read_macros},
    {"gro", FILES "mixture.gro", read_gro},
    {0},
};
