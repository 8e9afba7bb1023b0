/* The kinds of argument. A kind is a row here, and a function in kinds/ that says what a kernel is
 * given for it. The tuner and the artefact both bind arguments through that function. */
#pragma once

#include "linkage.h"

enum {
    GS_PASSED = 1,    /* by the artefact's caller */
    GS_BY_VALUE = 2,  /* the kernel gets its bytes */
    GS_IN_MEMORY = 4, /* the kernel gets its address */
    GS_DATA = 8,      /* it has contents before the launch, the same for every configuration */
    GS_CHECKED = 16,  /* it is compared with the reference afterwards */
    GS_TUNED = 32,    /* it may depend on the configuration */
    GS_COMPOSED = 64, /* each call makes it from earlier arguments, as its numbers say */
};

/* Its symbol, its name in a plan, its function and its traits. */
#define GS_KINDS(X)                                                                                \
    X(INPUT, "input", buffer, GS_PASSED | GS_IN_MEMORY | GS_DATA)                                  \
    X(OUTPUT, "output", buffer, GS_PASSED | GS_IN_MEMORY | GS_CHECKED)                             \
    X(INOUT, "inout", buffer, GS_PASSED | GS_IN_MEMORY | GS_DATA | GS_CHECKED)                     \
    X(CONSTANT, "constant", value, GS_DATA)                                                        \
    X(SCRATCH, "scratch", scratch, GS_IN_MEMORY | GS_TUNED)                                        \
    X(SCALAR, "scalar", value, GS_PASSED | GS_BY_VALUE)                                            \
    X(DERIVED, "derived", derived, GS_BY_VALUE | GS_TUNED)                                         \
    X(STRUCT, "struct", value, GS_PASSED | GS_BY_VALUE)                                            \
    X(ASSEMBLY, "assembly", assembly, GS_BY_VALUE | GS_TUNED | GS_COMPOSED)                        \
    X(TENSOR_MAP, "tensor_map", tensor_map, GS_BY_VALUE | GS_TUNED | GS_COMPOSED)                  \
    X(TEXTURE, "texture", texture, GS_BY_VALUE | GS_TUNED | GS_COMPOSED)

#define GS_KIND_SYMBOL(symbol, ...) GS_##symbol,
#define GS_KIND_NAME(symbol, name, ...) name,
#define GS_KIND_TRAITS(symbol, name, binder, traits) traits,

typedef enum { GS_KINDS(GS_KIND_SYMBOL) } gs_kind;

/* Whether it has any of these traits. */
static inline bool gs_kind_is(gs_kind kind, unsigned traits) {
    static const unsigned all[] = {GS_KINDS(GS_KIND_TRAITS)};
    return (all[kind] & traits) != 0;
}

static inline const char *gs_kind_name(gs_kind kind) {
    static const char *const names[] = {GS_KINDS(GS_KIND_NAME)};
    return names[kind];
}
