/* The rows must equal those of DuckDB's JSON reader, which also rewrites `args`. Whatever that
 * would take more than dropping blanks and shortening numbers for is refused. */
#include "scan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 32,
    LONGEST_EVENT = 1 << 20,
    LONGEST_TEXT = 1 << 28, /* Offsets have 32 bits, and `1e13` grows fourfold. */
    LONGEST_NUMBER = 40,
    EXACT_DIGITS = 15, /* So many survive a double unchanged. */
};
/* The range of `_microseconds_to_ns`. */
#define LATEST_US 2899999999999998LL
#define EARLIEST_US -999999999999998LL

typedef struct {
    const char *start;
    size_t size;
} Text;

#define KEY(literal) {literal, sizeof literal - 1}
static const Text KEYS[COLUMNS] = {
    KEY("ph"),     KEY("cat"),         KEY("name"),        KEY("pid"),         KEY("tid"),
    KEY("id"),     KEY("bp"),          KEY("s"),           KEY("ts"),          KEY("dur"),
    KEY("args"),   KEY("correlation"), KEY("External id"), KEY("external id"), KEY("stream"),
    KEY("device"), KEY("inDevice"),
};

typedef struct {
    const char *at, *end;
    Events *events;
    uint32_t seen, valid; /* The columns of this event, as bits. */
    int64_t times[2];
    Buffer ignored;
} Scanner;

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* The next character that is not blank, or 0 at the end. */
static inline char peek(Scanner *s) {
    const char *at = s->at;
    while (at < s->end && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')) at++;
    s->at = at;
    return at < s->end ? *at : 0;
}

static inline bool take(Scanner *s, char c) { return peek(s) == c && s->at++; }

static bool take_word(Scanner *s, const char *word) {
    size_t size = strlen(word);
    return (size_t)(s->end - s->at) >= size && !memcmp(s->at, word, size) && (s->at += size);
}

/* The length of a character of several bytes; 0 unless it is well-formed UTF-8. */
static size_t wide_size(const unsigned char *at, size_t left) {
    size_t size = at[0] < 0xC2 ? 0 : at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : at[0] < 0xF5 ? 4 : 0;
    if (!size || size > left) return 0;
    if (at[1] < (at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80)) return 0;
    if (at[1] > (at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF)) return 0;
    for (size_t i = 2; i < size; i++)
        if ((at[i] & 0xC0) != 0x80) return 0;
    return size;
}

/* Whether eight bytes hold no quote, backslash, control character or wide character. */
static inline bool are_plain(const char *at) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t w;
    memcpy(&w, at, sizeof w);
    uint64_t quotes = (w ^ ones * '"') - ones, slashes = (w ^ ones * '\\') - ones;
    return !((quotes | slashes | (w - ones * ' ') | w) & ones * 0x80);
}

/* What stands between two quotes. Only the `escapes` named may follow a backslash. */
static inline bool string(Scanner *s, const char *escapes, Text *inside) {
    if (!take(s, '"')) return false;
    const char *at = s->at;
    while (s->end - at >= 8 && are_plain(at)) at += 8;
    for (size_t size; at < s->end && *at != '"'; at += size) {
        unsigned char c = (unsigned char)*at;
        if (c == '\\')
            size = s->end - at > 1 && at[1] && strchr(escapes, at[1]) ? 2 : 0;
        else
            size =
                c >= 0x80 ? wide_size((const unsigned char *)at, (size_t)(s->end - at)) : c >= ' ';
        if (!size) return false;
    }
    if (at == s->end) return false;
    *inside = (Text){s->at, (size_t)(at - s->at)};
    s->at = at + 1;
    return true;
}

typedef struct {
    Text all, whole, fraction;
    bool is_negative, has_exponent;
} Number;

static inline Text digits(Scanner *s) {
    const char *start = s->at, *at = start;
    while (at < s->end && is_digit(*at)) at++;
    s->at = at;
    return (Text){start, (size_t)(at - start)};
}

static inline bool next_is(Scanner *s, char c) { return s->at < s->end && *s->at == c && s->at++; }

static inline bool number(Scanner *s, Number *n) {
    *n = (Number){.all.start = s->at};
    n->is_negative = next_is(s, '-');
    n->whole = digits(s);
    if (!n->whole.size || (n->whole.size > 1 && *n->whole.start == '0')) return false;
    if (next_is(s, '.') && !(n->fraction = digits(s)).size) return false;
    if ((n->has_exponent = next_is(s, 'e') || next_is(s, 'E'))) {
        if (!next_is(s, '+')) next_is(s, '-');
        if (!digits(s).size) return false;
    }
    n->all.size = (size_t)(s->at - n->all.start);
    bool is_minus_zero = n->is_negative && n->all.size == 2 && *n->whole.start == '0';
    return n->all.size < LONGEST_NUMBER && !is_minus_zero;
}

static bool is_integer(const Number *n) { return !n->fraction.size && !n->has_exponent; }

/* A real in the fewest digits that give the same double, where those need no exponent. */
static bool append_real(Buffer *out, const Number *n) {
    char text[2 * LONGEST_NUMBER] = {0}, *end;
    size_t size = n->all.size;
    memcpy(text, n->all.start, size);
    bool is_tiny = *n->whole.start == '0' && n->fraction.size > 6;
    if (n->has_exponent || is_tiny || n->whole.size + n->fraction.size > EXACT_DIGITS) {
        int power, precision = EXACT_DIGITS;
        double value = strtod(text, &end);
        if (*end || fabs(value) < 1e-6 || fabs(value) >= 1e14) return false;
        do snprintf(text, sizeof text, "%.*e", precision - 1, value);
        while (strtod(text, NULL) != value && ++precision <= 17);
        /* Below a power of two doubles lie closer, and a shorter text than the nearest may do. */
        if (precision >= 17 && fabs(frexp(value, &power)) == 0.5) return false;
        int decimals = precision - 1 - atoi(strchr(text, 'e') + 1);
        size = (size_t)snprintf(text, sizeof text, "%.*f", decimals, value);
        if (!strchr(text, '.')) return false; /* Another locale's. */
    }
    while (text[size - 1] == '0' && text[size - 2] != '.') size--;
    return append(out, text, size);
}

static inline int column_of(Text key, int first, int last) {
    for (int column = first; column <= last; column++)
        if (KEYS[column].size == key.size && *KEYS[column].start == *key.start
            && !memcmp(KEYS[column].start, key.start, key.size))
            return column;
    return -1;
}

/* Marks a column as met in this event. Readers differ on which of two values counts. */
static inline bool is_new(Scanner *s, int column) {
    bool was_seen = s->seen >> column & 1;
    s->seen |= 1u << column;
    return !was_seen;
}

/* A string or a whole number, as text. */
static bool scan_text(Scanner *s, int column) {
    Buffer *out = &s->events->columns[column].text;
    Number n;
    Text t;
    s->valid |= 1u << column;
    if (peek(s) != '"')
        return number(s, &n) && is_integer(&n) && append(out, n.all.start, n.all.size);
    /* A line feed in a name may be a Windows path, which the forgiving reader mends. */
    if (!string(s, "\"\\", &t)) return false;
    for (const char *slash; (slash = memchr(t.start, '\\', t.size));) {
        size_t before = (size_t)(slash - t.start);
        if (!append(out, t.start, before) || !append(out, slash + 1, 1)) return false;
        t = (Text){slash + 2, t.size - before - 2};
    }
    return append(out, t.start, t.size);
}

/* Microseconds as nanoseconds, with a half rounded away from zero. */
static bool scan_time(Scanner *s, int column) {
    Number n;
    if (!number(s, &n) || n.has_exponent || n.whole.size > 16) return false;
    int64_t time = 0;
    for (size_t i = 0; i < n.whole.size; i++) time = 10 * time + (n.whole.start[i] - '0');
    if (time > (n.is_negative ? -EARLIEST_US : LATEST_US)) return false;
    for (size_t i = 0; i < 3; i++)
        time = 10 * time + (i < n.fraction.size ? n.fraction.start[i] - '0' : 0);
    time += n.fraction.size > 3 && n.fraction.start[3] >= '5';
    s->times[column - TS_NS] = n.is_negative ? -time : time;
    s->valid |= 1u << column;
    return true;
}

static bool copy_value(Scanner *s, Buffer *out, int depth, bool lifts);

/* A key and its colon. The value of one that has a column is read into that too. */
static bool copy_key(Scanner *s, Buffer *out, bool lifts) {
    Text key;
    if (!string(s, "\"\\", &key) || !take(s, ':')) return false;
    int column = lifts ? column_of(key, CORRELATION, IN_DEVICE) : -1;
    if (column >= 0) {
        const char *value = s->at;
        if (!is_new(s, column) || (peek(s) != 'n' && !scan_text(s, column))) return false;
        s->at = value;
    }
    return append(out, key.start - 1, key.size + 2) && append(out, ":", 1);
}

static bool copy_value(Scanner *s, Buffer *out, int depth, bool lifts) {
    char first = peek(s);
    const char *start = s->at;
    if (first == '{' || first == '[') {
        char last = first == '{' ? '}' : ']';
        if (depth > DEEPEST || !append(out, s->at++, 1)) return false;
        if (peek(s) != last) do {
                if (first == '{' && !copy_key(s, out, lifts)) return false;
                if (!copy_value(s, out, depth + 1, false)) return false;
            } while (take(s, ',') && append(out, ",", 1));
        return take(s, last) && append(out, &last, 1);
    }
    Number n;
    Text t;
    if (first == '"') {
        if (!string(s, "\"\\bfnrt", &t)) return false;
    } else if (first == '-' || is_digit(first)) {
        if (!number(s, &n)) return false;
        if (!is_integer(&n)) return append_real(out, &n);
    } else if (!take_word(s, "true") && !take_word(s, "false") && !take_word(s, "null")) {
        return false;
    }
    return append(out, start, (size_t)(s->at - start));
}

static bool scan_member(Scanner *s) {
    Text key;
    if (!string(s, "", &key) || !take(s, ':')) return false;
    int column = column_of(key, PH, ARGS);
    s->ignored.size = 0;
    if (column < 0) return copy_value(s, &s->ignored, 0, false);
    if (!is_new(s, column)) return false;
    if (peek(s) == 'n') return take_word(s, "null");
    if (column != ARGS) return is_time(column) ? scan_time(s, column) : scan_text(s, column);
    s->valid |= 1u << ARGS;
    return peek(s) == '{' && copy_value(s, &s->events->columns[ARGS].text, 0, true);
}

static bool finish_row(Scanner *s) {
    size_t row = s->events->rows++;
    for (int i = 0; i < COLUMNS; i++) {
        Column *column = &s->events->columns[i];
        int32_t offset = (int32_t)column->text.size;
        if (row % 8 == 0 && !append(&column->validity, "", 1)) return false;
        ((unsigned char *)column->validity.bytes)[row / 8] |=
            (unsigned char)((s->valid >> i & 1) << row % 8);
        if (is_time(i) ? !append(&column->values, &s->times[i - TS_NS], sizeof(int64_t))
                       : !append(&column->values, &offset, sizeof offset))
            return false;
    }
    return true;
}

static bool scan_event(Scanner *s) {
    if (!take(s, '{')) return false;
    const char *start = s->at;
    s->seen = s->valid = 0;
    if (peek(s) != '}') do {
            if (!scan_member(s)) return false;
        } while (take(s, ','));
    return take(s, '}') && s->at - start <= LONGEST_EVENT && finish_row(s);
}

static bool scan_array(Scanner *s) {
    const int32_t zero = 0;
    for (int i = 0; i < COLUMNS; i++) {
        Column *column = &s->events->columns[i];
        if (!is_time(i)
            && !(append(&column->values, &zero, sizeof zero) && append(&column->text, "", 0)))
            return false;
    }
    if (!take(s, '[')) return false;
    do {
        if (!scan_event(s)) return false;
    } while (take(s, ','));
    return take(s, ']') && !peek(s) && s->at == s->end;
}

bool scan_events(const char *text, size_t size, Events *events) {
    Scanner scanner = {.at = text, .end = text + size, .events = events};
    bool is_understood = size <= LONGEST_TEXT && scan_array(&scanner);
    free(scanner.ignored.bytes);
    return is_understood;
}

void free_events(Events *events) {
    for (int i = 0; i < COLUMNS; i++) {
        free(events->columns[i].validity.bytes);
        free(events->columns[i].values.bytes);
        free(events->columns[i].text.bytes);
    }
    *events = (Events){0};
}
