/* Tells structure files apart by their content, because users give most endings to more than one format. */
#include "io/gromacs/gromacs.h"
#include "io/netcdf_header.h"
#include "io/structure/psf.h"
#include "io/structure/readers.h"
#include "model/elements.h"

#include <stdlib.h>
#include <string.h>

enum format { FORMAT_PSF, FORMAT_PRMTOP, FORMAT_PDB, FORMAT_TOP, FORMAT_GRO, FORMAT_OTHER };

static bool has_ending(const char *path, const char *ending)
{
    const char *rest = strcasestr(path, ending);
    for (; rest; rest = strcasestr(rest + 1, ending))
        if (!rest[strlen(ending)] || !strcmp(rest + strlen(ending), ".gz"))
            return true;
    return false;
}

/* A gro file and an Amber restart both start with a free title and a count, so there the ending decides. */
static enum format format_of(const struct text *text)
{
    const char *start = text->next + strspn(text->next, " \t\r\n");
    if (has_ending(text->path, ".gro"))
        return FORMAT_GRO;
    if (text_starts_with(start, "PSF") && strstr(start, "!NATOM"))
        return FORMAT_PSF;
    if (text_starts_with(start, "%VERSION") || text_starts_with(start, "%FLAG"))
        return FORMAT_PRMTOP;
    for (const char *line = start; *line; line += strspn(line, " \t\r\n")) {
        bool may_be_title = line == start && !has_ending(text->path, ".pdb");
        if (!may_be_title && (text_starts_with(line, "ATOM") || text_starts_with(line, "HETATM")))
            return FORMAT_PDB;
        line += strcspn(line, "\r\n");
    }
    /* No line starts with an atom. The PDB reader can say why. */
    if (has_ending(text->path, ".pdb") && (strstr(start, "ATOM") || strstr(start, "HETATM")))
        return FORMAT_PDB;
    return has_ending(text->path, ".top") || has_ending(text->path, ".itp") ? FORMAT_TOP : FORMAT_OTHER;
}

static bool read_psf_atoms(struct text *text, struct topology *topology, struct error *error)
{
    struct psf psf;
    bool ok = psf_parse(text, false, &psf, error);
    if (ok) {
        *topology = psf.topology;
        psf.topology = (struct topology){0};
    }
    psf_clear(&psf);
    return ok;
}

/* Either result may be NULL. */
static bool read_pdb(struct text *text, struct topology *topology, struct frame *frame, struct error *error)
{
    struct pdb pdb;
    if (!pdb_parse(text, 0, &pdb, error))
        return false;
    if (topology) {
        *topology = pdb.topology;
        pdb.topology = (struct topology){0};
    }
    if (frame) {
        *frame = pdb.frame;
        pdb.frame = (struct frame){0};
    }
    pdb_clear(&pdb);
    return true;
}

static bool read_gro_atoms(const char *path, struct topology *topology, struct error *error)
{
    struct frame frame = {0};
    bool ok = gromacs_read_gro(path, topology, &frame, error);
    frame_clear(&frame);
    for (int i = 0; i < topology->atom_count; i++) {
        struct atom *atom = &topology->atoms[i];
        atom->element = element_from_name(atom->name, atom->residue_name);
        atom->mass = element_mass(atom->element);
    }
    return ok;
}

static bool read_atoms(struct text *text, struct topology *topology, struct error *error)
{
    switch (format_of(text)) {
    case FORMAT_PSF:
        return read_psf_atoms(text, topology, error);
    case FORMAT_PRMTOP:
        return amber_parse_atoms(text, topology, error);
    case FORMAT_PDB:
        return read_pdb(text, topology, NULL, error);
    case FORMAT_TOP:
        return gromacs_read_top(text->path, NULL, topology, error);
    case FORMAT_GRO:
        return read_gro_atoms(text->path, topology, error);
    default:
        return error_set(error, "%s names no atoms; give a psf, prmtop, pdb, .top or .gro file", text->path);
    }
}

bool structure_read_atoms(const char *path, struct topology *topology, struct error *error)
{
    struct text text;
    *topology = (struct topology){0};
    bool ok = text_open(&text, path, error) && read_atoms(&text, topology, error);
    text_close(&text);
    return ok;
}

static bool read_text_frame(struct text *text, struct frame *frame, struct error *error)
{
    switch (format_of(text)) {
    case FORMAT_PDB:
        return read_pdb(text, NULL, frame, error);
    case FORMAT_GRO:
        return gromacs_read_gro(text->path, NULL, frame, error);
    case FORMAT_OTHER:
        return amber_parse_restart(text, frame, error) ||
               error_append(error, " (coordinates are read from pdb, .gro, NAMD binary and Amber restart files)");
    default:
        return error_set(error, "%s is a topology, which has no coordinates", text->path);
    }
}

bool structure_read_frame(const char *path, struct frame *frame, struct error *error)
{
    size_t size = 0;
    char *bytes = file_read(path, &size, error);
    *frame = (struct frame){0};
    if (!bytes)
        return false;
    bool netcdf = netcdf_has_signature(bytes, size);
    if (netcdf || memchr(bytes, '\0', size)) {
        bool ok = netcdf ? amber_parse_netcdf(path, bytes, size, frame, error)
                         : namd_parse_vectors(path, bytes, size, &frame->positions, &frame->atom_count, error);
        free(bytes);
        return ok;
    }
    struct text text;
    bool ok = text_adopt(&text, path, bytes, size, error) && read_text_frame(&text, frame, error);
    text_close(&text);
    return ok;
}
