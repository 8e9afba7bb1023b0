/* A comparison that could not fail would let any variant ship, so it stops the run. */
#include "tune/gate/case.h"

enum { TELLING_COUNT = 16 }; /* fewer right values than this may all be small by chance */

static bool has_finite(const Argument *output, const OutputFacts *facts) {
    return facts->not_finite < argument_parts(output);
}

void evidence_add(Gate *gate, const Problem *problem, ProblemFacts facts) {
    EACH(output, facts) {
        const Argument *argument = &problem->arguments.items[output->position];
        Evidence *evidence = &gate->evidence[output->position];
        bool is_telling = !output->is_zero && !output->zeros_pass;
        if (!argument->count.number)
            continue;
        evidence->is_finite |= has_finite(argument, output);
        evidence->refuses_zeros |= is_telling;
        evidence->is_varied |= is_telling && !output->is_uniform;
        evidence->changes |= evidence->has_hash && output->hash != evidence->hash;
        evidence->has_hash = true;
        evidence->hash = output->hash;
    }
}

/* An output may be the same throughout if the script says so, or has no input to make it vary. */
static bool may_be_uniform(const GateRun *run, size_t position) {
    bool has_inputs = false;
    EACH(argument, run->arguments)
        has_inputs |= argument_is(argument, GS_DATA);
    return !has_inputs || run->arguments.items[position].checking.uniform ||
           (run->reference.expected.count &&
            run->reference.expected.items[position].kind == GS_FILL_NUMBER);
}

static bool has_varied_input(const GateRun *run) {
    EACH(argument, run->arguments)
        if (argument_is(argument, GS_DATA) && argument->fill.kind != GS_FILL_NUMBER)
            return true;
    return run->reference.init != NULL;
}

static bool cannot_fail(const GateRun *run, const Argument *output, const char *cause,
                        const char *remedy, Error *error) {
    return fail(error, ERROR_INPUT, "%s: the check of '%s' could not fail, because %s; %s",
                run->job->path, output->name, cause, remedy);
}

bool evidence_require_usual(const GateRun *run, Error *error) {
    EACH(facts, run->usual) {
        const Argument *output = &run->arguments.items[facts->position];
        if (facts->zeros_pass && !facts->is_zero &&
            (!run->job->domain.count || output->count.number >= TELLING_COUNT))
            return cannot_fail(
                run, output,
                arena_format(run->arena, "an output of zeros passes at %s",
                             job_size_text(run->job, run->arena, run->known_cost.size)),
                output->judge ? "make its comparison refuse that"
                              : "lower its tolerance, or leave `abs` out so that it follows the "
                                "right output, or give the inputs larger fills",
                error);
    }
    return true;
}

static bool is_informative(const GateRun *run, size_t position) {
    const Evidence *evidence = &run->gate->evidence[position];
    const Argument *output = &run->arguments.items[position];
    bool is_single = output->count.number == 1 || output->rule.comparison == GS_BY_TOTAL;
    return evidence->refuses_zeros &&
           (has_varied_input(run) ? evidence->is_varied || evidence->changes || is_single
                                  : evidence->is_varied && !is_single);
}

/* A lone value, such as a status, may always be the same if another output shows something. */
bool evidence_require_any(const GateRun *run, Error *error) {
    bool any_informs = false;
    EACH(facts, run->usual)
        any_informs |= is_informative(run, facts->position);
    EACH(facts, run->usual) {
        const Argument *output = &run->arguments.items[facts->position];
        const Evidence *evidence = &run->gate->evidence[facts->position];
        if (is_informative(run, facts->position) || may_be_uniform(run, facts->position) ||
            output->count.number == 0 || (output->count.number == 1 && any_informs))
            continue;
        if (!evidence->is_finite)
            return cannot_fail(run, output, "no set of inputs gives it a finite value",
                               "give the inputs fills at which the reference does not overflow",
                               error);
        return cannot_fail(run, output,
                           evidence->refuses_zeros ? "its right values are all the same"
                                                   : "its right values are all 0",
                           "give the inputs varied fills that reach the kernel's work, such as "
                           "gs.random(-9, 9), or give the output {uniform = true} if that is meant",
                           error);
    }
    return true;
}
