/* Feeds the scanner damaged traces and pickles for some seconds. `make fuzz` builds it with the sanitizers. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "pickle.h"
#include "scan.h"

#define COUNT(array) (sizeof array / sizeof *array)

static const char TRACE[] = "[{\"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"a \\\"b\\\" \\\\ "
                            "\xc3\xa9\", \"pid\": 0, \"tid\": \"7\",\n"
                            "  \"ts\": 1694128201421204.6875, \"dur\": 12.5, \"args\": "
                            "{\"correlation\": 12, \"stream\": \"0x7\",\n"
                            "  \"grid\": [1, [2, {}], null, true], \"rate\": "
                            "0.0026041666666666665, \"text\": \"\\n\\t\"}},\n"
                            " {}, {\"ph\": \"s\", \"id\": 3, \"bp\": null, \"ts\": -0.5, "
                            "\"other\": {\"a\": [1e-05, 2.50]}}]";
static const char *const TRACE_PIECES[] = {
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\"",
    "\\",
    "\\u",
    "-",
    ".",
    "e",
    "E+",
    "0",
    "9999999999",
    "null",
    " ",
    "1e308",
    "0.000001",
    "\xf0\x9f\x98\x80",
    "\xed\xa0",
    "\xe0",
    "[[[[[[[[[[[[[[[[",
    "\"args\":{",
    "\"ts\":",
    "\"device\":",
    "\"External id\":1,",
    "{},{},{},{},{},{},{},{},",
};

static const char PICKLE[] = "\x80\x04}q\x00(X\x07\0\0\0" "entries\x94](}(\x8c\x01s]r\x02\0\0\0K\x07M\x01\x02\x86"
                             "aJ\xff\xff\xff\xffh\x02N\x8a\x08ghijklmnu}\x88G?\xf0\0\0\0\0\0\0s"
                             "(\x89)j\x01\0\0\0t\x85" "eu.";
static const char *const PICKLE_PIECES[] = {
    "(",    "]",    "}",     ")",     "a",     "e",     "s",         "u",    "t",    "N",
    "\x94", "\x85", "\x87",  "h\x01", "h\x02", "h\x03", "]\x94h\x03", "]Na",  "(NNt", "}(NNu",
};

/* What is damaged, with what, and how it is read. */
typedef struct {
    const char *name, *whole;
    size_t size;
    const char *const *pieces;
    size_t piece_count;
    bool (*is_understood)(const char *bytes, size_t size);
} Subject;

static size_t below(size_t limit) { return (size_t)rand() % limit; }

static size_t damage(const Subject *subject, char *text, size_t size) {
    size_t at = below(size + 1), cut = below(4) ? below(2) : below(size - at + 1);
    char byte = (char)below(256);
    const char *piece = below(4) ? subject->pieces[below(subject->piece_count)] : &byte;
    size_t added = !below(4) ? 0 : piece == &byte ? 1 : strlen(piece);
    if (cut > size - at) cut = size - at;
    memmove(text + at + added, text + at + cut, size - at - cut);
    memcpy(text + at, piece, added);
    return size + added - cut;
}

static bool scans(const char *text, size_t size) {
    Events events = {0};
    bool is_understood = scan_events(text, size, &events);
    for (int i = 0; is_understood && i < COLUMNS; i++) {
        const Column *column = &events.columns[i];
        const int32_t *offsets = (const void *)column->values.bytes;
        assert(column->validity.size == (events.rows + 7) / 8);
        assert(column->values.size == (is_time(i) ? 8 * events.rows : 4 * events.rows + 4));
        assert(is_time(i) || (size_t)offsets[events.rows] == column->text.size);
    }
    free_events(&events);
    return is_understood;
}

static bool unpickles(const char *bytes, size_t size) {
    Table table = {0};
    bool is_understood = read_pickle(bytes, size, &table) != NO_ID;
    for (Id id = 0; is_understood && id < LENGTH(Value, table.values); id++) {
        Kind kind = value_of(&table, id).kind;
        assert(kind != DICT || member_count(&table, id) % 2 == 0);
        for (size_t i = 0; kind >= TUPLE && i < member_count(&table, id); i++)
            assert(member(&table, id, i) < id);
    }
    free_table(&table);
    return is_understood;
}

static bool withstands(const Subject *subject, int seconds) {
    time_t end = time(NULL) + seconds;
    size_t tried = 0, understood = 0;
    for (; tried % 1024 || time(NULL) <= end; tried++) {
        char text[2 * sizeof TRACE];
        size_t size = subject->size;
        memcpy(text, subject->whole, size);
        for (size_t turns = 1 + below(4); turns; turns--) size = damage(subject, text, size);
        /* An allocation of the exact size, so that reading one byte past it is caught. */
        char *exact = memcpy(malloc(size), text, size);
        understood += subject->is_understood(exact, size);
        free(exact);
    }
    printf("%s: %zu inputs, %zu understood\n", subject->name, tried, understood);
    return subject->is_understood(subject->whole, subject->size) && understood && understood < tried;
}

int main(int count, char **arguments) {
    int seconds = (count > 1 ? atoi(arguments[1]) : 0) / 2;
    Subject traces = {"traces", TRACE, sizeof TRACE - 1, TRACE_PIECES, COUNT(TRACE_PIECES), scans};
    Subject pickles = {"pickles",     PICKLE, sizeof PICKLE - 1, PICKLE_PIECES, COUNT(PICKLE_PIECES),
                       unpickles};
    return !(withstands(&traces, seconds) && withstands(&pickles, seconds));
}
