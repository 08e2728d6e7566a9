/* The part of the Colvars language that holds distances and RMSDs in place: harmonic restraints and walls. */
#include "io/structure/colvars_reader.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_distance(const struct colvars_reader *reader, struct block_entry *component, struct bias *bias)
{
    return colvars_check_keywords(reader, component, " group1 group2 ") &&
           colvars_read_group(reader, component, "group1", &bias->group_size[0], NULL) &&
           colvars_read_group(reader, component, "group2", &bias->group_size[1], &bias->point);
}

static bool read_projected_distance(const struct colvars_reader *reader, struct block_entry *component,
                                    struct bias *bias)
{
    bias->axis = dvec3_make(0, 0, 1);
    if (!colvars_check_keywords(reader, component, " main ref axis ") ||
        !colvars_read_group(reader, component, "main", &bias->group_size[0], NULL) ||
        !colvars_read_group(reader, component, "ref", &bias->group_size[1], &bias->point))
        return false;
    struct block_entry *axis = blocks_take_value(component, "axis");
    if (!axis)
        return true;
    if (!colvars_read_vector(reader, axis, &bias->axis))
        return false;
    double length = dvec3_length(bias->axis);
    bias->axis = dvec3_scale(bias->axis, 1 / length);
    return isnormal(length) || text_fail(colvars_at(reader, axis), reader->error, "the axis has no direction");
}

static bool read_rmsd(const struct colvars_reader *reader, struct block_entry *component, struct bias *bias)
{
    return colvars_check_keywords(reader, component, " atoms refPositionsFile refPositionsCol refPositionsColValue ") &&
           colvars_read_group(reader, component, "atoms", &bias->group_size[0], NULL) &&
           colvars_read_references(reader, component, bias);
}

static bool read_component(const struct colvars_reader *reader, struct block_entry *block, struct bias *bias)
{
    static const struct {
        const char *keyword;
        enum variable_kind kind;
        bool (*read)(const struct colvars_reader *reader, struct block_entry *component, struct bias *bias);
    } components[] = {{"distance", VARIABLE_DISTANCE, read_distance},
                      {"distanceZ", VARIABLE_DISTANCE_Z, read_projected_distance},
                      {"distanceXY", VARIABLE_DISTANCE, read_projected_distance},
                      {"rmsd", VARIABLE_RMSD, read_rmsd}};
    int found = 0;
    for (int i = 0; i < TS_COUNT(components); i++) {
        struct block_entry *component = blocks_take(block, components[i].keyword);
        if (!component || ++found > 1)
            continue;
        bias->kind = components[i].kind;
        if (!components[i].read(reader, component, bias))
            return false;
    }
    return found == 1 || text_fail(colvars_at(reader, block), reader->error,
                                   "a colvar needs one component: distance, distanceZ, distanceXY or rmsd");
}

static struct colvar *find_variable(const struct colvars *colvars, const char *name)
{
    for (int i = 0; i < colvars->variable_count; i++)
        if (!strcmp(colvars->variables[i].name, name))
            return &colvars->variables[i];
    return NULL;
}

/* The boundaries only size the grids of methods that are not built. */
static bool read_variable(const struct colvars_reader *reader, struct block_entry *block)
{
    struct colvars *colvars = reader->colvars;
    struct colvar variable = {.width = 1};
    if (!colvars_check_keywords(reader, block,
                                " name width lowerBoundary upperBoundary distance distanceZ distanceXY rmsd ") ||
        !colvars_read_real(reader, block, "width", &variable.width))
        return false;
    if (variable.width <= 0)
        return text_fail(colvars_at(reader, block), reader->error, "the width is %g, but must be positive",
                         variable.width);
    const struct block_entry *name = blocks_take_value(block, "name");
    if (name && (!*name->value || strlen(name->value) >= sizeof variable.name || strpbrk(name->value, " \t")))
        return text_fail(colvars_at(reader, name), reader->error, "a name must be one word of at most %zu characters",
                         sizeof variable.name - 1);
    if (name)
        snprintf(variable.name, sizeof variable.name, "%s", name->value);
    else
        snprintf(variable.name, sizeof variable.name, "colvar%d", colvars->variable_count + 1);
    if (find_variable(colvars, variable.name))
        return text_fail(colvars_at(reader, block), reader->error, "there is already a colvar named %s", variable.name);
    struct system *system = reader->system;
    struct bias bias = {.first_member = system->bias_member_count, .last_step = INT64_MAX};
    if (!read_component(reader, block, &bias))
        return false;
    variable.bias = system->bias_count;
    TS_APPEND(system->biases, system->bias_count, bias);
    TS_APPEND(colvars->variables, colvars->variable_count, variable);
    return true;
}

/* Gives each of the variables in `names` a spring at the next of the `centres`. */
static bool add_springs(const struct colvars_reader *reader, const struct block_entry *names,
                        struct block_entry *centres, double k, int slack)
{
    struct system *system = reader->system;
    char *list = memory_format("%s", names->value), *cursor = list;
    bool ok = true;
    for (const char *name; ok && (name = text_word(&cursor));) {
        struct colvar *variable = find_variable(reader->colvars, name);
        if (!variable) {
            ok = text_fail(colvars_at(reader, names), reader->error, "there is no colvar named %.60s", name);
            break;
        }
        struct bias bias = system->biases[variable->bias];
        bias.k = k / (variable->width * variable->width);
        bias.slack = slack;
        ok = text_real(colvars_at(reader, centres), text_word(&centres->value), slack ? "a wall" : "a centre",
                       &bias.centre, reader->error);
        if (variable->restrained)
            TS_APPEND(system->biases, system->bias_count, bias);
        else
            system->biases[variable->bias] = bias;
        variable->restrained = true;
    }
    free(list);
    return ok && (!text_word(&centres->value) || text_fail(colvars_at(reader, centres), reader->error,
                                                           "there are more %s than colvars", centres->keyword));
}

static bool read_harmonic(const struct colvars_reader *reader, struct block_entry *block)
{
    double k = 1;
    if (!colvars_check_keywords(reader, block, " name colvars centers forceConstant ") ||
        !colvars_read_real(reader, block, "forceConstant", &k))
        return false;
    struct block_entry *names = colvars_require(reader, block, "colvars", false);
    struct block_entry *centres = names ? colvars_require(reader, block, "centers", false) : NULL;
    return centres && add_springs(reader, names, centres, k, 0);
}

static bool read_walls(const struct colvars_reader *reader, struct block_entry *block)
{
    double k = 1;
    if (!colvars_check_keywords(
            reader, block, " name colvars lowerWalls upperWalls forceConstant lowerWallConstant upperWallConstant ") ||
        !colvars_read_real(reader, block, "forceConstant", &k))
        return false;
    double lower_k = k, upper_k = k;
    struct block_entry *names = colvars_require(reader, block, "colvars", false);
    struct block_entry *lower = blocks_take_value(block, "lowerWalls"), *upper = blocks_take_value(block, "upperWalls");
    if (!names || !colvars_read_real(reader, block, "lowerWallConstant", &lower_k) ||
        !colvars_read_real(reader, block, "upperWallConstant", &upper_k))
        return false;
    if (!lower && !upper)
        return text_fail(colvars_at(reader, block), reader->error, "%s needs lowerWalls or upperWalls", block->keyword);
    return (!lower || add_springs(reader, names, lower, lower_k, 1)) &&
           (!upper || add_springs(reader, names, upper, upper_k, -1));
}

static bool read_interval(const struct colvars_reader *reader, struct block_entry *root, const char *keyword,
                          int *interval)
{
    for (const struct block_entry *entry = NULL; (entry = blocks_take_value(root, keyword));) {
        if (!text_int(colvars_at(reader, entry), entry->value, keyword, interval, reader->error))
            return false;
        if (*interval < 0)
            return text_fail(colvars_at(reader, entry), reader->error, "%s is negative", keyword);
    }
    return true;
}

static bool read_each(const struct colvars_reader *reader, struct block_entry *root, const char *keyword,
                      bool (*read)(const struct colvars_reader *reader, struct block_entry *block))
{
    for (struct block_entry *block = blocks_take(root, keyword); block; block = blocks_take(root, keyword))
        if (!read(reader, block))
            return false;
    return true;
}

struct colvars colvars_defaults(void)
{
    return (struct colvars){.trajectory_interval = 100};
}

bool colvars_read(const char *path, struct colvars *colvars, struct system *system, struct error *error)
{
    struct text text;
    struct block_entry root = {0};
    const struct colvars_reader reader = {&text, colvars, system, error};
    bool ok = text_open(&text, path, error) && blocks_parse(&text, &root, error) &&
              (root.entry_count > 0 || error_set(error, "%s has no keywords; check the step that wrote it", path)) &&
              colvars_check_keywords(&reader, &root,
                                     " colvarsTrajFrequency colvarsRestartFrequency colvar harmonic harmonicWalls ") &&
              read_interval(&reader, &root, "colvarsTrajFrequency", &colvars->trajectory_interval) &&
              read_interval(&reader, &root, "colvarsRestartFrequency", &colvars->restart_interval) &&
              read_each(&reader, &root, "colvar", read_variable) &&
              read_each(&reader, &root, "harmonic", read_harmonic) &&
              read_each(&reader, &root, "harmonicWalls", read_walls);
    blocks_clear(&root);
    text_close(&text);
    return ok;
}

void colvars_clear(struct colvars *colvars)
{
    free(colvars->variables);
    *colvars = colvars_defaults();
}
