/* What an emitted executable does: run, --bench, --verify and --info. */
#include "../samples.h"
#include "program_data.c"

#include <stdio.h>

typedef struct {
    double ms;
    double spread_ms;
    double cpu_ms;
    double round_trip_ms; /* upload, launch and download */
    void *want[GS_MAX_ITEMS];
    size_t mismatches;
} gs_figures;

static int gs_restore(void *session) {
    return gs_upload(session, GS_INOUT);
}

static int gs_launch_phases(gs_session *session, gs_phases phases, void *stream) {
    return session->program->launch(phases, stream, session->options.size, session->device,
                                    (void *)(uintptr_t)session->workspace,
                                    session->workspace_bytes);
}

static int gs_launch_prepared(void *session, void *stream) {
    return gs_launch_phases(session, GS_RUN, stream);
}

static double gs_round_trip(gs_session *session, int64_t launches) {
    double start = gs_clock_ms();
    gs_must(session, gs_upload(session, GS_INPUT));
    for (int64_t i = 0; i < launches; i++) {
        gs_must(session, gs_restore(session));
        gs_must(session, gs_launch_phases(session, GS_PREPARE_AND_RUN, NULL));
    }
    gs_must(session, gs_download(session));
    return gs_clock_ms() - start;
}

static void gs_bench(gs_session *session, gs_figures *figures) {
    const gs_work work = {gs_restore, gs_launch_prepared, session};
    void *module = NULL;
    gs_timer timer;
    const unsigned char *const *timers = session->program->timers;
    if (timers[0] && session->driver.module_load(&module, timers[0]) != 0)
        gs_must(session, session->driver.module_load(&module, timers[1]));
    gs_must(session, gs_timer_open(&timer, &session->driver, module, session->program->flush));
    gs_must(session, gs_launch_phases(session, GS_PREPARE, NULL));
    gs_must(session, gs_timer_bench(&timer, &work, session->program->graph, &figures->ms,
                                    &figures->spread_ms));
}

static void gs_run_reference(gs_session *session, gs_figures *figures) {
    const gs_program *program = session->program;
    if (!program->reference)
        gs_die(program, GS_EXIT_USAGE,
               "--verify needs a C reference; give the job `reference` or `verify` from "
               "gs.c_reference");
    for (int i = 0; i < program->item_count; i++)
        figures->want[i] = gs_is_written(session, i)
                               ? memcpy(gs_allocate_host(session, gs_bytes_of(session, i)),
                                        session->host[i], gs_bytes_of(session, i))
                               : session->host[i];
    for (int i = 0; i < program->item_count; i++)
        if (figures->want[i] && program->items[i].kind == GS_OUTPUT &&
            (program->items[i].zeroed || program->items[i].rule.comparison == GS_BY_TOTAL))
            memset(figures->want[i], 0, gs_bytes_of(session, i));
    double start = gs_clock_ms();
    program->reference(figures->want);
    figures->cpu_ms = gs_clock_ms() - start;
}

static void gs_poison_outputs(const gs_session *session, const gs_figures *figures, size_t launch) {
    for (int i = 0; i < session->program->item_count; i++) {
        const gs_item *item = &session->program->items[i];
        gs_type part = gs_part_of(item->type);
        unsigned char blanket = gs_blanket_poison(item->type, item->rule, launch);
        for (gs_bits k = 0; item->kind == GS_OUTPUT && session->host[i] &&
                            k < gs_bytes_of(session, i) / gs_size_of(part);
             k++)
            gs_store(part, session->host[i], k,
                     blanket ? blanket * 0x0101010101010101u
                             : gs_poison(part, gs_load(part, figures->want[i], k)));
    }
    gs_must(session, gs_upload(session, GS_OUTPUT));
}

/* It works on a copy, which a comparison in any order sorts. */
static void gs_compare(const gs_session *session, int number, gs_figures *figures) {
    const gs_item *item = &session->program->items[number];
    gs_verdict verdict = {item->name, item->type, item->rule, item->judge,
                          .count = (size_t)session->data[number].count};
    void *got = gs_allocate_host(session, gs_bytes_of(session, number));
    memcpy(got, session->result[number], gs_bytes_of(session, number));
    if (!gs_verdict_compare(&verdict, got, figures->want[number], verdict.count)) {
        figures->mismatches += verdict.findings.tally.wrong ? verdict.findings.tally.wrong : 1;
        fprintf(stderr, "%s\n", verdict.complaint);
    }
    session->driver.release_pinned(got);
}

/* A kernel may leave something behind that spoils only its later launches. */
static void gs_verify(gs_session *session, gs_figures *figures) {
    enum { LEAST_LAUNCHES = 3 };
    gs_run_reference(session, figures);
    for (int64_t done = 0;
         !figures->mismatches && done < gs_max(session->options.repeat, LEAST_LAUNCHES); done++) {
        gs_poison_outputs(session, figures, (size_t)done);
        gs_round_trip(session, 1);
        for (int i = 0; i < session->program->item_count; i++)
            if (gs_is_written(session, i))
                gs_compare(session, i, figures);
        if (figures->mismatches && done)
            fprintf(stderr, "that was launch %lld; the earlier ones were right\n",
                    (long long)done + 1);
    }
}

static void gs_print_json(const gs_session *session, const gs_figures *figures) {
    printf(
        "{\"variant\": %d, \"cpu_times\": %s, \"time_ms\": %g, \"spread_ms\": %g, \"tuned_ms\": %g",
        session->selection.number, session->driver.is_host ? "true" : "false", figures->ms,
        figures->spread_ms, session->selection.tuned_ms);
    if (session->options.verify)
        printf(", \"mismatches\": %zu, \"cpu_ms\": %g, \"with_transfers_ms\": %g",
               figures->mismatches, figures->cpu_ms, figures->round_trip_ms);
    puts("}");
}

static void gs_print_figures(const gs_session *session, const gs_figures *figures) {
    const char *label = session->driver.is_host ? "kernel (CPU time)" : "GPU time";
    printf("%s\n", session->selection.description);
    if (session->options.verify)
        printf("verify: %s\n%-18s %.4g ms, the C reference on one core\n",
               figures->mismatches ? "FAILED" : "passed", "CPU time", figures->cpu_ms);
    if (figures->ms > 0)
        printf("%-18s %.4g ms +- %.2g", label, figures->ms, figures->spread_ms);
    if (figures->ms > 0 && session->selection.tuned_ms > 0)
        printf(" (%.4g ms when tuned)", session->selection.tuned_ms);
    if (session->options.verify)
        printf(", a speed-up of %.3gx\n%-18s %.4g ms, a speed-up of %.3gx",
               figures->cpu_ms / figures->ms, "with transfers", figures->round_trip_ms,
               figures->cpu_ms / figures->round_trip_ms);
    if (figures->ms > 0)
        putchar('\n');
}

static void gs_print_info(gs_session *session) {
    const gs_program *program = session->program;
    int status = program->select(session->options.size, &session->selection);
    if (session->options.json)
        printf("{\"name\": \"%s\", \"least_driver\": %d, \"variants\": [%s], \"status\": %d, "
               "\"variant\": %d}\n",
               program->name, program->least_driver, program->json, status,
               status ? -1 : session->selection.number);
    else
        printf("%s\nHere: %s\n", program->summary,
               status ? program->strerror(status) : session->selection.description);
}

static void gs_perform(gs_session *session, gs_figures *figures) {
    const gs_options *options = &session->options;
    gs_prepare(session);
    gs_must(session, gs_upload(session, GS_OUTPUT));
    if (options->verify)
        gs_verify(session, figures);
    else
        gs_round_trip(session, options->repeat);
    if (!figures->mismatches)
        gs_save(session);
    if (options->bench || options->verify)
        gs_bench(session, figures);
    if (options->verify)
        figures->round_trip_ms =
            gs_median((const double[]){gs_round_trip(session, 1), gs_round_trip(session, 1),
                                       gs_round_trip(session, 1)},
                      3);
}

/* The library then runs in that device's context, as it would in any program. */
static const char *gs_open_device(gs_session *session) {
    int device = 0;
    unsetenv("CUDA_LAUNCH_BLOCKING"); /* under which a launch would wait for the timer's gate */
    const char *problem = session->program->open(&session->driver);
    if (!problem && session->driver.device_get(&device, session->options.device) != 0)
        gs_die(session->program, GS_EXIT_MISSING, "there is no GPU number %d; see nvidia-smi -L",
               session->options.device);
    gs_must(session, problem ? 0 : gs_use_device(&session->driver, device));
    return problem;
}

/* The library launches nothing for a size that it refuses or that has no work, but may count it. */
static void gs_call_without_buffers(gs_session *session) {
    static _Alignas(16) char zeros[1 << 15]; /* as much as a kernel's parameters may be */
    for (int i = 0; i < session->program->item_count; i++)
        session->device[i] = zeros;
    gs_launch_phases(session, GS_PREPARE_AND_RUN, NULL);
}

GS_API int gs_main(const gs_program *program, int count, char **words) {
    static gs_session session;
    static gs_figures figures;
    session.program = program;
    gs_parse_options(program, count, words, &session.options);
    const char *problem = gs_open_device(&session);
    if (session.options.info) {
        gs_print_info(&session);
        return 0;
    }
    if (problem)
        gs_die(program, GS_EXIT_MISSING, "%s", problem);
    int status = program->select(session.options.size, &session.selection);
    if (gs_is_refusal(status) || (!status && session.selection.number < 0))
        gs_call_without_buffers(&session);
    gs_must(&session, status);
    if (session.selection.number >= 0)
        gs_perform(&session, &figures);
    gs_must(&session,
            program->select(session.options.size, &session.selection)); /* it may have adapted */
    (session.options.json ? gs_print_json : gs_print_figures)(&session, &figures);
    return figures.mismatches ? GS_EXIT_MISMATCH : 0;
}
