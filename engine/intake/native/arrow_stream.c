/* Scanned events for Python. They leave through Arrow's C stream interface, so that neither
 * side needs pyarrow, which takes longer to import than a small trace takes to read. */
#include "module.h"

#include <errno.h>
#include <stdlib.h>

#include "scan.h"

/* These three layouts are fixed by Arrow's specification. */
typedef struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
} Schema;

typedef struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
} Array;

typedef struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, Schema *);
    int (*get_next)(struct ArrowArrayStream *, Array *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
} Stream;

enum { NULLABLE = 2 };
static const char STREAM_CAPSULE[] = "arrow_array_stream";
static const char *const NAMES[COLUMNS] = {
    "ph",     "cat",    "name",      "pid",  "tid",         "id",          "bp",
    "s",      "ts_ns",  "dur_ns",    "args", "correlation", "external_id", "old_external_id",
    "stream", "device", "in_device",
};

/* Marks a column as JSON, which spares DuckDB checking it again. */
static const struct {
    int32_t pairs, key_size;
    char key[20];
    int32_t value_size;
    char value[11];
} AS_JSON = {1, 20, "ARROW:extension:name", 10, "arrow.json"};

typedef struct {
    Schema fields[COLUMNS], *children[COLUMNS];
} Fields;

/* The stream's one batch. It belongs to the stream until a reader takes it. */
typedef struct {
    Events events;
    Array columns[COLUMNS], *children[COLUMNS];
    const void *buffers[COLUMNS][3], *no_validity;
} Batch;

static void release_schema(Schema *schema) {
    free(schema->private_data);
    schema->release = NULL;
}

static void free_batch(Batch *batch) {
    if (batch) free_events(&batch->events);
    free(batch);
}

static void release_array(Array *array) {
    free_batch(array->private_data);
    array->release = NULL;
}

static void release_stream(Stream *stream) {
    free_batch(stream->private_data);
    stream->release = NULL;
}

static int get_schema(Stream *Py_UNUSED(stream), Schema *out) {
    Fields *all = malloc(sizeof *all);
    if (!all) return ENOMEM;
    for (int i = 0; i < COLUMNS; i++) {
        all->children[i] = &all->fields[i];
        all->fields[i] = (Schema){.format = is_time(i) ? "l" : "u",
                                  .name = NAMES[i],
                                  .metadata = i == ARGS ? (const char *)&AS_JSON : NULL,
                                  .flags = NULLABLE,
                                  .release = release_schema};
    }
    *out = (Schema){.format = "+s",
                    .name = "",
                    .n_children = COLUMNS,
                    .children = all->children,
                    .release = release_schema,
                    .private_data = all};
    return 0;
}

static int get_next(Stream *stream, Array *out) {
    Batch *batch = stream->private_data;
    stream->private_data = NULL;
    *out = (Array){0};
    if (!batch) return 0;
    int64_t rows = (int64_t)batch->events.rows;
    for (int i = 0; i < COLUMNS; i++) {
        const Column *column = &batch->events.columns[i];
        batch->buffers[i][0] = column->validity.bytes;
        batch->buffers[i][1] = column->values.bytes;
        batch->buffers[i][2] = column->text.bytes;
        batch->children[i] = &batch->columns[i];
        batch->columns[i] = (Array){.length = rows,
                                    .null_count = -1,
                                    .n_buffers = is_time(i) ? 2 : 3,
                                    .buffers = batch->buffers[i],
                                    .release = release_array};
    }
    *out = (Array){.length = rows,
                   .n_buffers = 1,
                   .buffers = &batch->no_validity,
                   .n_children = COLUMNS,
                   .children = batch->children,
                   .release = release_array,
                   .private_data = batch};
    return 0;
}

static const char *get_last_error(Stream *Py_UNUSED(stream)) { return NULL; }

static void free_capsule(PyObject *capsule) {
    Stream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (stream->release) stream->release(stream);
    free(stream);
}

PyObject *scan(PyObject *Py_UNUSED(module), PyObject *argument) {
    Py_buffer text;
    if (PyObject_GetBuffer(argument, &text, PyBUF_SIMPLE)) return NULL;
    Batch *batch = calloc(1, sizeof *batch);
    Stream *stream = malloc(sizeof *stream);
    bool is_understood;
    Py_BEGIN_ALLOW_THREADS
    is_understood = batch && stream && scan_events(text.buf, (size_t)text.len, &batch->events);
    Py_END_ALLOW_THREADS
    PyBuffer_Release(&text);
    if (is_understood) {
        *stream = (Stream){get_schema, get_next, get_last_error, release_stream, batch};
        PyObject *capsule = PyCapsule_New(stream, STREAM_CAPSULE, free_capsule);
        if (capsule) return Py_BuildValue("nN", (Py_ssize_t)batch->events.rows, capsule);
    }
    free_batch(batch);
    free(stream);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
