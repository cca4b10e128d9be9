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
    uint8_t *own_places; /* By id: its place among the own keys, from 1. */
    Buffer calls;       /* For each entry, the id of a dict of its other keys; later, its place. */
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
    size_t count = LENGTH(Id, dump->own_keys), ids = LENGTH(Value, dump->table.values);
    if (count >= MOST_KEYS || !(dump->own_places = calloc(ids + 1, 1))) return false;
    while (count--) dump->own_places[ITEMS(Id, dump->own_keys)[count]] = (uint8_t)(count + 1);
    return true;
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
    return dump->own_places[key] - 1;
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

static size_t row_count(const Dump *dump) { return LENGTH(Id, dump->calls); }

/* For each own key in turn, the id of its value in each entry, or NO_ID. The caller frees it. */
static Id *own_values(const Dump *dump) {
    size_t rows = row_count(dump), size = (1 + LENGTH(Id, dump->own_keys) * rows) * sizeof(Id);
    Id *values = malloc(size);
    if (!values) return NULL;
    memset(values, 0xFF, size);
    for (size_t row = 0; row < rows; row++) {
        Id entry = member(&dump->table, dump->entries, row);
        const Id *pairs = content_of(&dump->table, entry);
        for (size_t i = 0; i < member_count(&dump->table, entry); i += 2) {
            int place = own_place(dump, pairs[i]);
            if (place >= 0) values[(size_t)place * rows + row] = pairs[i + 1];
        }
    }
    return values;
}

static PyObject *new_list(Dump *dump, const Id *ids, size_t count) {
    PyObject *made = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; made && i < count; i++) {
        PyObject *item = ids[i] == NO_ID ? Py_None : object_of(dump, ids[i], 0);
        if (!item) Py_CLEAR(made);
        else PyList_SetItem(made, (Py_ssize_t)i, Py_NewRef(item));
    }
    return made;
}

static Kind kind_of(const Dump *dump, Id id) {
    return id == NO_ID ? NOTHING : value_of(&dump->table, id).kind;
}

static PyObject *new_zeros(size_t size) {
    PyObject *made = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (made) memset(PyBytes_AsString(made), 0, size);
    return made;
}

/* Arrow's two buffers: a bit for each row that has a number, and the numbers. */
static PyObject *new_integers(const Dump *dump, const Id *ids, size_t rows) {
    PyObject *bits = new_zeros((rows + 7) / 8);
    PyObject *numbers = bits ? new_zeros(rows * sizeof(int64_t)) : NULL;
    PyObject *made = numbers ? PyTuple_Pack(2, bits, numbers) : NULL;
    unsigned char *bit = made ? (unsigned char *)PyBytes_AsString(bits) : NULL;
    char *number = made ? PyBytes_AsString(numbers) : NULL;
    for (size_t row = 0; made && row < rows; row++) {
        if (kind_of(dump, ids[row]) != INTEGER) continue;
        bit[row / 8] |= (unsigned char)(1 << row % 8);
        memcpy(number + row * sizeof(int64_t), content_of(&dump->table, ids[row]), sizeof(int64_t));
    }
    Py_XDECREF(bits);
    Py_XDECREF(numbers);
    return made;
}

/* Adds nothing for a key that no entry has. */
static bool add_column(Dump *dump, PyObject *columns, Id key, const Id *ids) {
    bool is_present = false, is_integral = true;
    size_t rows = row_count(dump);
    for (size_t row = 0; row < rows; row++) {
        is_present |= ids[row] != NO_ID;
        is_integral &= kind_of(dump, ids[row]) == NOTHING || kind_of(dump, ids[row]) == INTEGER;
    }
    if (!is_present) return true;
    PyObject *name = object_of(dump, key, 0);
    if (!name) return false;
    PyObject *column = is_integral ? new_integers(dump, ids, rows) : new_list(dump, ids, rows);
    bool is_added = column && !PyDict_SetItem(columns, name, column);
    Py_XDECREF(column);
    return is_added;
}

static PyObject *new_own(Dump *dump) {
    Id *values = own_values(dump);
    PyObject *columns = values ? PyDict_New() : NULL;
    for (size_t i = 0; columns && i < LENGTH(Id, dump->own_keys); i++)
        if (!add_column(dump, columns, ITEMS(Id, dump->own_keys)[i], values + i * row_count(dump)))
            Py_CLEAR(columns);
    free(values);
    return columns;
}

/* The distinct calls, and each entry's place among them as 32-bit numbers. */
static PyObject *new_calls(Dump *dump) {
    Id *calls = ITEMS(Id, dump->calls);
    uint32_t *counted = calloc(LENGTH(Value, dump->table.values), sizeof *counted), count = 0;
    PyObject *distinct = counted ? PyList_New(0) : NULL;
    for (size_t row = 0; distinct && row < row_count(dump); row++) {
        if (!counted[calls[row]]) {
            PyObject *call = object_of(dump, calls[row], 0);
            if (!call || PyList_Append(distinct, call)) Py_CLEAR(distinct);
            counted[calls[row]] = ++count;
        }
        calls[row] = counted[calls[row]] - 1;
    }
    free(counted);
    PyObject *places =
        distinct ? PyBytes_FromStringAndSize(dump->calls.bytes, (Py_ssize_t)dump->calls.size) : NULL;
    PyObject *made = places ? PyTuple_Pack(2, distinct, places) : NULL;
    Py_XDECREF(distinct);
    Py_XDECREF(places);
    return made;
}

static PyObject *new_parts(Dump *dump) {
    size_t count = LENGTH(Value, dump->table.values);
    if (!(dump->objects = calloc(count, sizeof *dump->objects))) return NULL;
    PyObject *rest = new_dict(dump, dump->root, 0, dump->entries_key);
    PyObject *own = rest ? new_own(dump) : NULL, *calls = own ? new_calls(dump) : NULL;
    PyObject *parts = calls ? PyTuple_Pack(3, rest, own, calls) : NULL;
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
    free(dump.own_places);
    free(dump.calls.bytes);
    return parts || PyErr_Occurred() ? parts : Py_NewRef(Py_None);
}
