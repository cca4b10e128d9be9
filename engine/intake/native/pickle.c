/* Knows the opcodes that PyTorch and Python write for plain data, in protocols 2 to 5. A container
 * is finished once something refers to it, so one that holds itself is refused. */
#include "pickle.h"

enum {
    LONGEST_PICKLE = 1 << 29, /* Ids and sizes have 32 bits. */
    FEWEST_SLOTS = 1024,
    RECENT_NUMBERS = 256,
    LONGEST_SEARCH = 1000, /* Values made to collide would take quadratic time. */
};

enum {
    MARK = '(', EMPTY_TUPLE = ')', STOP = '.', BINFLOAT = 'G', BININT = 'J', BININT1 = 'K',
    BININT2 = 'M', NONE = 'N', BINUNICODE = 'X', EMPTY_LIST = ']', APPEND = 'a', APPENDS = 'e',
    BINGET = 'h', LONG_BINGET = 'j', BINPUT = 'q', LONG_BINPUT = 'r', SETITEM = 's',
    MARKED_TUPLE = 't', SETITEMS = 'u', EMPTY_DICT = '}', PROTO = 0x80, TUPLE1 = 0x85,
    TUPLE2 = 0x86, TUPLE3 = 0x87, NEWTRUE = 0x88, NEWFALSE = 0x89, LONG1 = 0x8a,
    SHORT_BINUNICODE = 0x8c, MEMOIZE = 0x94, FRAME = 0x95,
};

/* Without an id it is a mark, of kind NOTHING, or a list or dict that may yet gain members. */
typedef struct {
    Id id;
    Kind kind;
    uint32_t first_member, member_count, memo_place;
} Operand;

/* Without an id it is the unfinished operand at that place. */
typedef struct {
    Id id;
    uint32_t operand;
} Memo;

/* Most numbers of an entry were in the one before, and need no search. */
typedef struct {
    bool is_known;
    Kind kind;
    uint64_t bits;
    Id id;
} Recent;

typedef struct {
    const unsigned char *at, *end;
    Table *table;
    Buffer operands, memos;
    Buffer members; /* Those of unfinished containers, in order. `gather` cuts off the others. */
    Recent recent[RECENT_NUMBERS];
} Reader;

static inline uint32_t hash_of(Kind kind, const char *content, size_t size) {
    uint64_t hash = kind + 8 * size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        if (size - at >= 8) memcpy(&word, content + at, 8);
        else memcpy(&word, content + at, size - at);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9E3779B97F4A7C15u >> 32);
}

static bool grow_slots(Table *table) {
    size_t count = table->slot_count ? 4 * table->slot_count : FEWEST_SLOTS;
    Slot *slots = malloc(count * sizeof *slots);
    if (!slots) return false;
    memset(slots, 0xFF, count * sizeof *slots);
    for (size_t old = 0; old < table->slot_count; old++) {
        if (table->slots[old].id == NO_ID) continue;
        size_t at = table->slots[old].hash;
        while (slots[at &= count - 1].id != NO_ID) at++;
        slots[at] = table->slots[old];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    return true;
}

Id intern(Table *table, Kind kind, const void *content, size_t size) {
    size_t count = LENGTH(Value, table->values);
    if (2 * count >= table->slot_count && !grow_slots(table)) return NO_ID;
    if (!size) content = ""; /* An empty buffer has no address. */
    uint32_t hash = hash_of(kind, content, size);
    for (size_t tries = 0; tries < LONGEST_SEARCH; tries++) {
        Slot *slot = &table->slots[(hash + tries) & (table->slot_count - 1)];
        if (slot->id == NO_ID) {
            static const char padding[8]; /* It aligns the next content. */
            Value value = {kind, (uint32_t)size, table->contents.size};
            if (!append(&table->contents, content, size) ||
                !append(&table->contents, padding, -size % 8) ||
                !append(&table->values, &value, sizeof value))
                return NO_ID;
            *slot = (Slot){(Id)count, hash};
            return slot->id;
        }
        if (slot->hash != hash) continue;
        Value known = value_of(table, slot->id);
        if (known.kind == kind && known.size == size &&
            !memcmp(content_of(table, slot->id), content, size))
            return slot->id;
    }
    return NO_ID;
}

void free_table(Table *table) {
    free(table->values.bytes);
    free(table->contents.bytes);
    free(table->slots);
}

static inline bool has_bytes(const Reader *r, uint64_t size) {
    return size <= (uint64_t)(r->end - r->at);
}

/* An unsigned little-endian number of up to eight bytes. */
static inline bool take(Reader *r, size_t size, uint64_t *number) {
    if (!has_bytes(r, size)) return false;
    *number = 0;
    for (size_t i = 0; i < size; i++) *number |= (uint64_t)*r->at++ << 8 * i;
    return true;
}

static inline size_t depth(const Reader *r) { return LENGTH(Operand, r->operands); }

static inline Operand *operand(const Reader *r, size_t place) {
    return &ITEMS(Operand, r->operands)[place];
}

static inline bool is_mark(const Operand *o) { return o->id == NO_ID && o->kind == NOTHING; }

/* Written in place: copying a struct that was just filled in stalls the processor. */
static inline bool push(Reader *r, Id id) {
    Operand *top = id == NO_ID ? NULL : lengthen(&r->operands, sizeof *top);
    if (top) *top = (Operand){.id = id};
    return top;
}

static bool push_unfinished(Reader *r, Kind kind) {
    Operand *top = lengthen(&r->operands, sizeof *top);
    if (top) *top = (Operand){NO_ID, kind, (uint32_t)LENGTH(Id, r->members), 0, NO_ID};
    return top;
}

static inline bool push_number(Reader *r, Kind kind, uint64_t bits) {
    Recent *recent = &r->recent[(bits + kind) % RECENT_NUMBERS];
    if (!recent->is_known || recent->kind != kind || recent->bits != bits)
        *recent = (Recent){true, kind, bits, intern(r->table, kind, &bits, sizeof bits)};
    return push(r, recent->id);
}

static bool push_signed(Reader *r, uint64_t size) {
    uint64_t bits;
    if (size > 8 || !take(r, (size_t)size, &bits)) return false;
    if (size && size < 8 && bits >> (8 * size - 1)) bits |= UINT64_MAX << 8 * size;
    return push_number(r, INTEGER, bits);
}

static bool push_real(Reader *r) {
    uint64_t bits = 0;
    if (!has_bytes(r, 8)) return false;
    for (int i = 0; i < 8; i++) bits = bits << 8 | *r->at++;
    return push_number(r, REAL, bits);
}

static bool push_text(Reader *r, uint64_t size) {
    if (!has_bytes(r, size)) return false;
    r->at += size;
    return push(r, intern(r->table, TEXT, r->at - size, (size_t)size));
}

static inline Id finish(Reader *r, Operand *o) {
    if (o->id != NO_ID || is_mark(o)) return o->id;
    const Id *members = o->member_count ? ITEMS(Id, r->members) + o->first_member : NULL;
    o->id = intern(r->table, o->kind, members, o->member_count * sizeof(Id));
    if (o->memo_place != NO_ID) ITEMS(Memo, r->memos)[o->memo_place].id = o->id;
    return o->id;
}

/* Every writer numbers its memos in order. */
static bool remember(Reader *r, uint64_t place) {
    if (!depth(r) || place != LENGTH(Memo, r->memos)) return false;
    Operand *top = operand(r, depth(r) - 1);
    if (is_mark(top) || (top->id == NO_ID && top->memo_place != NO_ID)) return false;
    top->memo_place = (uint32_t)place;
    return append(&r->memos, &(Memo){top->id, (uint32_t)depth(r) - 1}, sizeof(Memo));
}

static inline bool recall(Reader *r, uint64_t place) {
    if (place >= LENGTH(Memo, r->memos)) return false;
    Memo memo = ITEMS(Memo, r->memos)[place];
    return push(r, memo.id != NO_ID ? memo.id : finish(r, operand(r, memo.operand)));
}

/* How many operands lie above the latest mark; all, if there is none. */
static size_t above_mark(const Reader *r) {
    size_t count = 0;
    while (count < depth(r) && !is_mark(operand(r, depth(r) - 1 - count))) count++;
    return count;
}

/* Replaces the members from `first` on with the top operands, and drops those and their mark. */
static bool gather(Reader *r, size_t count, bool is_marked, size_t first) {
    size_t from = depth(r) - count;
    for (size_t i = from; i < from + count; i++)
        if (finish(r, operand(r, i)) == NO_ID) return false;
    r->members.size = first * sizeof(Id);
    Id *members = lengthen(&r->members, count * sizeof(Id));
    if (!members) return false;
    for (size_t i = 0; i < count; i++) members[i] = operand(r, from + i)->id;
    r->operands.size = (from - is_marked) * sizeof(Operand);
    return true;
}

static bool push_tuple(Reader *r, size_t count, bool is_marked) {
    size_t first = LENGTH(Id, r->members);
    if (depth(r) < count + is_marked || !gather(r, count, is_marked, first)) return false;
    const Id *members = count ? ITEMS(Id, r->members) + first : NULL;
    return push(r, intern(r->table, TUPLE, members, count * sizeof(Id)));
}

static bool extend(Reader *r, Kind kind, size_t count, bool is_marked) {
    if (depth(r) <= count + is_marked || (kind == DICT && count % 2)) return false;
    Operand *target = operand(r, depth(r) - 1 - count - is_marked);
    size_t first = target->first_member + target->member_count;
    if (target->id != NO_ID || target->kind != kind || !gather(r, count, is_marked, first))
        return false;
    for (size_t i = 0; kind == DICT && i < count; i += 2)
        if (value_of(r->table, ITEMS(Id, r->members)[first + i]).kind >= TUPLE) return false;
    target->member_count += (uint32_t)count;
    return true;
}

static inline bool obey(Reader *r, int opcode) {
    uint64_t n;
    switch (opcode) {
    case PROTO: return take(r, 1, &n) && n <= 5;
    case FRAME: return take(r, 8, &n) && has_bytes(r, n);
    case NONE: return push_number(r, NOTHING, 0);
    case NEWTRUE: case NEWFALSE: return push_number(r, BOOLEAN, opcode == NEWTRUE);
    case BININT1: return take(r, 1, &n) && push_number(r, INTEGER, n);
    case BININT2: return take(r, 2, &n) && push_number(r, INTEGER, n);
    case BININT: return push_signed(r, 4);
    case LONG1: return take(r, 1, &n) && push_signed(r, n);
    case BINFLOAT: return push_real(r);
    case SHORT_BINUNICODE: return take(r, 1, &n) && push_text(r, n);
    case BINUNICODE: return take(r, 4, &n) && push_text(r, n);
    case MARK: return push_unfinished(r, NOTHING);
    case EMPTY_LIST: return push_unfinished(r, LIST);
    case EMPTY_DICT: return push_unfinished(r, DICT);
    case EMPTY_TUPLE: return push_tuple(r, 0, false);
    case TUPLE1: case TUPLE2: case TUPLE3: return push_tuple(r, (size_t)opcode - TUPLE1 + 1, false);
    case MARKED_TUPLE: return push_tuple(r, above_mark(r), true);
    case APPEND: return extend(r, LIST, 1, false);
    case APPENDS: return extend(r, LIST, above_mark(r), true);
    case SETITEM: return extend(r, DICT, 2, false);
    case SETITEMS: return extend(r, DICT, above_mark(r), true);
    case MEMOIZE: return remember(r, LENGTH(Memo, r->memos));
    case BINPUT: return take(r, 1, &n) && remember(r, n);
    case LONG_BINPUT: return take(r, 4, &n) && remember(r, n);
    case BINGET: return take(r, 1, &n) && recall(r, n);
    case LONG_BINGET: return take(r, 4, &n) && recall(r, n);
    default: return false;
    }
}

Id read_pickle(const char *bytes, size_t size, Table *table) {
    const unsigned char *start = (const unsigned char *)bytes;
    Reader r = {.at = start, .end = start + size, .table = table};
    bool is_sound = size <= LONGEST_PICKLE;
    while (is_sound && r.at < r.end && *r.at != STOP) is_sound = obey(&r, *r.at++);
    Id root = is_sound && r.at < r.end && depth(&r) == 1 ? finish(&r, operand(&r, 0)) : NO_ID;
    free(r.operands.bytes);
    free(r.memos.bytes);
    free(r.members.bytes);
    return root;
}
