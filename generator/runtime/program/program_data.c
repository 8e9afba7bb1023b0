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
    char *staged[GS_MAX_ITEMS]; /* the host's copy of one that is not dense */
    gs_address workspace;
    size_t workspace_bytes;
} gs_session;

/* Of the call itself. The first two of the library's errors are about the machine. */
static bool gs_is_refusal(int status) {
    return status < -2;
}

static void gs_must(const gs_session *session, int status) {
    const gs_program *program = session->program;
    if (status > 0)
        gs_die(program, status == GS_CU_OUT_OF_MEMORY ? GS_EXIT_USAGE : GS_EXIT_MISSING, "%s",
               gs_driver_error(&session->driver, status));
    if (status < 0)
        gs_die(program, gs_is_refusal(status) ? GS_EXIT_USAGE : GS_EXIT_MISSING, "%s; see --info",
               program->strerror(status));
}

static size_t gs_bytes_of(const gs_session *session, int item) {
    return (size_t)session->data[item].count * gs_size_of(session->program->items[item].type);
}

static size_t gs_bytes_on_device(const gs_session *session, int item) {
    gs_layout layout = session->data[item].layout;
    return layout.rank ? (size_t)gs_span_of(layout) * gs_size_of(session->program->items[item].type)
                       : gs_bytes_of(session, item);
}

static bool gs_is_dense(gs_layout layout) {
    int64_t dense = 1;
    for (int axis = layout.rank; axis--; dense *= layout.extents[axis])
        if (layout.strides[axis] != dense)
            return false;
    return true;
}

static bool gs_is_written(const gs_session *session, int item) {
    return gs_kind_is(session->program->items[item].kind, GS_CHECKED) && session->host[item];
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
    if (session->options.is_absent[item] &&
        (session->options.load[item] || session->options.save[item]))
        gs_die(session->program, GS_EXIT_USAGE, "'%s' is left out, so it cannot be loaded or saved",
               described->name);
    if (session->options.is_absent[item])
        return;
    if (described->kind != GS_CONSTANT)
        gs_must(session, session->driver.allocate(&address, gs_bytes_on_device(session, item) + 1));
    if (!gs_is_dense(datum->layout))
        session->staged[item] = gs_allocate_host(session, gs_bytes_on_device(session, item));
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
    if (session->program->needs_files && described->kind != GS_OUTPUT &&
        !session->options.load[item])
        gs_die(session->program, GS_EXIT_USAGE,
               "the inputs were made by gs.python_init, which this program cannot call; give "
               "--load %s=FILE",
               described->name);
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
                           (size_t)session->data[item].count, "", session->data[item].layout};
}

static void gs_prepare(gs_session *session) {
    const gs_program *program = session->program;
    gs_math math = {false};
    gs_datum laid_out[GS_MAX_ITEMS] = {0};
    int64_t dense[GS_MAX_SIZES + GS_MAX_STRIDES];
    for (int i = 0; i < program->size_count + program->stride_count; i++)
        dense[i] = i < program->size_count ? session->options.size[i] : GS_DENSE;
    program->describe(session->selection.number, dense, &math,
                      session->data); /* as the reference needs */
    program->describe(session->selection.number, session->options.size, &math, laid_out);
    for (int i = 0; i < program->item_count; i++)
        session->data[i].layout = laid_out[i].layout;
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
        if (session->staged[i])
            gs_fold(session->data[i].layout, gs_size_of(program->items[i].type), session->host[i],
                    session->staged[i]);
    }
    session->workspace_bytes = program->workspace_size(session->options.size);
    gs_must(session, session->driver.allocate(&session->workspace, session->workspace_bytes + 1));
    gs_must(session, program->set_constants(session->host, session->data));
}

static int gs_upload(const gs_session *session, gs_kind kind) {
    for (int i = 0; i < session->program->item_count; i++) {
        const gs_item *item = &session->program->items[i];
        if (item->kind != kind || !session->data[i].count || !session->host[i])
            continue;
        if (session->staged[i])
            gs_scatter(session->data[i].layout, gs_size_of(item->type), session->staged[i],
                       session->host[i]);
        GS_TRY(session->driver.upload((uintptr_t)session->device[i],
                                      session->staged[i] ? session->staged[i] : session->host[i],
                                      gs_bytes_on_device(session, i), NULL));
    }
    return 0;
}

static int gs_download(const gs_session *session) {
    for (int i = 0; i < session->program->item_count; i++)
        if (gs_is_written(session, i) && session->data[i].count)
            GS_TRY(session->driver.download(
                session->staged[i] ? session->staged[i] : session->result[i],
                (uintptr_t)session->device[i], gs_bytes_on_device(session, i), NULL));
    GS_TRY(session->driver.stream_wait(NULL));
    for (int i = 0; i < session->program->item_count; i++)
        if (gs_is_written(session, i) && session->staged[i])
            gs_gather(session->data[i].layout, gs_size_of(session->program->items[i].type),
                      session->result[i], session->staged[i]);
    return 0;
}

static void gs_save(const gs_session *session) {
    for (int i = 0; i < session->program->item_count; i++) {
        gs_array_file file = gs_file_for(session, i, session->options.save[i]);
        if (file.path && !gs_array_write(&file, session->result[i]))
            gs_die(session->program, GS_EXIT_USAGE, "--save %s: %s",
                   session->program->items[i].name, file.problem);
    }
}
