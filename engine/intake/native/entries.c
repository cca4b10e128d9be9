/* A pickled dump for Python. Equal values become one object, so a call that a job makes again and
 * again is built once. Every function here gives NULL or false for what it does not understand. */
#include "module.h"

#include "pickle.h"

enum {
    DEEPEST = 32, /* Of recursion. What is built already may be nested further. */
    MOST_KEYS = 256, /* A small pickle could list one huge entry a million times. */
};

typedef struct {
    Table table;
    Id root, entries_key, entries;
    Buffer own_keys;
    Buffer calls;       /* For each entry, the id of a dict of its other keys. */
    PyObject **objects; /* By id, once built. */
} Dump;

static PyObject *object_of(Dump *dump, Id id, int depth);

static PyObject *new_sequence(Dump *dump, Id id, int depth, bool is_tuple) {
    Py_ssize_t count = (Py_ssize_t)member_count(&dump->table, id);
    PyObject *made = is_tuple ? PyTuple_New(count) : PyList_New(count);
    for (Py_ssize_t i = 0; made && i < count; i++) {
        PyObject *item = object_of(dump, member(&dump->table, id, (size_t)i), depth + 1);
        if (!item) Py_CLEAR(made);
        else (is_tuple ? PyTuple_SetItem : PyList_SetItem)(made, i, Py_NewRef(item));
    }
    return made;
}

static PyObject *new_dict(Dump *dump, Id id, int depth, Id left_out) {
    const Id *pairs = content_of(&dump->table, id);
    PyObject *made = PyDict_New();
    for (size_t i = 0; made && i < member_count(&dump->table, id); i += 2) {
        if (pairs[i] == left_out) continue;
        PyObject *key = object_of(dump, pairs[i], depth + 1);
        PyObject *value = key ? object_of(dump, pairs[i + 1], depth + 1) : NULL;
        if (!value || PyDict_SetItem(made, key, value)) Py_CLEAR(made);
    }
    return made;
}

static PyObject *new_object(Dump *dump, Id id, int depth) {
    Value value = value_of(&dump->table, id);
    const void *content = content_of(&dump->table, id);
    switch (value.kind) {
    case NOTHING: return Py_NewRef(Py_None);
    case BOOLEAN: return PyBool_FromLong(*(const int64_t *)content != 0);
    case INTEGER: return PyLong_FromLongLong(*(const int64_t *)content);
    case REAL: return PyFloat_FromDouble(*(const double *)content);
    case TEXT: return PyUnicode_DecodeUTF8(content, (Py_ssize_t)value.size, "surrogatepass");
    case DICT: return new_dict(dump, id, depth, NO_ID);
    default: return new_sequence(dump, id, depth, value.kind == TUPLE);
    }
}

/* Borrowed from `objects`. */
static PyObject *object_of(Dump *dump, Id id, int depth) {
    if (!dump->objects[id] && depth < DEEPEST) dump->objects[id] = new_object(dump, id, depth);
    return dump->objects[id];
}

static bool name_keys(Dump *dump, PyObject *own_keys) {
    dump->entries_key = intern(&dump->table, TEXT, "entries", strlen("entries"));
    for (Py_ssize_t i = 0; i < PyTuple_Size(own_keys); i++) {
        Py_ssize_t size;
        const char *text = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(own_keys, i), &size);
        Id key = text ? intern(&dump->table, TEXT, text, (size_t)size) : NO_ID;
        if (key == NO_ID || !append(&dump->own_keys, &key, sizeof key)) return false;
    }
    return LENGTH(Id, dump->own_keys) <= MOST_KEYS;
}

static bool find_entries(Dump *dump) {
    const Table *table = &dump->table;
    dump->entries = NO_ID;
    if (dump->root == NO_ID || value_of(table, dump->root).kind != DICT) return false;
    for (size_t i = 0; i < member_count(table, dump->root); i += 2)
        if (member(table, dump->root, i) == dump->entries_key)
            dump->entries = member(table, dump->root, i + 1);
    return dump->entries != NO_ID && value_of(table, dump->entries).kind == LIST;
}

/* Which of the own keys it is, or -1. */
static int own_place(const Dump *dump, Id key) {
    for (size_t i = 0; i < LENGTH(Id, dump->own_keys); i++)
        if (ITEMS(Id, dump->own_keys)[i] == key) return (int)i;
    return -1;
}

static bool find_calls(Dump *dump) {
    Table *table = &dump->table;
    for (size_t row = 0; row < member_count(table, dump->entries); row++) {
        Id entry = member(table, dump->entries, row), others[2 * MOST_KEYS];
        size_t count = member_count(table, entry), kept = 0;
        if (value_of(table, entry).kind != DICT || count > 2 * MOST_KEYS) return false;
        const Id *pairs = content_of(table, entry);
        for (size_t i = 0; i < count; i += 2)
            if (own_place(dump, pairs[i]) < 0) {
                others[kept++] = pairs[i];
                others[kept++] = pairs[i + 1];
            }
        Id call = intern(table, DICT, others, kept * sizeof(Id));
        if (call == NO_ID || !append(&dump->calls, &call, sizeof call)) return false;
    }
    return true;
}

/* A list of None for each entry, which `columns` owns. */
static PyObject *add_column(Dump *dump, PyObject *columns, Id key) {
    Py_ssize_t rows = (Py_ssize_t)LENGTH(Id, dump->calls);
    PyObject *name = object_of(dump, key, 0), *column = name ? PyList_New(rows) : NULL;
    if (!column) return NULL;
    for (Py_ssize_t row = 0; row < rows; row++) PyList_SetItem(column, row, Py_NewRef(Py_None));
    bool is_added = !PyDict_SetItem(columns, name, column);
    Py_DECREF(column);
    return is_added ? column : NULL;
}

static bool fill_own(Dump *dump, PyObject *columns) {
    PyObject *by_place[MOST_KEYS] = {0};
    for (size_t row = 0; row < LENGTH(Id, dump->calls); row++) {
        Id entry = member(&dump->table, dump->entries, row);
        const Id *pairs = content_of(&dump->table, entry);
        for (size_t i = 0; i < member_count(&dump->table, entry); i += 2) {
            int place = own_place(dump, pairs[i]);
            if (place < 0) continue;
            if (!by_place[place]) by_place[place] = add_column(dump, columns, pairs[i]);
            PyObject *value = by_place[place] ? object_of(dump, pairs[i + 1], 0) : NULL;
            if (!value) return false;
            PyList_SetItem(by_place[place], (Py_ssize_t)row, Py_NewRef(value));
        }
    }
    return true;
}

static bool fill_calls(Dump *dump, PyObject *calls) {
    for (size_t row = 0; row < LENGTH(Id, dump->calls); row++) {
        PyObject *call = object_of(dump, ITEMS(Id, dump->calls)[row], 0);
        if (!call || PyList_Append(calls, call)) return false;
    }
    return true;
}

static PyObject *new_parts(Dump *dump) {
    size_t count = LENGTH(Value, dump->table.values);
    if (!(dump->objects = calloc(count, sizeof *dump->objects))) return NULL;
    PyObject *rest = new_dict(dump, dump->root, 0, dump->entries_key);
    PyObject *own = rest ? PyDict_New() : NULL, *calls = own ? PyList_New(0) : NULL;
    bool is_filled = calls && fill_own(dump, own) && fill_calls(dump, calls);
    PyObject *parts = is_filled ? PyTuple_Pack(3, rest, own, calls) : NULL;
    Py_XDECREF(rest);
    Py_XDECREF(own);
    Py_XDECREF(calls);
    for (size_t id = count; id--;) Py_XDECREF(dump->objects[id]);
    free(dump->objects);
    return parts;
}

PyObject *split_dump(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *pickle, *own_keys;
    if (!PyArg_ParseTuple(arguments, "SO!", &pickle, &PyTuple_Type, &own_keys)) return NULL;
    Dump dump = {0};
    dump.root = read_pickle(PyBytes_AsString(pickle), (size_t)PyBytes_Size(pickle), &dump.table);
    bool is_dump = name_keys(&dump, own_keys) && find_entries(&dump) && find_calls(&dump);
    PyObject *parts = is_dump ? new_parts(&dump) : NULL;
    free_table(&dump.table);
    free(dump.own_keys.bytes);
    free(dump.calls.bytes);
    return parts || PyErr_Occurred() ? parts : Py_NewRef(Py_None);
}
