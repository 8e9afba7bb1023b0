/* `check --compile`: the baseline and a sample of the space, through the real compiler, with no
 * GPU. */
#include "base/install.h"
#include "base/process.h"
#include "cli/check.h"
#include "compile/c_function.h"
#include "compile/diagnosis.h"
#include "compile/signature.h"
#include "space/job_space.h"

#include <stdio.h>

enum { USUAL_SAMPLE = 32 };

typedef struct {
    Invocation *invocation;
    Place place;
    LIST(Variant) variants; /* the baseline, or else the first configuration, comes first */
    Arena arena;
} Sample;

static void close_sample(Sample *sample) {
    EACH(variant, sample->variants)
        variant_free(variant);
    arena_free(&sample->arena);
}

/* A script may read `gpu`, so a card of the lock file stands in, or else a typical one. */
static Gpu gpu_for(Invocation *invocation, const char *arch) {
    EACH(entry, invocation->lock)
        if (arch_number(entry->gpu.arch) == arch_number(arch))
            return entry->gpu;
    int number = arch_number(arch);
    int64_t shared_kib = number < 80                    ? 64
                         : number == 80 || number == 87 ? 163
                         : number < 90 || number >= 120 ? 99
                                                        : 227;
    return (Gpu){
        arch,    arena_format(&invocation->arena, "sm_%d", number), 132, 1024, shared_kib << 10,
        50 << 20};
}

static bool draw(Sample *sample, Error *error) {
    Invocation *invocation = sample->invocation;
    const Job *job = invocation->job;
    size_t wanted =
        invocation->options->max_evals ? (size_t)invocation->options->max_evals : USUAL_SAMPLE;
    Space *space = job_space(job, sample->place, EFFORT_TUNING, &sample->arena, error);
    if (!space)
        return false;
    SCOPED(search_close) Search search = {strategy_named("random"), space, {0}, {wanted}};
    Config first = job_first_config(job, space);
    Trial *trial = NULL;
    bool drawn = variant_plan(LIST_ADD(&sample->arena, &sample->variants), job, &first,
                              sample->place, error);
    while (drawn && sample->variants.count < wanted &&
           search_ask(&search, &trial, error) == ANSWER_PROPOSAL)
        drawn = config_equal(&trial->config, &first) ||
                variant_plan(LIST_ADD(&sample->arena, &sample->variants), job, &trial->config,
                             sample->place, error);
    EACH(variant, sample->variants)
        drawn = drawn && variant_request(variant, invocation->pool, COMPILE_BATCHED, error);
    drawn = drawn && space_check(space, error);
    space_free(space);
    return drawn;
}

static bool judge(Sample *sample, Checked *verdict, Error *error) {
    const Job *job = sample->invocation->job;
    Pool *pool = sample->invocation->pool;
    const Variant *failed = NULL;
    const Variant *sound = NULL;
    EACH(variant, sample->variants) {
        if (!variant_build(variant, pool, error))
            return false;
        ++*(variant_failure(variant) ? &verdict->failed : &verdict->compiled);
        failed = !failed && variant_failure(variant) ? variant : failed;
        sound = !sound && !variant_failure(variant) ? variant : sound;
        if (failed && job->baseline && config_equal(&failed->config, job->baseline))
            break;
    }
    const char *config =
        failed ? config_text(&sample->arena, &job->parameters, &failed->config) : "";
    if (failed && !sound)
        return fail(error, ERROR_CHECK, "%s for %s; with %s:\n%s%s",
                    job->baseline ? "the baseline does not compile" : "no variant compiles",
                    sample->place.gpu->arch, config, variant_failure(failed)->log,
                    diagnosis_advice(failed, pool));
    if (failed)
        error_warn("%zu of %zu variants do not compile; with %s:\n%s", verdict->failed,
                   sample->variants.count, config, variant_failure(failed)->log);
    SCOPED(variant_free) Variant probe = signature_probes(sound);
    if (variant_build(&probe, pool, error) && signature_check(&probe, job, error))
        return true;
    error->kind = error->kind == ERROR_INPUT ? ERROR_CHECK : error->kind;
    return false;
}

static bool compile_c(Sample *sample, Unit unit, Error *error) {
    Pool *pool = sample->invocation->pool;
    const Build *build = pool_request(pool, &unit, COMPILE_ALONE, error);
    return build && pool_wait(pool, build, error) &&
           (!build->binary.blame ||
            fail(error, ERROR_CHECK,
                 "%s does not compile, or does not take the job's arguments:\n%s", unit.source,
                 build->binary.log));
}

static bool parse_python(Sample *sample, const Function *function, Error *error) {
    Arena *arena = &sample->arena;
    Command command = {install_python(arena), sample->invocation->job->folder,
                       .package = "python3-numpy"};
    CommandOutput output;
    strings_extend(&command.argv, arena, STRINGS("-I", "-m", "ast", function->source));
    return process_run(&command, arena, &output, error) &&
           (output.status == 0 ||
            fail(error, ERROR_CHECK, "%s does not compile:\n%s", function->source, output.err));
}

/* One that links a library of the toolkit is left out, since a machine with no GPU seldom has that.
 */
static bool compile_references(Sample *sample, Error *error) {
    const Job *job = sample->invocation->job;
    const Variant *first = sample->variants.items;
    Pool *pool = sample->invocation->pool;
    Arena *arena = &sample->arena;
    Reference reference = {0};
    Config anchor = job_anchor(job, &first->config, sample->place);
    if (!job_reference(job, &anchor, sample->place, &reference, arena, error))
        return false;
    SCOPED(variant_free)
    Variant kernel = variant_of_plan(reference.plan ? reference.plan : &(Plan){0}, sample->place);
    if (!variant_build(&kernel, pool, error))
        return false;
    if (variant_failure(&kernel))
        return fail(error, ERROR_CHECK, "the reference kernel does not compile for %s:\n%s",
                    sample->place.gpu->arch, variant_failure(&kernel)->log);
    const Function *functions[] = {reference.init, reference.call, reference.verify};
    for (const Function **each = functions; each < functions + COUNT_OF(functions); each++)
        if (*each && !((*each)->device && (*each)->libs.count) &&
            !((*each)->python
                  ? parse_python(sample, *each, error)
                  : compile_c(sample, c_call_unit(job, *each, "gs_reference", &first->plan, arena),
                              error)))
            return false;
    EACH(judge, reference.judges)
        if (!compile_c(sample, c_judge_unit(job, judge, "gs_judge", arena), error))
            return false;
    return true;
}

bool check_compile(Invocation *invocation, Checked *verdict, Error *error) {
    const Options *options = invocation->options;
    const Job *job = invocation->job;
    SCOPED(close_sample) Sample sample = {invocation};
    Hardware host;
    if (!invocation->is_host && !(options->arch && arch_number(options->arch) > 0))
        return fail(error, ERROR_INPUT, "--compile needs --arch, with a target such as sm_90");
    if (invocation->is_host && !device_probe("host", 0, &host, &invocation->arena, error))
        return false;
    Gpu gpu = invocation->is_host ? host.facts : gpu_for(invocation, options->arch);
    gpu.arch = invocation->is_host ? gpu.arch : options->arch; /* which may be such as sm_90a */
    sample.place = (Place){job->sizes.items[0], &gpu, job->compiler};
    verdict->has_counts = true;
    return draw(&sample, error) &&
           plan_check_arch(&sample.variants.items->plan, &gpu, ERROR_CHECK, error) &&
           judge(&sample, verdict, error) && compile_references(&sample, error);
}
