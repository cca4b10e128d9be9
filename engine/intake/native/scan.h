/* One pass over a JSON array of trace events, into columns laid out as Arrow's are. */
#ifndef TRACELAKE_SCAN_H
#define TRACELAKE_SCAN_H

#include <stdint.h>

#include "buffer.h"

/* As `_read_chunk` and `_lifted` in sql/ingest/_trace_events.sql give them. */
enum {
    PH, CAT, NAME, PID, TID, ID, BP, SCOPE, TS_NS, DUR_NS, ARGS,
    CORRELATION, EXTERNAL_ID, OLD_EXTERNAL_ID, STREAM, DEVICE, IN_DEVICE,
    COLUMNS
};

/* A time has 64-bit `values`. Any other column is text, with 32-bit offsets as its `values`. */
typedef struct {
    Buffer validity, values, text;
} Column;

typedef struct {
    Column columns[COLUMNS];
    size_t rows;
} Events;

static inline bool is_time(int column) { return column == TS_NS || column == DUR_NS; }

/* Fills `events`, which starts as all zeros. False for any text that is not fully understood, valid
 * or not, and when memory runs out. Either way the caller frees them. */
bool scan_events(const char *text, size_t size, Events *events);
void free_events(Events *events);

#endif
