#include "trajectory/sample_run.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

static const struct h5md_constant radii = {"radius", (const double[]){1, 2, 3}, 3};

const struct h5md_series sample_series[SAMPLE_SERIES] = {
    {.section = H5MD_THERMO, .name = "temperature", .unit = "K"},
    {.name = "array", .kind = "rdf", .rank = 2, .shape = {2, 3}, .constants = &radii, .constant_count = 1},
    {.name = "triangle", .kind = "rmsd-matrix", .unit = "Angstrom", .triangular = true, .single = true},
};

struct topology sample_topology(void)
{
    struct topology topology = {.atoms = TS_NEW(struct atom, SAMPLE_ATOMS), .atom_count = SAMPLE_ATOMS};
    for (int i = 0; i < SAMPLE_ATOMS; i++) {
        bool oxygen = i % 3 == 0;
        struct atom *atom = &topology.atoms[i];
        *atom = (struct atom){.mass = oxygen ? 16 : 1, .charge = oxygen ? -0.8 : 0.4, .element = oxygen ? 8 : 1};
        atom->residue = i / 3;
        atom->residue_id = 50 + i / 3;
        atom->insertion = i / 3 == 2 ? 'A' : '\0';
        snprintf(atom->name, NAME_SIZE, "%s", (const char *[]){"OH2", "H1", "H2"}[i % 3]);
        snprintf(atom->type, NAME_SIZE, oxygen ? "OT" : "HT");
        snprintf(atom->residue_name, NAME_SIZE, "TIP3");
        snprintf(atom->segment, NAME_SIZE, i < 6 ? "W1" : "ELEVEN_LONG");
        if (!oxygen)
            TS_APPEND(topology.bonds, topology.bond_count, (struct bond){.atoms = {i / 3 * 3, i}});
    }
    return topology;
}

struct h5md_description sample_description(const struct topology *topology)
{
    return (struct h5md_description){.topology = topology,
                                     .atom_count = SAMPLE_ATOMS,
                                     .periodic = {true, true, true},
                                     .deck = "timestep 2\nrun 100\n",
                                     .seed = 12345};
}

struct frame sample_frame(int64_t index)
{
    struct frame frame = {.atom_count = SAMPLE_ATOMS,
                          .step = SAMPLE_INTERVAL * index,
                          .time = 0.02 * (double)index,
                          .cell.edge = {{20 + 0.25 * (double)(index % 8), 0, 0}, {5, 20, 0}, {-5, 2.5, 20}},
                          .positions = TS_NEW(struct dvec3, SAMPLE_ATOMS),
                          .velocities = TS_NEW(struct dvec3, SAMPLE_ATOMS),
                          .forces = TS_NEW(struct dvec3, SAMPLE_ATOMS)};
    for (int i = 0; i < SAMPLE_ATOMS; i++) {
        frame.positions[i] = dvec3_make(i + 1, 0.25 * (double)(index % 4000), -0.5 * (i % 3));
        frame.velocities[i] = dvec3_make(0.125, -i, (double)(index % 7));
        frame.forces[i] = dvec3_make((double)(index % 5), 2, i);
    }
    return frame;
}

double sample_value(int64_t row, int column)
{
    return (double)(row % 1000) + column / 1024.0 + 1;
}

bool sample_append_frame(struct h5md_writer *writer, int64_t index, struct error *error)
{
    struct frame frame = sample_frame(index);
    bool ok = h5md_writer_append_frame(writer, &frame, error);
    frame_clear(&frame);
    return ok;
}

bool sample_append_row(struct h5md_writer *writer, int handle, int64_t row, struct error *error)
{
    int count = (int)row + 6;
    double *values = TS_NEW(double, count);
    for (int column = 0; column < count; column++)
        values[column] = sample_value(row, column);
    bool ok = h5md_writer_append_row(writer, handle, SAMPLE_INTERVAL * row, 0.02 * (double)row, values, error);
    free(values);
    return ok;
}
