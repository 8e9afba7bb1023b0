#include "report/report.h"

#include "base/embedded.h"
#include "base/file.h"

#include <string.h>

#define FIGURES                                                                                    \
    STRINGS("time_ms", "spread_ms", "energy_mj", "at_s", "compile_ms", "threads", "blocks",        \
            "block_x", "block_y", "registers", "local_bytes", "shared_bytes", "occupancy")

/* A row is the positions of its values, its status, its message's number, then the figures. */
static json_t *row_of(const Job *job, const json_t *result, json_t *messages) {
    Config config;
    if (!config_from_json(&job->parameters, json_object_get(result, "config"), &config))
        return NULL;
    const char *message = json_text_at(result, "message");
    if (!json_object_get(messages, message))
        json_object_set_new(messages, message,
                            json_integer((json_int_t)json_object_size(messages)));
    json_t *row = json_array();
    for (size_t i = 0; i < job->parameters.count; i++)
        json_array_append_new(row, json_integer(config.index[i]));
    json_array_append(row, json_object_get(result, "status"));
    json_array_append(row, json_object_get(messages, message));
    for (size_t i = 0; i < FIGURES.count; i++) {
        json_t *figure = json_object_get(result, FIGURES.items[i]);
        json_array_append_new(row, json_is_number(figure) ? json_incref(figure) : json_integer(0));
    }
    return row;
}

static json_t *compact(const Job *job, const json_t *run) {
    SCOPED_ARENA(arena);
    SCOPED_JSON *numbers = json_object();
    json_t *rows = json_array();
    json_t *messages = json_array();
    run_apply_rejections(run, json_object_get(run, "results"));
    JSON_EACH(result, json_object_get(run, "results"))
        json_array_append_new(rows, row_of(job, result, numbers));
    JSON_EACH_KEY(message, numbers)
        json_array_append_new(messages, json_string(message));
    json_t *copy = json_copy((json_t *)run);
    json_object_del(copy, "results");
    json_object_update_new(copy,
                           json_pack("{so so ss}", "rows", rows, "messages", messages, "label",
                                     job_size_text(job, &arena, json_object_get(run, "size"))));
    return copy;
}

/* With no "<" left in it, no text of the user's can end the script element. */
static void put_data(Buffer *page, const Job *job, const json_t *runs) {
    SCOPED_ARENA(arena);
    json_t *list = json_array();
    JSON_EACH(run, runs)
        json_array_append_new(list, compact(job, run));
    SCOPED_JSON *data =
        json_pack("{ss ss ss so so so}", "job", job->name, "reference", job->reference, "objective",
                  job->objective, "parameters", parameters_to_json(&job->parameters), "figures",
                  json_from_strings(FIGURES), "runs", list);
    buffer_put(page,
               text_join(&arena, text_split(&arena, json_line(&arena, data), "<"), "\\u003c"));
}

/* A line of the page that starts with @ names what goes in its place. */
bool report_write(const Job *job, const json_t *runs, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(page);
    Strings lines = text_split(&arena, embedded_text("templates/report/page.html"), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (text_equal(line, "@data"))
            put_data(&page, job, runs);
        else
            buffer_put(&page, line[0] == '@'
                                  ? embedded_text(path_join(&arena, "templates/report", line + 1))
                                  : line);
        buffer_put(&page, "\n");
    }
    return file_write(path, page.data, page.size, error);
}
