/* Bytes that grow at their end. A buffer starts as all zeros. */
#ifndef TRACELAKE_BUFFER_H
#define TRACELAKE_BUFFER_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *bytes;
    size_t size, capacity;
} Buffer;

/* Gives the new end for the caller to fill, or NULL. */
static inline void *lengthen(Buffer *buffer, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        size_t capacity = 2 * (buffer->size + size) + 4096;
        char *grown = realloc(buffer->bytes, capacity);
        if (!grown) return NULL;
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

static inline bool append(Buffer *buffer, const void *bytes, size_t size) {
    void *end = lengthen(buffer, size);
    if (end) memcpy(end, bytes, size);
    return end;
}

/* A buffer as an array of one type. */
#define ITEMS(type, buffer) ((type *)(void *)(buffer).bytes)
#define LENGTH(type, buffer) ((buffer).size / sizeof(type))

#endif
