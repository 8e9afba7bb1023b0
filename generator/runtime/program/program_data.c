/* The buffers and values of an emitted executable. The program ends when anything fails. */
#include "../array_file.h"
#include "program.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const gs_program *program;
    gs_options options;
    gs_driver driver;
    gs_selection selection;
    gs_datum data[GS_MAX_ITEMS];
    void *host[GS_MAX_ITEMS];   /* first contents; for an output, the latest download */
    void *result[GS_MAX_ITEMS]; /* where an inout or an output is downloaded to */
    void *device[GS_MAX_ITEMS]; /* as `launch` takes them */
    gs_address workspace;
    size_t workspace_bytes;
} gs_session;

static void gs_must(const gs_session *session, int status) {
    const gs_program *program = session->program;
    if (status > 0)
        gs_die(program, status == GS_CU_OUT_OF_MEMORY ? GS_EXIT_USAGE : GS_EXIT_MISSING, "%s",
               gs_driver_error(&session->driver, status));
    if (status < 0)
        gs_die(program, status >= -2 ? GS_EXIT_MISSING : GS_EXIT_USAGE, "%s; see --info",
               program->strerror(status));
}

static size_t gs_bytes_of(const gs_session *session, int item) {
    return (size_t)session->data[item].count * gs_size_of(session->program->items[item].type);
}

static bool gs_is_written(const gs_session *session, int item) {
    return gs_kind_is(session->program->items[item].kind, GS_CHECKED);
}

static void *gs_allocate_host(const gs_session *session, size_t bytes) {
    void *block = NULL;
    gs_must(session, session->driver.allocate_pinned(&block, bytes + 16, 0));
    return block;
}

static void gs_prepare_buffer(gs_session *session, int item) {
    const gs_item *described = &session->program->items[item];
    const gs_datum *datum = &session->data[item];
    gs_address address = 0;
    if (described->kind != GS_CONSTANT)
        gs_must(session, session->driver.allocate(&address, gs_bytes_of(session, item) + 1));
    session->host[item] = session->result[item] =
        gs_allocate_host(session, gs_bytes_of(session, item));
    session->device[item] =
        described->kind == GS_CONSTANT ? session->host[item] : (void *)(uintptr_t)address;
    if (described->kind == GS_INOUT)
        session->result[item] = gs_allocate_host(session, gs_bytes_of(session, item));
    bool lacks_data = datum->fill.kind == GS_FILL_DATA &&
                      (!datum->fill.data || datum->fill.data_count != (size_t)datum->count);
    if (lacks_data && !session->options.load[item])
        gs_die(session->program, GS_EXIT_USAGE,
               "there is no built-in data for '%s' at this size; give --load %s=FILE",
               described->name, described->name);
    if (!lacks_data)
        gs_apply_fill(&datum->fill, described->type, session->host[item], (size_t)datum->count);
}

static void gs_prepare_value(gs_session *session, int item) {
    const gs_item *described = &session->program->items[item];
    gs_bits bits =
        session->options.is_set[item] ? session->options.bits[item] : session->data[item].fill.low;
    if (described->owner >= 0) {
        memcpy((char *)session->host[described->owner] + described->offset, &bits,
               gs_size_of(described->type));
        return;
    }
    if (gs_is_real(described->type) && gs_size_of(described->type) < 4) /* C has only a float */
        bits = gs_with_float(described->type, bits);
    session->host[item] = session->device[item] =
        gs_allocate_host(session, described->kind == GS_STRUCT ? gs_bytes_of(session, item) : 0);
    memcpy(session->host[item], &bits, sizeof bits);
}

static gs_array_file gs_file_for(const gs_session *session, int item, const char *path) {
    return (gs_array_file){path, session->program->items[item].type,
                           (size_t)session->data[item].count, ""};
}

static void gs_prepare(gs_session *session) {
    const gs_program *program = session->program;
    gs_math math = {false};
    program->describe(session->selection.number, session->options.size, &math, session->data);
    if (math.failed)
        gs_die(program, GS_EXIT_USAGE, "an argument overflows at this size; use a smaller one");
    for (int i = 0; i < program->item_count; i++)
        (gs_kind_is(program->items[i].kind, GS_DATA | GS_CHECKED) ? gs_prepare_buffer
                                                                  : gs_prepare_value)(session, i);
    if (program->init)
        program->init(session->host);
    for (int i = 0; i < program->item_count; i++) {
        gs_array_file file = gs_file_for(session, i, session->options.load[i]);
        if (file.path && !gs_array_read(&file, session->host[i]))
            gs_die(program, GS_EXIT_USAGE, "--load %s: %s", program->items[i].name, file.problem);
    }
    session->workspace_bytes = program->workspace_size(session->options.size);
    gs_must(session, session->driver.allocate(&session->workspace, session->workspace_bytes + 1));
    gs_must(session, program->set_constants(session->host, session->data));
}

static int gs_upload(const gs_session *session, gs_kind kind) {
    for (int i = 0; i < session->program->item_count; i++)
        if (session->program->items[i].kind == kind && session->data[i].count)
            GS_TRY(session->driver.upload((uintptr_t)session->device[i], session->host[i],
                                          gs_bytes_of(session, i), NULL));
    return 0;
}

static int gs_download(const gs_session *session) {
    for (int i = 0; i < session->program->item_count; i++)
        if (gs_is_written(session, i) && session->data[i].count)
            GS_TRY(session->driver.download(session->result[i], (uintptr_t)session->device[i],
                                            gs_bytes_of(session, i), NULL));
    return session->driver.stream_wait(NULL);
}

static void gs_save(const gs_session *session) {
    for (int i = 0; i < session->program->item_count; i++) {
        gs_array_file file = gs_file_for(session, i, session->options.save[i]);
        if (file.path && !gs_array_write(&file, session->result[i]))
            gs_die(session->program, GS_EXIT_USAGE, "--save %s: %s",
                   session->program->items[i].name, file.problem);
    }
}
