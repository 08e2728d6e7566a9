#include "base/memory.h"
#include "io/structure/structure.h"
#include "model/pair_tables.h"
#include "support/fuzz/fuzz.h"

#include <stdlib.h>
#include <unistd.h>

#define FILES "tests/structure/files/"

static bool read_prmtop(const char *path, struct error *error)
{
    struct topology topology;
    return fuzz_check_topology(amber_read_topology(path, NULL, &topology, error), &topology);
}

static bool read_charmm(const char *psf, const char *parameters, struct error *error)
{
    struct topology topology;
    struct charmm_options options = {
        .parameter_paths = &parameters, .parameter_count = 1, .exclude = EXCLUDE_SCALED_1_4};
    return fuzz_check_topology(charmm_read_topology(psf, &options, &topology, error), &topology);
}

static bool read_psf(const char *path, struct error *error)
{
    return read_charmm(path, TS_SOURCE_DIR "/" FILES "small.str", error);
}

static bool read_stream(const char *path, struct error *error)
{
    return read_charmm(TS_SOURCE_DIR "/" FILES "small.psf", path, error);
}

static bool read_tabulated(const char *names, const char *tables, struct error *error)
{
    bool ok = true;
    for (int cubic = 0; ok && cubic < 2; cubic++) {
        struct topology topology;
        struct charmm_options options = {.parameter_paths =
                                             (const char *[]){TS_SOURCE_DIR "/" FILES "small.str", names},
                                         .parameter_count = 2,
                                         .exclude = EXCLUDE_SCALED_1_4,
                                         .tables = {tables, cubic, 4}};
        ok = charmm_read_topology(TS_SOURCE_DIR "/" FILES "small.psf", &options, &topology, error);
        for (int table = 1; table <= topology.pair_table_count; table++)
            for (int r = 0; r <= 8; r++)
                pair_tables_at(&topology, table, r / 2.0);
        fuzz_check_topology(ok, &topology);
    }
    return ok;
}

static bool read_tables(const char *path, struct error *error)
{
    return read_tabulated(TS_SOURCE_DIR "/" FILES "tables.str", path, error);
}

static bool read_table_names(const char *path, struct error *error)
{
    return read_tabulated(path, TS_SOURCE_DIR "/" FILES "tables.txt", error);
}

static bool read_charges(const char *path, struct error *error)
{
    double *charges = charges_read(path, 4, error);
    bool ok = charges != NULL;
    free(charges);
    return ok;
}

static bool read_xplor(const char *path, struct error *error)
{
    struct topology topology;
    struct charmm_options options = {
        .parameter_paths = &path, .parameter_count = 1, .xplor = true, .exclude = EXCLUDE_1_3};
    return fuzz_check_topology(charmm_read_topology(TS_SOURCE_DIR "/" FILES "xplor.psf", &options, &topology, error),
                               &topology);
}

static bool read_atoms(const char *path, struct error *error)
{
    struct topology topology;
    return fuzz_check_topology(structure_read_atoms(path, &topology, error), &topology);
}

static bool read_frame(const char *path, struct error *error)
{
    struct frame frame;
    bool ok = structure_read_frame(path, &frame, error);
    for (int atom = 0; atom < frame.atom_count; atom++)
        TS_REQUIRE(!isnan(dvec3_length(frame.positions[atom])));
    frame_clear(&frame);
    return ok;
}

static bool read_xsc(const char *path, struct error *error)
{
    struct extended_system extended;
    return xsc_read(path, &extended, error);
}

static bool read_extra_bonds(const char *path, struct error *error)
{
    struct topology topology = {.atom_count = 12};
    bool ok = extra_bonds_read(path, true, &topology, error);
    fuzz_check_topology(true, &topology);
    return ok;
}

static bool read_colvars(const char *path, struct error *error)
{
    struct system system = {.topology = {.atoms = TS_NEW(struct atom, 12), .atom_count = 12}};
    system.topology.atoms[7] = (struct atom){.residue_id = 1, .name = "OH2", .segment = "WAT"};
    struct colvars colvars = colvars_defaults();
    char *folder = getcwd(NULL, 0);
    TS_REQUIRE(folder && chdir(TS_SOURCE_DIR "/" FILES) == 0);
    bool ok = colvars_read(path, &colvars, &system, error);
    TS_REQUIRE(chdir(folder) == 0);
    free(folder);
    for (int i = 0; i < system.bias_member_count; i++)
        TS_REQUIRE(system.bias_members[i].atom >= 0 && system.bias_members[i].atom < 12);
    colvars_clear(&colvars);
    system_clear(&system);
    return ok;
}

const struct fuzz_target fuzz_targets[] = {
    {"prmtop", FILES "chamber.prmtop", read_prmtop},
    {"rst7", FILES "small.rst7", read_frame},
    {"ncrst", FILES "small.ncrst", read_frame},
    {"psf", FILES "small.psf", read_psf},
    {"charmm_parameters", FILES "small.str", read_stream},
    {"xplor_parameters", FILES "small.xplor", read_xplor},
    {"pdb", FILES "small.pdb", read_atoms},
    {"coor", FILES "small.coor", read_frame},
    {"xsc", FILES "small.xsc", read_xsc},
    {"extra_bonds", FILES "extra_bonds.txt", read_extra_bonds},
    {"colvars", FILES "restraints.col", read_colvars},
    {"colvars_walls", FILES "walls.col", read_colvars},
    {"pair_tables", FILES "tables.txt", read_tables},
    {"pair_table_names", FILES "tables.str", read_table_names},
    {"charges", FILES "charges.txt", read_charges},
    {0},
};
