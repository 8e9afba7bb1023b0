#include "model/specialization.h"

#include <string.h>

enum { MOST_FORMS = 6 };

static const char *names[] = {"block", "sizes", "restrict", "coarsen", "unroll"};
const Strings special_kinds = {names, SPECIAL_KINDS};

/* Lock files hold these words. */
static const SpecialForm forms[SPECIAL_KINDS][MOST_FORMS + 2] = {
    [SPECIAL_BLOCK] = {{0}, {"block"}, {"block=roomy"}, {"block=packed"}},
    [SPECIAL_SIZES] = {{0}, {"sizes"}, {"sizes=range"}},
    [SPECIAL_RESTRICT] = {{0}, {"restrict"}, {"restrict=aligned"}},
    [SPECIAL_COARSEN] = {{0},
                         {"coarsen=2", 2},
                         {"coarsen=4", 4},
                         {"coarsen=8", 8},
                         {"coarsen=2y", 2, 1},
                         {"coarsen=4y", 4, 1},
                         {"coarsen=8y", 8, 1}},
    [SPECIAL_UNROLL] = {{0},
                        {"unroll=8", 8},
                        {"unroll=16", 16},
                        {"unroll=32", 32},
                        {"unroll=64", 64},
                        {"unroll=128", 128}},
};

const SpecialForm *special_form(SpecialKind kind, size_t form) {
    return &forms[kind][form];
}

size_t special_form_count(SpecialKind kind) {
    size_t count = 1;
    while (forms[kind][count].word)
        count++;
    return count;
}

bool special_forms_are_any(SpecialForms some) {
    return memcmp(&some, &(SpecialForms){0}, sizeof some) != 0;
}

bool specialization_is_any(Specialization special) {
    return memcmp(&special, &(Specialization){0}, sizeof special) != 0;
}

bool specialization_is_exact(Specialization special) {
    return special.form[SPECIAL_SIZES] == SIZES_EXACT;
}

bool specialization_is_within(Specialization special, SpecialForms allowed) {
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        if (special.form[kind] && !(allowed.of[kind] >> special.form[kind] & 1))
            return false;
    return true;
}

Strings specialization_kinds(Specialization special, Arena *arena) {
    Strings kinds = {0};
    schema_reserve(&as_strings, &kinds, 0, arena);
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        if (special.form[kind])
            strings_add(&kinds, arena, names[kind]);
    return kinds;
}

const char *specialization_text(Specialization special, Arena *arena) {
    Strings words = {0};
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        if (special.form[kind])
            strings_add(&words, arena, forms[kind][special.form[kind]].word);
    return text_join(arena, words, ",");
}

static bool parse_word(const char *word, Specialization *special, Error *error) {
    SCOPED_ARENA(arena);
    Strings known = {0};
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        for (uint16_t form = 1; forms[kind][form].word; form++) {
            strings_add(&known, &arena, forms[kind][form].word);
            if (!text_equal(word, forms[kind][form].word))
                continue;
            special->form[kind] = form;
            return true;
        }
    return fail(error, ERROR_INPUT, "there is no specialization '%s'; choose from %s", word,
                text_join(&arena, known, ", "));
}

bool specialization_parse(const char *text, Specialization *special, Error *error) {
    SCOPED_ARENA(arena);
    Strings words = text_split(&arena, text ? text : "", ", ");
    *special = (Specialization){0};
    EACH(word, words)
        if (!parse_word(*word, special, error))
            return false;
    return true;
}
