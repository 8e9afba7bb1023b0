/* Field tables. Each type that leaves the process, or comes from a script, has one. It drives the
 * type's JSON, its reading from Lua, its copies and its digest, so none of them can miss a field.
 */
#pragma once

#include "base/digest.h"
#include "base/value.h"

typedef enum {
    FORM_FLAG,    /* bool */
    FORM_INTEGER, /* of 64 bits */
    FORM_REAL,    /* double */
    FORM_TEXT,    /* const char * */
    FORM_DIGEST,
    FORM_CHOICE, /* an enum, which is written by name */
    FORM_VALUE,
    FORM_RECORD,  /* a struct, written with its members' names */
    FORM_TUPLE,   /* a struct, written as a list */
    FORM_ARRAY,   /* of a fixed length */
    FORM_LIST,    /* a LIST */
    FORM_MAP,     /* a LIST of structs of a name and a value */
    FORM_POINTER, /* to one item, or NULL */
} Form;

typedef struct Schema Schema;

typedef struct {
    const Schema *schema;
    const void *data;
} Typed;

enum {
    /* Left out while all its bytes are 0, so a new one changes no older digest. A list that was
     * read has an address even if it is empty, and so is written again. */
    OPTIONAL = 1,
    NULLABLE = 2, /* null while all its bytes are 0 */
    FLAT = 4,     /* a record whose members are written among its owner's */
    BRACKETS = 8, /* an empty map is written [], which is what lock files' digests cover */
};

typedef struct {
    const char *name; /* NULL after the last */
    size_t offset;
    size_t size;
    const Schema *schema;
    unsigned traits;
    bool (*applies)(const void *record); /* if given, the field exists only where this holds */
} Field;

struct Schema {
    Form form;
    size_t size;
    const Field *fields;
    const Schema *item;
    const char *const *names;                          /* of a choice; NULL after the last */
    Typed (*stand_in)(const void *data, Arena *arena); /* what to write instead, if anything */
    bool shorthand; /* a plain value may stand for a record with only its first field set */
};

#define FIELD(Type, member, ...) NAMED_FIELD(#member, Type, member, __VA_ARGS__)
#define NAMED_FIELD(name, Type, member, ...)                                                       \
    { name, offsetof(Type, member), sizeof(__typeof__(((Type *)0)->member)), __VA_ARGS__ }
#define FIELDS(...) .fields = ((const Field[]){__VA_ARGS__, {0}})
#define RECORD(Type, ...)                                                                          \
    { FORM_RECORD, sizeof(Type), FIELDS(__VA_ARGS__) }
#define TUPLE(Type, ...)                                                                           \
    { FORM_TUPLE, sizeof(Type), FIELDS(__VA_ARGS__) }
#define CHOICE(list)                                                                               \
    { FORM_CHOICE, sizeof(int), .names = (list) }
#define MAP(Type, member, of)                                                                      \
    {                                                                                              \
        FORM_MAP, sizeof(Strings),                                                                 \
            .item =                                                                                \
                &(const Schema)RECORD(Type, FIELD(Type, name, &as_text), FIELD(Type, member, of))  \
    }
#define LIST_OF(of) (&(const Schema){FORM_LIST, sizeof(Strings), .item = (of)})
#define POINTER_TO(of) (&(const Schema){FORM_POINTER, sizeof(void *), .item = (of)})
#define TYPED(schema, pointer) ((Typed){&(schema), pointer})

/* Texts by name: macros, or digests by path. */
typedef struct {
    const char *name;
    const char *text;
} Pair;
typedef LIST(Pair) Pairs;

enum { MEASURE_DIGITS = 6 };

/* `as_measure` is a double that is written to so many digits. `as_typed` can only be written. */
extern const Schema as_flag, as_integer, as_real, as_measure, as_text, as_digest, as_value,
    as_typed, as_strings, as_values, as_pairs;

/* NULL if there is no such name. */
const char *pairs_get(Pairs pairs, const char *name);
/* Copies the texts into the arena. A name that is there already gets the new text. */
void pairs_set(Pairs *pairs, Arena *arena, const char *name, const char *text);
void pairs_merge(Pairs *pairs, Arena *arena, Pairs more);
double round_to_digits(double value, int digits);

/* Replaces all that `data` points to with copies in the arena. */
void schema_own(const Schema *schema, void *data, Arena *arena);

/* For readers and writers. */

static inline bool schema_is_plain(const Schema *schema) {
    return schema->form <= FORM_VALUE;
}

Value schema_get(Typed plain);
/* Sets plain data, and copies any text. False if the value is of the wrong kind. */
bool schema_set(const Schema *schema, void *data, Value value, Arena *arena);
/* Of an array, a list or a map. */
size_t schema_count(Typed sequence);
Typed schema_item(Typed sequence, size_t position);
/* Makes a list, a map or a pointer hold so many zeroed items. */
void schema_reserve(const Schema *schema, void *data, size_t count, Arena *arena);
bool schema_is_blank(Typed typed);

static inline Typed field_of(const Field *field, const void *record) {
    return (Typed){field->schema, (const char *)record + field->offset};
}

static inline bool field_is_written(const Field *field, const void *record) {
    return (!field->applies || field->applies(record)) &&
           !((field->traits & OPTIONAL) && schema_is_blank(field_of(field, record)));
}
