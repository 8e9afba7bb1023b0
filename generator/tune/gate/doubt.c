/* Inputs of the gate's own making may be ones that the reference has no sure answer for. A variant
 * that differs from it there is not blamed. This is looked into only once one has differed. */
#include "tune/gate/case.h"

#include "device/dataset.h"
#include "runtime/verdict.h"

#include <math.h>

#define LARGEST_NUDGE 2e-3

static const Argument *output_named(Arguments arguments, const char *name) {
    EACH(argument, arguments)
        if (text_equal(argument->name, name))
            return argument;
    return NULL;
}

/* As much as the outputs themselves are allowed to be off by. An exact output gets none. */
static double nudge_for(const Argument *output) {
    bool is_exact = output->rule.rel == 0 && (output->rule.abs == 0 || output->rule.scales_abs);
    return is_exact ? 0 : fmin(fmax(output->rule.rel, gs_default_rel(output->type)), LARGEST_NUDGE);
}

static Problem second_opinion(const Problem *problem, const char *how) {
    Problem other = *problem;
    other.key = other.data = DIGEST(problem->data.hex, how);
    other.dataset = DATASET_DOUBT;
    other.placement = PLACED_BETWEEN_GUARDS;
    other.poison = 0;
    return other;
}

/* A reference that fails is a finding here, and only trouble with the machine is an error. */
static bool load(const GateRun *run, const Problem *problem, bool *works, Error *error) {
    *works = case_load(run, problem, error);
    return *works || error_is_the_jobs(error);
}

/* How far one right output moves, by the measure that a miss is given in. */
static bool find_movement(const GateRun *run, const Problem *problem, const Problem *nudged,
                          const Argument *output, double *movement, Error *error) {
    SCOPED(dataset_unmap) Dataset before = {0};
    SCOPED(dataset_unmap) Dataset after = {0};
    SCOPED_BUFFER(want);
    SCOPED_BUFFER(moved);
    const Device *device = tuner_lead_device(run->tuner);
    size_t position = POSITION(output, problem->arguments);
    gs_verdict verdict = {output->name, output->type, output->rule,
                          .count = (size_t)output->count.number};
    if (!dataset_map(&before, device->datasets[problem->dataset], problem, error) ||
        !dataset_map(&after, device->datasets[nudged->dataset], nudged, error))
        return false;
    if (verdict.rule.comparison == GS_BY_FUNCTION)
        verdict.rule.comparison = GS_BY_ELEMENT;
    buffer_add(&want, before.want[position], argument_bytes(output)); /* which may be sorted */
    buffer_add(&moved, after.want[position], argument_bytes(output));
    gs_verdict_compare(&verdict, moved.data, want.data, verdict.count);
    *movement = gs_verdict_error(&verdict);
    return true;
}

/* Equal inputs can make the terms of a result cancel, and leave a norm that is all rounding. */
static double usual_error(const GateRun *run, const Case *test, size_t position) {
    EACH(output, run->usual)
        if (output->position == position)
            return test->pattern ? fmax(output->abs, output->spread) : output->abs;
    return 0;
}

/* A miss is rounding if it is no larger than what rounding the inputs does to the reference, or
 * than what the script's own inputs allow. Sums of equal values round the same way every time, so
 * a pattern excuses any close miss. */
static bool is_rounding(const GateRun *run, const Case *test, const Problem *problem,
                        const Miss *miss, bool *excused, Error *error) {
    const Argument *output = output_named(problem->arguments, miss->output);
    Problem nudged = second_opinion(problem, miss->output);
    double movement = 0;
    bool works = false;
    nudged.nudge = nudge_for(output);
    *excused =
        (test->pattern && miss->close) ||
        (test->vary && miss->error <= usual_error(run, test, POSITION(output, problem->arguments)));
    if (*excused || nudged.nudge == 0 || problem->expected.count)
        return true;
    if (!load(run, &nudged, &works, error) ||
        (works && !find_movement(run, problem, &nudged, output, &movement, error)))
        return false;
    *excused = miss->error <= movement;
    return true;
}

static bool works_strictly(const GateRun *run, const Case *test, const Oracle *oracle,
                           Placement placement, bool *works, Error *error) {
    SCOPED(oracle_close) Oracle strict = {0};
    SCOPED_ARENA(arena);
    *works = true;
    if (!case_open_oracle(run, test, &oracle->anchor.config, true, &strict, error))
        return error_is_the_jobs(error);
    Problem plain = case_problem(test, &strict, &arena);
    Problem fenced = second_opinion(&plain, placement == PLACED_AT_END ? "end" : "start");
    fenced.reference_placement = fenced.placement = placement;
    return load(run, &fenced, works, error);
}

/* Whether these inputs, and not the script's own, make the reference stray from its buffers or do
 * arithmetic that C leaves undefined. */
static bool is_undefined(const GateRun *run, const Case *test, const Oracle *oracle,
                         bool *undefined, Error *error) {
    static const Placement placements[] = {PLACED_AT_END, PLACED_AT_START};
    *undefined = false;
    for (size_t i = 0; i < COUNT_OF(placements) && !*undefined; i++) {
        bool works = true;
        if (!works_strictly(run, test, oracle, placements[i], &works, error) ||
            !(works ||
              works_strictly(run, &(Case){test->size}, oracle, placements[i], undefined, error)))
            return false;
    }
    return true;
}

bool doubt_failures(GateRun *run, const Case *test, const Oracle *oracle, const Problem *problem,
                    CaseResults failures, Error *error) {
    bool any_stands = false;
    bool undefined = false;
    EACH(failure, failures) {
        bool excused = false;
        const Miss *miss = (*failure)->result.miss;
        if (miss && !is_rounding(run, test, problem, miss, &excused, error))
            return false;
        (*failure)->verdict = excused ? CASE_UNDECIDED : CASE_FAILED;
        any_stands |= !excused;
    }
    if (any_stands && test->vary && !is_undefined(run, test, oracle, &undefined, error))
        return false;
    EACH(failure, failures)
        (*failure)->verdict = undefined ? CASE_UNDECIDED : (*failure)->verdict;
    return true;
}
