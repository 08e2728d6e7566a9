#include "base/memory.h"
#include "io/trajectory/dcd.h"
#include "io/trajectory/xtc.h"

#include <stdlib.h>

struct trajectory_writer {
    char *path;
    struct trajectory_layout layout;
    struct binary_file file;
    uint64_t end;
    int64_t frame_count;
    int *atoms;
    struct dvec3 *gathered;
};

static struct trajectory_writer *writer_new(const char *path, const struct trajectory_layout *layout,
                                            enum file_mode mode)
{
    TS_REQUIRE(layout->atom_count > 0 && (layout->format == TRAJECTORY_DCD || layout->format == TRAJECTORY_XTC));
    struct trajectory_writer *writer = TS_NEW(struct trajectory_writer, 1);
    writer->path = memory_format("%s", path);
    writer->layout = *layout;
    writer->file = binary_file_open(path, mode);
    if (layout->atoms) {
        writer->layout.atoms = writer->atoms = memory_duplicate(layout->atoms, layout->atom_count, sizeof(int));
        writer->gathered = TS_NEW(struct dvec3, layout->atom_count);
    }
    return writer;
}

static void writer_free(struct trajectory_writer *writer)
{
    binary_file_close(&writer->file);
    free(writer->path);
    free(writer->atoms);
    free(writer->gathered);
    free(writer);
}

static bool writer_good(const struct trajectory_writer *writer, struct error *error)
{
    return binary_file_good(&writer->file, error) || error_prefix(error, "cannot write %s: ", writer->path);
}

struct trajectory_writer *trajectory_writer_create(const char *path, const struct trajectory_layout *layout,
                                                   struct error *error)
{
    struct trajectory_writer *writer = writer_new(path, layout, FILE_CREATE);
    if (layout->format == TRAJECTORY_DCD)
        dcd_start(&writer->file, layout, &writer->end);
    if (writer_good(writer, error))
        return writer;
    writer_free(writer);
    return NULL;
}

struct trajectory_writer *trajectory_writer_resume(const char *path, const struct trajectory_layout *layout,
                                                   int64_t frame_count, struct error *error)
{
    struct trajectory_writer *writer = writer_new(path, layout, FILE_UPDATE);
    bool is_dcd = layout->format == TRAJECTORY_DCD;
    writer->frame_count = frame_count;
    if ((is_dcd ? dcd_find_end : xtc_find_end)(&writer->file, layout, frame_count, &writer->end, error)) {
        if (is_dcd)
            dcd_note_frames(&writer->file, frame_count, -1);
        binary_file_resize(&writer->file, writer->end);
        if (binary_file_good(&writer->file, error))
            return writer;
    }
    error_prefix(error, "cannot continue %s: ", path);
    error_append(error, "; put back the file that belongs to the checkpoint, or start afresh");
    writer_free(writer);
    return NULL;
}

static const struct dvec3 *stored_vectors(struct trajectory_writer *writer, const struct frame *frame)
{
    const struct trajectory_layout *layout = &writer->layout;
    const struct dvec3 *vectors = layout->velocities ? frame->velocities
                                  : layout->forces   ? frame->forces
                                                     : frame->positions;
    TS_REQUIRE(vectors && (layout->atoms || frame->atom_count == layout->atom_count));
    for (int i = 0; layout->atoms && i < layout->atom_count; i++)
        writer->gathered[i] = vectors[layout->atoms[i]];
    return layout->atoms ? writer->gathered : vectors;
}

bool trajectory_writer_append(struct trajectory_writer *writer, const struct frame *frame, struct error *error)
{
    const struct trajectory_layout *layout = &writer->layout;
    const struct dvec3 *vectors = stored_vectors(writer, frame);
    size_t size = 0;
    void *bytes = layout->format == TRAJECTORY_DCD ? dcd_encode(layout, &frame->cell, vectors, &size)
                                                   : xtc_encode(layout, frame, vectors, &size, error);
    if (!bytes)
        return error_prefix(error, "cannot write step %lld to %s: ", (long long)frame->step, writer->path);
    binary_file_write(&writer->file, writer->end, bytes, size);
    free(bytes);
    if (writer->file.failure) {
        binary_file_resize(&(struct binary_file){.descriptor = writer->file.descriptor}, writer->end);
        return writer_good(writer, error);
    }
    writer->end += size;
    writer->frame_count++;
    if (layout->format == TRAJECTORY_DCD)
        dcd_note_frames(&writer->file, writer->frame_count, frame->step);
    return writer_good(writer, error);
}

bool trajectory_writer_mark(struct trajectory_writer *writer, int64_t *frame_count, struct error *error)
{
    *frame_count = writer->frame_count;
    binary_file_sync(&writer->file);
    return writer_good(writer, error);
}

bool trajectory_writer_close(struct trajectory_writer *writer, struct error *error)
{
    if (!writer)
        return true;
    binary_file_close(&writer->file);
    bool ok = writer_good(writer, error);
    writer_free(writer);
    return ok;
}
