/* `scalars`: other values of each scalar, one scalar at a time and then all together. */
#include "tune/checks/checks.h"

#include <math.h>

/* A value for one scalar, which may be a member of a struct. */
typedef struct {
    size_t position;
    const char *member; /* NULL for the argument itself */
    gs_bits bits;
    const char *text;
} Change;

typedef struct {
    LIST(Change) changes;
    bool with_signed_inputs; /* because a slope or a flag often matters only below 0 */
} Variation;

typedef struct {
    GateRun *run;
    LIST(Change) all;
    Variation together; /* the first of each scalar's changes */
    Strings untried;
} Scalars;

static void vary(const void *how, Argument *argument, size_t position) {
    const Variation *variation = how;
    if (variation->with_signed_inputs)
        check_data_make_signed(argument);
    EACH(change, variation->changes) {
        if (change->position == position && !change->member)
            argument->fill.low.number = (int64_t)change->bits;
        EACH(member, argument->members)
            if (change->position == position && text_equal(change->member, member->argument.name))
                member->argument.fill.low.number = (int64_t)change->bits;
    }
}

/* Of the same sign, and below 1 if the tuned one is, as a probability or a decay must be. No two
 * scalars get the same, so that swapping them shows. */
static double other_real(double tuned, size_t number) {
    double share = 0.61 + 0.03 * (double)(number % 8);
    if (!isfinite(tuned))
        return copysign(share, tuned);
    if (fabs(tuned) > 1)
        return tuned * (1 + share);
    return (tuned < 0 ? -1 : 1) * (fabs(fabs(tuned) - share) < 0.2 ? share - 0.4 : share);
}

static void add_change(Scalars *self, Change change, const Argument *scalar, const char *name) {
    char value[32];
    gs_format_element(value, scalar->type, change.bits);
    change.text = arena_format(self->run->arena, "%s=%s", name, value);
    *LIST_ADD(self->run->arena, &self->all) = change;
}

static void add_scalar(Scalars *self, Change change, const Argument *scalar, const char *name) {
    Arena *arena = self->run->arena;
    gs_bits tuned = fill_rule(&scalar->fill).low;
    size_t before = self->all.count;
    bool has_default = !scalar->checking.fixed && !scalar->checking.also.count;
    EACH(value, scalar->checking.also) {
        change.bits = (gs_bits)value->number;
        add_change(self, change, scalar, name);
    }
    if (has_default && (gs_is_real(scalar->type) || scalar->type == GS_BOOL)) {
        change.bits = scalar->type == GS_BOOL
                          ? !tuned
                          : gs_bits_of_real(scalar->type, other_real(gs_value(scalar->type, tuned),
                                                                     self->together.changes.count));
        add_change(self, change, scalar, name);
    } else if (has_default) {
        strings_add(&self->untried, arena, arena_format(arena, "'%s'", name));
    }
    if (self->all.count > before)
        *LIST_ADD(arena, &self->together.changes) = self->all.items[before];
}

static void find_changes(Scalars *self) {
    Arguments arguments = self->run->arguments;
    EACH(argument, arguments) {
        Change change = {POSITION(argument, arguments)};
        if (argument->kind == GS_SCALAR)
            add_scalar(self, change, argument, argument->name);
        EACH(member, argument->members) {
            change.member = member->argument.name;
            add_scalar(self, change, &member->argument,
                       arena_format(self->run->arena, "%s.%s", argument->name, change.member));
        }
    }
}

static bool has_free_reals(const GateRun *run) {
    EACH(argument, run->arguments)
        if (argument->checking.any_data && gs_is_real(argument->type))
            return true;
    return false;
}

/* A reference that ignores a scalar would fail the right variants, and pass those that do too. */
static bool require_heeded(GateRun *run, const Change *change, Candidates tried, Error *error) {
    EACH(member, tried) {
        const CaseResult *changed = (*member)->latest;
        if ((*member)->failure.status != STATUS_WRONG)
            continue;
        if (!case_try(run, &(Case){(*member)->small}, (Candidates){member, 1}, error))
            return false;
        if ((*member)->latest->answer == changed->answer)
            return fail(error, ERROR_INPUT,
                        "%s: %s changes what the kernel gives, and not what the reference gives; "
                        "make the reference use that scalar, or fix it with {also = {}}",
                        run->job->path, change->text);
    }
    return true;
}

static bool try_changes(GateRun *run, Variation variation, Error *error) {
    Strings texts = {0};
    bool is_decided = true;
    EACH(change, variation.changes)
        strings_add(&texts, run->arena, change->text);
    const char *values = text_join(run->arena, texts, " and ");
    Case test = {.label = arena_format(run->arena, "with %s", values), vary, &variation};
    Candidates tried = candidates_standing(run->all, run->arena);
    if (!case_require_small(run, test, &is_decided, error) ||
        (variation.changes.count == 1 &&
         !require_heeded(run, variation.changes.items, tried, error)))
        return false;
    if (!is_decided && variation.changes.count == 1)
        gate_skip(run, "the reference has no sure answer with %s; list other values in `also`",
                  values);
    variation.with_signed_inputs = true;
    test.label = arena_format(run->arena, "with %s, and inputs of both signs", values);
    return !has_free_reals(run) || case_require_small(run, test, &is_decided, error);
}

static bool run_check(GateRun *run, Error *error) {
    Scalars self = {run};
    find_changes(&self);
    if (self.untried.count)
        gate_skip(run,
                  "an integer is tried at other values only if `also` lists them, and %s "
                  "lists none",
                  text_join(run->arena, self.untried, " or "));
    if (self.all.count && run->reference.expected.count) {
        gate_skip(run, "gs.expect gives the outputs for one value of each scalar only");
        return true;
    }
    EACH(change, self.all)
        if (!try_changes(run, (Variation){{change, 1}}, error))
            return false;
    return self.together.changes.count < 2 || try_changes(run, self.together, error);
}

const GateCheck check_scalars = {run_check};
