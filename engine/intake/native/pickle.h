/* A pickle of plain data as a table of its distinct values. Nothing that it names is ever run. */
#ifndef TRACELAKE_PICKLE_H
#define TRACELAKE_PICKLE_H

#include <stdint.h>

#include "buffer.h"

/* A place in the table. Equal values have the same, and members come before their container. */
typedef uint32_t Id;
#define NO_ID UINT32_MAX

/* The content of a number is an int64_t or a double, and that of a container the ids of its
 * members. Those of a dict are keys and values in turn, and no key is a container. */
typedef enum { NOTHING, BOOLEAN, INTEGER, REAL, TEXT, TUPLE, LIST, DICT } Kind;

typedef struct {
    Kind kind;
    uint32_t size;
    size_t start;
} Value;

typedef struct {
    Id id;
    uint32_t hash;
} Slot;

typedef struct {
    Buffer values, contents;
    Slot *slots;
    size_t slot_count;
} Table;

static inline Value value_of(const Table *table, Id id) { return ITEMS(Value, table->values)[id]; }

/* It moves when the table grows. */
static inline const void *content_of(const Table *table, Id id) {
    return table->contents.bytes + value_of(table, id).start;
}

static inline size_t member_count(const Table *table, Id id) {
    return value_of(table, id).size / sizeof(Id);
}

static inline Id member(const Table *table, Id id, size_t place) {
    return ((const Id *)content_of(table, id))[place];
}

/* Both give NO_ID when memory runs out, and `read_pickle` also for any bytes that it does not fully
 * understand, valid or not. The table starts as all zeros, and the caller frees it either way. */
Id intern(Table *table, Kind kind, const void *content, size_t size);
Id read_pickle(const char *bytes, size_t size, Table *table);
void free_table(Table *table);

#endif
