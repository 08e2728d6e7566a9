#include "base/memory.h"
#include "io/structure/atom_names.h"
#include "io/structure/readers.h"
#include "model/elements.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LINE_WIDTH = 80, MOST_WORDS = 16 };

struct reader {
    struct text *text;
    struct pdb *pdb;
    struct error *error;
    struct residue_counter counter;
    int *serials;
    bool serials_rise; /* Otherwise CONECT records cannot be trusted. */
};

/* The fields of an ATOM record. */
struct record {
    struct atom_names names;
    const char *serial, *element, *chain;
    double values[5]; /* In the order of enum pdb_column. */
    char alternate;
    char fields[7][8];
};

/* The line as an editor shows it, with a tab stop at each eighth column. */
static struct text expand_tabs(const struct text *text, char line[LINE_WIDTH + 1])
{
    struct text shown = *text;
    int column = 0;
    memset(line, ' ', LINE_WIDTH);
    for (const char *at = text->line; *at && column < LINE_WIDTH; at++) {
        line[column] = *at == '\t' ? ' ' : *at;
        column += *at == '\t' ? 8 - column % 8 : 1;
    }
    line[LINE_WIDTH] = '\0';
    shown.line = line;
    shown.length = LINE_WIDTH;
    return shown;
}

/* True only for a number with a point that ends in the field's last column, or else the line may be shifted. */
static bool aligned_real(const struct text *text, int first, int width, double *value)
{
    char field[16];
    return isdigit((unsigned char)text->line[first + width - 1]) &&
           strchr(text_field(text, first, width, field), '.') && text_to_real(field, value);
}

/* Occupancy and B, which may be left out, and then the segment and the element. */
static bool parse_trailing_words(const struct reader *reader, char **words, struct record *record)
{
    static const char *const names[] = {"the occupancy", "the B factor"};
    for (int i = 0; i < 2 && *words && !isalpha((unsigned char)**words); i++)
        if (!text_real(reader->text, *words++, names[i], &record->values[PDB_OCCUPANCY + i], reader->error))
            return false;
    bool only_element = words[0] && !words[1] && element_from_symbol(words[0]) &&
                        !strncasecmp(words[0], record->names.name, strlen(words[0]));
    record->names.segment = words[0] && !only_element ? words[0] : "";
    record->element = only_element ? words[0] : words[0] && words[1] ? words[1] : "";
    return true;
}

static bool parse_columns(const struct reader *reader, const struct text *shown, struct record *record)
{
    record->serial = text_field(shown, 6, 5, record->fields[0]);
    record->chain = text_field(shown, 21, 1, record->fields[1]);
    record->alternate = (char)(shown->line[16] == ' ' ? '\0' : shown->line[16]);
    record->element = text_field(shown, 76, 2, record->fields[2]);
    record->names = (struct atom_names){
        text_field(shown, 12, 4, record->fields[3]), "", text_field(shown, 17, 4, record->fields[4]),
        text_field(shown, 72, 4, record->fields[5]), text_field(shown, 22, 6, record->fields[6])};
    char field[16], *words[MOST_WORDS];
    /* A B factor that runs past its last column must fill its first, or else it has moved. */
    bool aligned = shown->line[66] == ' ' || shown->line[60] != ' ';
    for (int i = 0; i < 2; i++)
        aligned &= !*text_field(shown, 54 + 6 * i, 6, field) ||
                   (shown->line[59 + 6 * i] != ' ' && text_to_real(field, &record->values[PDB_OCCUPANCY + i]));
    if (aligned)
        return true;
    text_split(shown->line + 54, words, MOST_WORDS);
    return parse_trailing_words(reader, words, record);
}

/* For lines whose columns have moved: ATOM, serial, name, residue name, perhaps a chain, residue id, x, y, z. */
static bool parse_words(const struct reader *reader, struct record *record)
{
    static const char *const names[] = {"x", "y", "z"};
    char *words[MOST_WORDS];
    text_split(reader->text->line + strspn(reader->text->line, " \tATOMHE"), words, MOST_WORDS);
    int x = 4;
    while (x < 6 && words[x] && !strchr(words[x], '.'))
        x++;
    if (x == 6 || !words[x + 2])
        return text_fail(reader->text, reader->error,
                         "this atom has no x, y and z in columns 31 to 54, and its fields "
                         "cannot be told apart by blanks either");
    for (int axis = 0; axis < 3; axis++)
        if (!text_real(reader->text, words[x + axis], names[axis], &record->values[axis], reader->error))
            return false;
    record->serial = words[0];
    record->chain = x == 5 ? words[3] : "";
    record->names = (struct atom_names){words[1], "", words[2], "", words[x - 1]};
    /* A four-letter residue name touches the chain. */
    if (x == 4 && strlen(words[2]) == 5) {
        record->fields[1][0] = words[2][4];
        record->chain = record->fields[1];
        words[2][4] = '\0';
    }
    return parse_trailing_words(reader, words + x + 3, record);
}

static bool parse_atom(struct reader *reader)
{
    struct pdb *pdb = reader->pdb;
    struct record record = {.names.segment = "", .element = "", .chain = ""};
    char line[LINE_WIDTH + 1];
    struct text shown = expand_tabs(reader->text, line);
    bool in_columns = true;
    for (int axis = 0; axis < 3; axis++)
        in_columns &= aligned_real(&shown, 30 + 8 * axis, 8, &record.values[axis]);
    if (!(in_columns ? parse_columns(reader, &shown, &record) : parse_words(reader, &record)))
        return false;
    if (!*record.names.segment)
        record.names.segment = record.chain;
    int index = pdb->topology.atom_count;
    if (!atom_names_append(reader->text, &record.names, &reader->counter, &pdb->topology, reader->error))
        return false;
    struct atom *atom = &pdb->topology.atoms[index];
    atom->element = *record.element ? element_from_symbol(record.element) : 0;
    atom->element = atom->element ? atom->element : element_from_name(atom->name, atom->residue_name);
    atom->mass = element_mass(atom->element);
    atom->marks = (struct pdb_marks){record.values[PDB_OCCUPANCY], record.values[PDB_BETA], *record.chain,
                                     record.alternate, true};
    reader->serials = memory_grow(reader->serials, index, sizeof(int));
    reader->serials_rise = reader->serials_rise && text_to_int(record.serial, &reader->serials[index]) &&
                           (index == 0 || reader->serials[index] > reader->serials[index - 1]);
    TS_APPEND(pdb->frame.positions, pdb->frame.atom_count,
              dvec3_make(record.values[0], record.values[1], record.values[2]));
    return true;
}

/* Edges of 0 or 1 Å stand for no cell. */
static bool parse_cell(const struct reader *reader)
{
    char *words[7];
    double values[6];
    text_split(reader->text->line + strlen("CRYST1"), words, TS_COUNT(words));
    for (int i = 0; i < 6; i++)
        if (!text_real(reader->text, words[i], i < 3 ? "a cell length" : "a cell angle", &values[i], reader->error))
            return false;
    struct cell cell = cell_from_parameters(values, values + 3);
    if (values[0] > 1 && values[1] > 1 && values[2] > 1 && isnormal(cell_volume(&cell)))
        reader->pdb->frame.cell = cell;
    return true;
}

static int compare_ints(const void *left, const void *right)
{
    return (*(const int *)left > *(const int *)right) - (*(const int *)left < *(const int *)right);
}

/* -1 if no atom has this serial, as when atoms were cut from the file. */
static int atom_in_field(const struct reader *reader, int field)
{
    char word[6];
    int serial = 0;
    if (!reader->serials || !reader->serials_rise ||
        !text_to_int(text_field(reader->text, 6 + 5 * field, 5, word), &serial))
        return -1;
    const int *found = bsearch(&serial, reader->serials, reader->pdb->topology.atom_count, sizeof serial, compare_ints);
    return found ? (int)(found - reader->serials) : -1;
}

/* Records name a bond from both ends, so bonds are gathered as exclusions, which sorting makes unique. */
static void gather_bonds(const struct reader *reader)
{
    struct topology *topology = &reader->pdb->topology;
    int atom = atom_in_field(reader, 0);
    for (int field = 1; atom >= 0 && field <= 4; field++) {
        int other = atom_in_field(reader, field);
        if (other >= 0)
            TS_APPEND(topology->exclusions, topology->exclusion_count, (struct exclusion){{atom, other}});
    }
}

static void finish_bonds(struct topology *topology)
{
    exclusions_sort(topology);
    for (int i = 0; i < topology->exclusion_count; i++) {
        const int *atoms = topology->exclusions[i].atoms;
        TS_APPEND(topology->bonds, topology->bond_count, (struct bond){.atoms = {atoms[0], atoms[1]}});
    }
    free(topology->exclusions);
    topology->exclusions = NULL;
    topology->exclusion_count = 0;
}

bool pdb_starts_atom(const char *line)
{
    return text_starts_with(line, "ATOM") || text_starts_with(line, "HETATM");
}

/* Comments, and records such as REMARK and TITLE, may quote an atom. */
static bool is_free_text(const char *line)
{
    size_t name = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (pdb_starts_atom(line) || text_starts_with(line, "TER") || text_starts_with(line, "END"))
        return false;
    return strspn(line, "#!;") > 0 || text_starts_with(line, "REMARK") ||
           (name >= 4 && isblank((unsigned char)line[name]));
}

/* Whether an atom, known by its record's name and three decimal points, stands behind something else on the line. */
static bool hides_atom(const char *line)
{
    if (is_free_text(line))
        return false;
    const char *rest = pdb_starts_atom(line) ? line + strcspn(line, ".") : line;
    const char *at = strstr(rest, "ATOM");
    at = at ? at : strstr(rest, "HETATM");
    for (int points = 0; at && points < 3; points++)
        at = strchr(at + 1, '.');
    return at != NULL;
}

/* Stops behind the record that ends the model. */
static bool parse_model(struct reader *reader, int wanted_atoms)
{
    struct text *text = reader->text;
    const struct topology *topology = &reader->pdb->topology;
    bool ok = true, ended = false;
    while (ok && !ended && text_next(text)) {
        const char *line = text->line + strspn(text->line, " \t");
        if (hides_atom(line))
            ok = text_fail(text, reader->error, "an atom's record must start its line, but here it follows %s",
                           strchr(line, '\033') ? "a terminal's colour codes; save the file without them"
                                                : "other text; remove that, or begin a new line");
        else if (text_starts_with(line, "CONECT"))
            gather_bonds(reader);
        else if (text_starts_with(line, "END"))
            ended = topology->atom_count >= (text_starts_with(line, "ENDMDL") ? 1 : int_max(wanted_atoms, 1));
        else if (pdb_starts_atom(line))
            ok = parse_atom(reader);
        else if (text_starts_with(text->line, "CRYST1"))
            ok = parse_cell(reader);
    }
    return ok && (topology->atom_count > 0 ||
                  error_set(reader->error, "%s has no ATOM or HETATM record; it is not a PDB file", text->path));
}

bool pdb_parse(struct text *text, int wanted_atoms, struct pdb *pdb, struct error *error)
{
    *pdb = (struct pdb){0};
    struct reader reader = {.text = text, .pdb = pdb, .error = error, .serials_rise = true};
    bool ok = parse_model(&reader, wanted_atoms);
    while (ok && text_next(text))
        if (text_starts_with(text->line + strspn(text->line, " \t"), "CONECT"))
            gather_bonds(&reader);
    free(reader.serials);
    if (ok)
        finish_bonds(&pdb->topology);
    else
        pdb_clear(pdb);
    return ok;
}

bool pdb_parse_frame(struct text *text, struct frame *frame, struct error *error)
{
    struct pdb pdb = {0};
    struct reader reader = {.text = text, .pdb = &pdb, .error = error};
    bool ok = parse_model(&reader, 0);
    free(reader.serials);
    topology_clear(&pdb.topology);
    *frame = pdb.frame;
    if (!ok)
        frame_clear(frame);
    return ok;
}

static bool read_counted(const char *path, int fewest, int atom_count, struct pdb *pdb, struct error *error)
{
    struct text text;
    *pdb = (struct pdb){0};
    bool ok = text_open(&text, path, error) && pdb_parse(&text, atom_count, pdb, error);
    text_close(&text);
    if (!ok)
        return false;
    if (pdb->topology.atom_count >= fewest && pdb->topology.atom_count <= atom_count)
        return true;
    error_set(error, "%s has %d atoms, but the structure has %d; it must list the same atoms in the same order", path,
              pdb->topology.atom_count, atom_count);
    pdb_clear(pdb);
    return false;
}

bool pdb_read_matching(const char *path, int atom_count, struct pdb *pdb, struct error *error)
{
    return read_counted(path, atom_count, atom_count, pdb, error);
}

bool pdb_read_leading(const char *path, int atom_count, struct pdb *pdb, struct error *error)
{
    return read_counted(path, 0, atom_count, pdb, error);
}

void pdb_copy_marks(const struct topology *of_pdb, struct topology *topology)
{
    for (int atom = 0; atom < topology->atom_count; atom++) {
        char chain = topology->atoms[atom].marks.chain;
        topology->atoms[atom].marks = of_pdb->atoms[atom].marks;
        topology->atoms[atom].marks.chain = chain;
    }
}

void pdb_clear(struct pdb *pdb)
{
    topology_clear(&pdb->topology);
    frame_clear(&pdb->frame);
    *pdb = (struct pdb){0};
}

bool pdb_column_from_name(const char *name, enum pdb_column *column, struct error *error)
{
    static const char *const names[] = {"X", "Y", "Z", "O", "B"};
    for (int i = 0; i < TS_COUNT(names); i++)
        if (!strcasecmp(name, names[i])) {
            *column = i;
            return true;
        }
    return error_set(error, "\"%.40s\" is not a PDB column; use X, Y, Z, O or B", name);
}

double pdb_value(const struct pdb *pdb, enum pdb_column column, int atom)
{
    if (column <= PDB_Z)
        return dvec3_at(pdb->frame.positions[atom], (int)column);
    const struct pdb_marks *marks = &pdb->topology.atoms[atom].marks;
    return column == PDB_OCCUPANCY ? marks->occupancy : marks->beta;
}
