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

static inline bool append(Buffer *buffer, const void *bytes, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        size_t capacity = 2 * (buffer->size + size) + 4096;
        char *grown = realloc(buffer->bytes, capacity);
        if (!grown) return false;
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

/* A buffer as an array of one type. */
#define ITEMS(type, buffer) ((type *)(void *)(buffer).bytes)
#define LENGTH(type, buffer) ((buffer).size / sizeof(type))

#endif
