/* What is compiled into a kernel beyond its source and its parameters. See docs/specializing.md. */
#pragma once

#include "base/codec.h"

typedef enum {
    SPECIAL_BLOCK,
    SPECIAL_SIZES,
    SPECIAL_RESTRICT,
    SPECIAL_COARSEN,
    SPECIAL_UNROLL,
    SPECIAL_KINDS
} SpecialKind;

/* For each kind, the number of one of its forms, from 1; 0 if it is not applied. */
typedef struct {
    uint16_t form[SPECIAL_KINDS];
} Specialization;

enum { BLOCK_BOUNDED = 1, BLOCK_ROOMY, BLOCK_PACKED };
enum { SIZES_EXACT = 1, SIZES_RANGE };
enum { RESTRICT_PLAIN = 1, RESTRICT_ALIGNED };

typedef struct {
    const char *word; /* such as "coarsen=4"; NULL after the last */
    int64_t factor;
    int64_t axis;
} SpecialForm;

/* For each kind, a bit for each of some of its forms. */
typedef struct {
    unsigned of[SPECIAL_KINDS];
} SpecialForms;

/* The names of the kinds, in order. */
extern const Strings special_kinds;

/* Form 0 has no word, and a factor of 0. */
const SpecialForm *special_form(SpecialKind kind, size_t form);
size_t special_form_count(SpecialKind kind);

bool special_forms_are_any(SpecialForms some);

bool specialization_is_any(Specialization special);
/* Whether it compiles in the very size, and so serves no other. */
bool specialization_is_exact(Specialization special);
bool specialization_is_within(Specialization special, SpecialForms allowed);
/* The names of its kinds. The list has an address even if it is empty. */
Strings specialization_kinds(Specialization special, Arena *arena);
/* "block,sizes,coarsen=4" */
const char *specialization_text(Specialization special, Arena *arena);
/* `text` may be NULL, for none. */
bool specialization_parse(const char *text, Specialization *special, Error *error);
