#include "io/output_file.h"
#include "io/structure/structure.h"
#include "model/elements.h"

#include <ctype.h>
#include <string.h>

static const double largest_value = 99999;

/* Gives up decimals before it gives up the columns. */
static int decimals_for(double value)
{
    double size = value < 0 ? -10 * value : value;
    return size < 9999.99 ? 3 : size < 99999.9 ? 2 : 1;
}

/* In six columns. */
static void write_mark(FILE *file, double value)
{
    value = fmax(fmin(value, largest_value), -largest_value);
    double size = value < 0 ? -10 * value : value;
    fprintf(file, "%6.*f", size < 999.9 ? 2 : size < 9999 ? 1 : 0, value);
}

static void write_atom(FILE *file, const struct atom *atom, int index, struct dvec3 vector)
{
    const char *symbol = element_symbol(atom->element);
    char element[3] = "";
    for (int i = 0; symbol[i]; i++)
        element[i] = (char)toupper((unsigned char)symbol[i]);
    /* Names start in the second of their four columns, unless they need all or the element has two letters. */
    int indent = strlen(atom->name) < 4 && !element[1];
    const struct pdb_marks *marks = &atom->marks;
    fprintf(file, "ATOM  %5d %*s%-*.4s%c%-4.4s%1.1s%4d%c   ", (index + 1) % 100000, indent, "", 4 - indent, atom->name,
            marks->alternate ? marks->alternate : ' ', atom->residue_name, marks->chain ? &marks->chain : atom->segment,
            atom->residue_id % (atom->residue_id < 0 ? 1000 : 10000), atom->insertion ? atom->insertion : ' ');
    for (int axis = 0; axis < 3; axis++)
        fprintf(file, "%8.*f", decimals_for(dvec3_at(vector, axis)), dvec3_at(vector, axis));
    write_mark(file, marks->present ? marks->occupancy : 1);
    write_mark(file, marks->beta);
    fprintf(file, "      %-4.4s%2s\n", atom->segment, element);
}

bool pdb_write(const char *path, const struct topology *topology, const struct cell *cell, const struct dvec3 *vectors,
               int count, double scale, struct error *error)
{
    for (int atom = 0; atom < count; atom++)
        if (!(dvec3_length(vectors[atom]) * fabs(scale) < largest_value))
            return error_set(error, "cannot write %s: the values of %s do not fit a PDB's columns; use binary output",
                             path, topology_label(topology, atom).text);
    FILE *file = output_file_create(path, error);
    if (!file)
        return false;
    if (cell && cell_periodic_axes(cell) == 3) {
        double lengths[3], angles[3];
        cell_parameters(cell, lengths, angles);
        fprintf(file, "CRYST1%9.3f%9.3f%9.3f%7.2f%7.2f%7.2f P 1           1\n", lengths[0], lengths[1], lengths[2],
                angles[0], angles[1], angles[2]);
    }
    for (int atom = 0; atom < count; atom++)
        write_atom(file, &topology->atoms[atom % topology->atom_count], atom, dvec3_scale(vectors[atom], scale));
    fputs("END\n", file);
    return output_file_close(file, path, error);
}
