#include "report/report.h"

#include "base/embedded.h"
#include "base/file.h"
#include "report/explanation.h"

#include <string.h>

#define FIGURES                                                                                    \
    STRINGS("time_ms", "spread_ms", "energy_mj", "at_s", "compile_ms", "threads", "blocks",        \
            "block_x", "block_y", "registers", "local_bytes", "shared_bytes", "occupancy")

/* One run. A row is the positions of its values, its status, its message's number and the figures.
 */
typedef struct {
    Run run;
    const char *label;
    Work work;
    LIST(Values) rows;
    Strings messages;
    Strings costs; /* of a domain's variants */
    Explanation explanation;
} Sheet;

typedef struct {
    Job job;
    Strings figures;
    LIST(Sheet) runs;
} Page;

static const Schema as_sheet =
    RECORD(Sheet,
    FIELD(Sheet, run, &as_run, FLAT),
    FIELD(Sheet, label, &as_text),
    FIELD(Sheet, work, &as_work),
    FIELD(Sheet, rows, LIST_OF(&as_values)),
    FIELD(Sheet, messages, &as_strings),
    FIELD(Sheet, costs, &as_strings),
    FIELD(Sheet, explanation, &as_explanation));

static const Schema as_page = RECORD(Page,
    NAMED_FIELD("job", Page, job.name, &as_text),
    NAMED_FIELD("reference", Page, job.reference, &as_reference_kind),
    NAMED_FIELD("objective", Page, job.objective, &as_objective),
    NAMED_FIELD("parameters", Page, job.parameters, &as_parameters),
    FIELD(Page, figures, &as_strings),
    FIELD(Page, runs, LIST_OF(&as_sheet)));

static Value figure_of(const Result *result, const char *name) {
    double figure = *result_figure((Result *)result, name);
    return figure == (double)(int64_t)figure ? INTEGER_VALUE(figure) : REAL_VALUE(figure);
}

static void add_row(const Job *job, const Finding *finding, Sheet *sheet, DigestMap *numbers,
                    Arena *arena) {
    Config config;
    const char *message = finding->result.message ? finding->result.message : "";
    config_from_settings(&job->parameters, finding->config, &config);
    if (!digest_map_get(numbers, digest_of_text(message))) {
        strings_add(&sheet->messages, arena, message);
        digest_map_set(numbers, digest_of_text(message), (void *)sheet->messages.count);
    }
    Values *row = LIST_ADD(arena, &sheet->rows);
    for (size_t i = 0; i < job->parameters.count; i++)
        *LIST_ADD(arena, row) = INTEGER_VALUE(config.index[i]);
    *LIST_ADD(arena, row) = TEXT_VALUE(status_name(finding->result.status));
    *LIST_ADD(arena, row) =
        INTEGER_VALUE((size_t)digest_map_get(numbers, digest_of_text(message)) - 1);
    for (size_t i = 0; i < FIGURES.count; i++)
        *LIST_ADD(arena, row) = figure_of(&finding->result, FIGURES.items[i]);
}

/* The store may hold the rule of an earlier script, with other sizes. */
static Strings costs_of(const Job *job, const LockEntry *entry, Arena *arena) {
    Strings costs = {0};
    if (entry && entry->dispatch &&
        rule_is_sound(&entry->dispatch->rule, job->size_names.count, 1 + entry->reserves.count))
        EACH(formula, entry->dispatch->rule.formulas)
            strings_add(&costs, arena, formula_text(formula, job->size_names, arena));
    return costs;
}

static bool fill_sheet(const Job *job, Store *store, const Run *run, Sheet *sheet, Arena *arena,
                       Error *error) {
    SCOPED(digest_map_free) DigestMap numbers = {0};
    Observations evidence;
    if (!observations_gather(&evidence, job, store, run, arena, error))
        return false;
    *sheet = (Sheet){*run, job_size_text(job, arena, run->size), evidence.work,
                     .costs = costs_of(job, run->entry, arena),
                     .explanation = explanation_of(&evidence, arena)};
    EACH(finding, evidence.findings)
        add_row(job, finding, sheet, &numbers, arena);
    return true;
}

/* A line of the page that starts with @ names what goes in its place. With no "<" left in the data,
 * no text of the user's can end the script element. */
bool report_write(const Job *job, Store *store, Runs runs, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    Page page = {*job, FIGURES};
    EACH(run, runs)
        if (!fill_sheet(job, store, run, LIST_ADD(&arena, &page.runs), &arena, error))
            return false;
    const char *data = text_join(
        &arena, text_split(&arena, encode_line(&arena, TYPED(as_page, &page)), "<"), "\\u003c");
    Strings lines = text_split(&arena, embedded_text("templates/report/page.html"), "\n");
    EACH(line, lines)
        buffer_format(&text, "%s\n",
                      text_equal(*line, "@data") ? data
                      : **line == '@'
                          ? embedded_text(path_join(&arena, "templates/report", *line + 1))
                          : *line);
    return file_write(path, text.data, text.size, error);
}
