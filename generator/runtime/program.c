/* What an emitted executable does: run, --bench, --verify and --info. */
#include "program_data.c"
#include "samples.h"

#include <stdio.h>

typedef struct {
    double ms;
    double spread_ms;
    double cpu_ms;
    double round_trip_ms; /* upload, launch and download */
    void *want[GS_MAX_ITEMS];
    size_t mismatches;
} gs_findings;

static int gs_restore(void *session) {
    return gs_upload(session, GS_INOUT);
}

static int gs_launch_once(void *context) {
    gs_session *session = context;
    return session->program->launch(session->options.size, session->device,
                                    (void *)(uintptr_t)session->workspace,
                                    session->workspace_bytes);
}

static double gs_round_trip(gs_session *session, int64_t launches) {
    double start = gs_clock_ms();
    gs_must(session, gs_upload(session, GS_INPUT));
    for (int64_t i = 0; i < launches; i++) {
        gs_must(session, gs_restore(session));
        gs_must(session, gs_launch_once(session));
    }
    gs_must(session, gs_download(session));
    return gs_clock_ms() - start;
}

static void gs_bench(gs_session *session, gs_findings *findings) {
    enum { BATCH = 9, BUDGET_MS = 300 };
    const gs_work work = {gs_restore, gs_launch_once, session};
    double samples[GS_MAX_SAMPLES];
    double doubt_ms = 0;
    size_t count = 0;
    void *module = NULL;
    gs_timer timer;
    if (session->program->timer)
        gs_must(session, session->driver.module_load(&module, session->program->timer));
    gs_must(session, gs_timer_open(&timer, &session->driver, module, session->program->flush));
    gs_must(session, gs_timer_first(&timer, &work, &samples[0], &doubt_ms));
    size_t batch = samples[0] * BATCH > BUDGET_MS ? 3 : BATCH;
    for (double start = gs_clock_ms();
         count + batch <= GS_MAX_SAMPLES && (!count || gs_clock_ms() - start < BUDGET_MS);
         count += batch)
        gs_must(session, gs_timer_sample(&timer, &work, &samples[count], batch));
    findings->ms = gs_median(samples, count);
    findings->spread_ms = gs_spread(samples, count);
}

static void gs_run_reference(gs_session *session, gs_findings *findings) {
    const gs_program *program = session->program;
    if (!program->reference)
        gs_die(program, GS_EXIT_USAGE,
               "--verify needs a C reference; give the job `reference` or `verify` from "
               "gs.c_reference");
    for (int i = 0; i < program->item_count; i++)
        findings->want[i] = gs_is_written(session, i)
                                ? memcpy(gs_allocate_host(session, gs_bytes_of(session, i)),
                                         session->host[i], gs_bytes_of(session, i))
                                : session->host[i];
    double start = gs_clock_ms();
    program->reference(findings->want);
    findings->cpu_ms = gs_clock_ms() - start;
}

static void gs_poison_outputs(const gs_session *session, const gs_findings *findings) {
    const gs_program *program = session->program;
    for (int i = 0; i < program->item_count; i++) {
        gs_type type = program->items[i].type;
        for (gs_bits k = 0;
             program->items[i].kind == GS_OUTPUT && k < (gs_bits)session->data[i].count; k++)
            gs_store(type, session->host[i], k,
                     gs_poison(type, gs_load(type, findings->want[i], k)));
    }
    gs_must(session, gs_upload(session, GS_OUTPUT));
}

static void gs_compare(const gs_session *session, int item, gs_findings *findings) {
    const gs_item *described = &session->program->items[item];
    for (gs_bits k = 0; k < (gs_bits)session->data[item].count; k++) {
        gs_bits got = gs_load(described->type, session->result[item], k);
        gs_bits want = gs_load(described->type, findings->want[item], k);
        if (gs_agree(described->type, got, want, described->tolerance) ||
            findings->mismatches++ >= 4)
            continue;
        char texts[2][32];
        gs_format_element(texts[0], described->type, got);
        gs_format_element(texts[1], described->type, want);
        fprintf(stderr, "%s[%llu] is %s, expected %s\n", described->name, k, texts[0], texts[1]);
    }
}

/* A kernel may leave something behind that spoils only its later launches. */
static void gs_verify(gs_session *session, gs_findings *findings) {
    enum { LEAST_LAUNCHES = 3 };
    gs_run_reference(session, findings);
    for (int64_t done = 0;
         !findings->mismatches && done < gs_max(session->options.repeat, LEAST_LAUNCHES); done++) {
        gs_poison_outputs(session, findings);
        gs_round_trip(session, 1);
        for (int i = 0; i < session->program->item_count; i++)
            if (gs_is_written(session, i))
                gs_compare(session, i, findings);
        if (findings->mismatches && done)
            fprintf(stderr, "that was launch %lld; the earlier ones were right\n",
                    (long long)done + 1);
    }
}

static void gs_print_json(const gs_session *session, const gs_findings *findings) {
    printf(
        "{\"variant\": %d, \"cpu_times\": %s, \"time_ms\": %g, \"spread_ms\": %g, \"tuned_ms\": %g",
        session->selection.number, session->driver.is_host ? "true" : "false", findings->ms,
        findings->spread_ms, session->selection.tuned_ms);
    if (session->options.verify)
        printf(", \"mismatches\": %zu, \"cpu_ms\": %g, \"with_transfers_ms\": %g",
               findings->mismatches, findings->cpu_ms, findings->round_trip_ms);
    puts("}");
}

static void gs_print_findings(const gs_session *session, const gs_findings *findings) {
    const char *label = session->driver.is_host ? "kernel (CPU time)" : "GPU time";
    printf("%s\n", session->selection.description);
    if (session->options.verify)
        printf("verify: %s\n%-18s %.4g ms, the C reference on one core\n",
               findings->mismatches ? "FAILED" : "passed", "CPU time", findings->cpu_ms);
    if (findings->ms > 0)
        printf("%-18s %.4g ms +- %.2g", label, findings->ms, findings->spread_ms);
    if (findings->ms > 0 && session->selection.tuned_ms > 0)
        printf(" (%.4g ms when tuned)", session->selection.tuned_ms);
    if (session->options.verify)
        printf(", a speed-up of %.3gx\n%-18s %.4g ms, a speed-up of %.3gx",
               findings->cpu_ms / findings->ms, "with transfers", findings->round_trip_ms,
               findings->cpu_ms / findings->round_trip_ms);
    if (findings->ms > 0)
        putchar('\n');
}

static void gs_print_info(gs_session *session) {
    const gs_program *program = session->program;
    int status = program->select(session->options.size, &session->selection);
    printf("%s\nHere: %s\n", program->summary,
           status ? program->strerror(status) : session->selection.description);
}

static void gs_perform(gs_session *session, gs_findings *findings) {
    const gs_options *options = &session->options;
    gs_prepare(session);
    gs_must(session, gs_upload(session, GS_OUTPUT));
    if (options->verify)
        gs_verify(session, findings);
    else
        gs_round_trip(session, options->repeat);
    if (!findings->mismatches)
        gs_save(session);
    if (options->bench || options->verify)
        gs_bench(session, findings);
    if (options->verify)
        findings->round_trip_ms =
            gs_median((const double[]){gs_round_trip(session, 1), gs_round_trip(session, 1),
                                       gs_round_trip(session, 1)},
                      3);
}

GS_API int gs_main(const gs_program *program, int count, char **words) {
    static gs_session session;
    static gs_findings findings;
    session.program = program;
    gs_parse_options(program, count, words, &session.options);
    if (session.options.info) {
        gs_print_info(&session);
        return 0;
    }
    const char *problem = program->open(&session.driver);
    if (problem)
        gs_die(program, GS_EXIT_MISSING, "%s", problem);
    gs_must(&session, program->select(session.options.size, &session.selection));
    if (session.selection.number >= 0)
        gs_perform(&session, &findings);
    gs_must(&session,
            program->select(session.options.size, &session.selection)); /* it may have adapted */
    (session.options.json ? gs_print_json : gs_print_findings)(&session, &findings);
    return findings.mismatches ? GS_EXIT_MISMATCH : 0;
}
