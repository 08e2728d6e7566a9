#include "io/trajectory/trajectory.h"

#include "base/memory.h"
#include "io/binary_file.h"
#include "io/file_name.h"
#include "io/trajectory/frame_source.h"
#include "io/trajectory/h5md_reader.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct part {
    char *path;
    int64_t first_frame, frame_count;
};

struct trajectory {
    struct part *parts;
    int part_count, atom_count;
    struct frame_range range;
    bool motion, has_topology;
    /* The part that is open. */
    const struct part *current;
    const struct frame_reader *reader;
    struct frame_source source;
    char *unzipped;
};

/* Random access needs the plain bytes, and they may not fit in memory. Remove and free `copy` whatever happens. */
static bool unzip_to_temporary(const char *path, char **copy, struct error *error)
{
    const char *folder = getenv("TMPDIR");
    *copy = memory_format("%s/tessera-XXXXXX", folder ? folder : "/tmp");
    struct binary_file file = {.descriptor = mkstemp(*copy)};
    binary_file_check(&file, file.descriptor >= 0);
    gzFile zipped = gzopen(path, "rb");
    char block[1 << 16];
    uint64_t offset = 0;
    /* A short read ends the loop, because a further one may clear the error. */
    for (int count = sizeof block; count == sizeof block && !file.failure; offset += count) {
        count = int_max(gzread(zipped, block, sizeof block), 0);
        binary_file_write(&file, offset, block, count);
    }
    int status = Z_OK;
    gzerror(zipped, &status);
    bool whole = gzclose(zipped) == Z_OK && status == Z_OK;
    binary_file_close(&file);
    if (!binary_file_good(&file, error))
        return error_prefix(error, "cannot unzip it to %s (TMPDIR names the folder): ", *copy);
    return whole || error_set(error, "the gzip data are damaged or cut off");
}

static void close_part(struct trajectory *trajectory)
{
    if (trajectory->source.state)
        trajectory->reader->close(trajectory->source.state);
    if (trajectory->unzipped)
        unlink(trajectory->unzipped);
    free(trajectory->unzipped);
    trajectory->unzipped = NULL;
    trajectory->source = (struct frame_source){0};
    trajectory->current = NULL;
}

static bool open_source(struct trajectory *trajectory, const char *path, struct error *error)
{
    static const struct frame_reader *const readers[] = {&h5md_reader, &dcd_reader, &xtc_reader, &netcdf_reader,
                                                         &coordinates_reader};
    trajectory->reader = readers[trajectory_format_of_input(path)];
    if (trajectory->reader == &coordinates_reader)
        return coordinates_reader.open(&trajectory->source, path, error);
    struct binary_file file = binary_file_open(path, FILE_READ);
    bool empty = binary_file_size(&file) == 0;
    binary_file_close(&file);
    bool ok = binary_file_good(&file, error) && (!empty || error_set(error, "the file is empty")) &&
              (!file_name_is_zipped(path) || unzip_to_temporary(path, &trajectory->unzipped, error)) &&
              trajectory->reader->open(&trajectory->source, trajectory->unzipped ? trajectory->unzipped : path, error);
    if (trajectory->unzipped)
        unlink(trajectory->unzipped);
    return ok || error_prefix(error, "%s: ", path);
}

static bool open_part(struct trajectory *trajectory, const struct part *part, struct error *error)
{
    if (trajectory->current == part)
        return true;
    close_part(trajectory);
    if (!open_source(trajectory, part->path, error))
        return false;
    const struct frame_source *source = &trajectory->source;
    if (trajectory->atom_count && source->atom_count != trajectory->atom_count)
        return error_set(error, "%s has %d atoms, but %s has %d; give files of one system", part->path,
                         source->atom_count, trajectory->parts[0].path, trajectory->atom_count);
    if (source->frame_count < part->frame_count)
        return error_set(error, "%s has lost frames since it was opened; run the command again", part->path);
    trajectory->atom_count = source->atom_count;
    trajectory->current = part;
    return true;
}

/* A cut frame matters only if the range reaches it. */
static bool check_whole(const struct trajectory *trajectory, int64_t total, struct error *error)
{
    const struct frame_source *source = &trajectory->source;
    if (!source->cut_off || (trajectory->range.last >= 0 && trajectory->range.last < total))
        return true;
    error_set(error, "%s is cut off in its frame %lld", trajectory->current->path, (long long)source->frame_count);
    return total > 0 && error_append(error, "; --last %lld reads the whole frames before it", (long long)total - 1);
}

static bool count_frames(struct trajectory *trajectory, struct error *error)
{
    int64_t total = 0;
    for (struct part *part = trajectory->parts; part < trajectory->parts + trajectory->part_count; part++) {
        if (!open_part(trajectory, part, error))
            return false;
        if (part == trajectory->parts && trajectory->reader == &h5md_reader)
            trajectory->has_topology = h5md_source_has_topology(&trajectory->source);
        part->first_frame = total;
        part->frame_count = trajectory->source.frame_count;
        total += part->frame_count;
        if (!check_whole(trajectory, total, error))
            return false;
    }
    struct frame_range *range = &trajectory->range;
    if (total == 0)
        return error_set(error, "%s holds no frames", trajectory->parts[0].path);
    if (range->last < 0 || range->last >= total)
        range->last = total - 1;
    return range->first <= range->last ||
           error_set(error, "no frame lies from %lld to %lld: there are %lld, counted from 0; check --first and --last",
                     (long long)range->first, (long long)range->last, (long long)total);
}

struct trajectory *trajectory_open(char *const *paths, int path_count, struct frame_range range, struct error *error)
{
    TS_REQUIRE(range.first >= 0 && range.stride > 0);
    if (path_count < 1) {
        error_set(error, "no trajectory is given; name an H5MD, DCD, XTC, NetCDF or coordinate file");
        return NULL;
    }
    struct trajectory *trajectory = TS_NEW(struct trajectory, 1);
    trajectory->range = range;
    trajectory->part_count = path_count;
    trajectory->parts = TS_NEW(struct part, path_count);
    for (int i = 0; i < path_count; i++)
        trajectory->parts[i].path = memory_format("%s", paths[i]);
    if (count_frames(trajectory, error))
        return trajectory;
    trajectory_close(trajectory);
    return NULL;
}

void trajectory_close(struct trajectory *trajectory)
{
    if (!trajectory)
        return;
    close_part(trajectory);
    for (int i = 0; i < trajectory->part_count; i++)
        free(trajectory->parts[i].path);
    free(trajectory->parts);
    free(trajectory);
}

struct trajectory *trajectory_duplicate(const struct trajectory *trajectory)
{
    for (int i = 0; i < trajectory->part_count; i++) {
        enum trajectory_format format = trajectory_format_of_input(trajectory->parts[i].path);
        if ((format != TRAJECTORY_DCD && format != TRAJECTORY_XTC) || file_name_is_zipped(trajectory->parts[i].path))
            return NULL;
    }
    struct trajectory copy = {
        .parts = memory_duplicate(trajectory->parts, trajectory->part_count, sizeof(struct part)),
        .part_count = trajectory->part_count,
        .atom_count = trajectory->atom_count,
        .range = trajectory->range,
    };
    for (int i = 0; i < copy.part_count; i++)
        copy.parts[i].path = memory_format("%s", copy.parts[i].path);
    return memory_duplicate(&copy, 1, sizeof copy);
}

int trajectory_atom_count(const struct trajectory *trajectory)
{
    return trajectory->atom_count;
}

int64_t trajectory_frame_count(const struct trajectory *trajectory)
{
    return (trajectory->range.last - trajectory->range.first) / trajectory->range.stride + 1;
}

int64_t trajectory_frame_number(const struct trajectory *trajectory, int64_t index)
{
    return trajectory->range.first + index * trajectory->range.stride;
}

void trajectory_read_motion(struct trajectory *trajectory)
{
    trajectory->motion = true;
}

static struct dvec3 *array_if(bool wanted, struct dvec3 *array, int count)
{
    if (wanted)
        return array ? array : TS_NEW(struct dvec3, count);
    free(array);
    return NULL;
}

/* The exponent of infinity and NaN is all ones, so that adding one to it carries into the sign. This vectorises. */
static bool all_finite(const struct dvec3 *vectors, int count)
{
    const uint64_t exponent = UINT64_C(0x7ff) << 52, one = UINT64_C(1) << 52;
    uint64_t carries = 0;
    for (size_t i = 0; i < 3 * (size_t)count; i++) {
        uint64_t bits;
        memcpy(&bits, (const char *)vectors + i * sizeof bits, sizeof bits);
        carries |= (bits & exponent) + one;
    }
    return carries >> 63 == 0;
}

static bool check_finite(const struct frame_source *source, const struct frame *frame, struct error *error)
{
    if (!all_finite(frame->cell.edge, 3))
        return error_set(error, "its cell is not valid");
    if (source->found_finite || all_finite(frame->positions, frame->atom_count))
        return true;
    int atom = 0;
    while (all_finite(frame->positions + atom, 1))
        atom++;
    return error_set(error, "the position of atom %d is not a number; the run blew up or the file is damaged", atom);
}

/* Opens the file that holds the range's frame `index`, and gives the frame's number within it. */
static bool find_frame(struct trajectory *trajectory, int64_t index, int64_t *number, struct error *error)
{
    TS_REQUIRE(index >= 0 && index < trajectory_frame_count(trajectory));
    *number = trajectory_frame_number(trajectory, index);
    const struct part *part = trajectory->current;
    if (!part || *number < part->first_frame)
        part = trajectory->parts;
    while (*number >= part->first_frame + part->frame_count)
        part++;
    *number -= part->first_frame;
    return open_part(trajectory, part, error);
}

bool trajectory_locate(struct trajectory *trajectory, int64_t index, struct raw_frame *raw, struct error *error)
{
    int64_t number = 0;
    if (!find_frame(trajectory, index, &number, error))
        return false;
    const struct frame_reader *reader = trajectory->reader;
    bool lies_raw = reader->locate && !trajectory->unzipped && reader->locate(&trajectory->source, number, raw);
    raw->path = lies_raw ? trajectory->current->path : NULL;
    return true;
}

bool trajectory_read(struct trajectory *trajectory, int64_t index, struct frame *frame, struct error *error)
{
    int64_t number = 0;
    if (!find_frame(trajectory, index, &number, error))
        return false;
    struct frame_source *source = &trajectory->source;
    int count = source->atom_count;
    if (frame->atom_count != count)
        frame_clear(frame);
    *frame = (struct frame){
        .atom_count = count,
        .positions = array_if(true, frame->positions, count),
        .velocities = array_if(trajectory->motion && source->has_velocities, frame->velocities, count),
        .forces = array_if(trajectory->motion && source->has_forces, frame->forces, count),
    };
    source->found_finite = false;
    return (trajectory->reader->read(source, number, frame, error) && check_finite(source, frame, error)) ||
           error_prefix(error, "%s, frame %lld: ", trajectory->current->path, (long long)number);
}

bool trajectory_has_topology(const struct trajectory *trajectory)
{
    return trajectory->has_topology;
}

bool trajectory_topology(const struct trajectory *trajectory, struct topology *topology, struct error *error)
{
    const char *path = trajectory->parts[0].path;
    if (!trajectory->has_topology)
        return error_set(error, "%s does not name its atoms; give a topology with --top", path);
    struct trajectory first = {0};
    bool ok = open_source(&first, path, error) &&
              (h5md_source_topology(&first.source, topology, error) || error_prefix(error, "%s: ", path));
    close_part(&first);
    return ok;
}
