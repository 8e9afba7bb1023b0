/* The handler of XLA's foreign function interface. A call is checked and packed while JAX traces
 * it, and travels as the one attribute of the custom call. */
#include "scalars.c"

/* The starts of the structs of XLA's C interface, in version 0.1. */

typedef struct {
    size_t bytes;
    void *extension;
} gs_xla_header;

typedef struct {
    gs_xla_header header;
    int major;
    int minor;
} gs_xla_version;

typedef struct { /* XLA_FFI_Metadata_Extension */
    size_t bytes;
    int type;
    void *next;
    struct {
        size_t bytes;
        gs_xla_version version;
        uint32_t traits;
    } * metadata;
} gs_xla_question;

typedef struct {
    gs_xla_header header;
    const char *message;
    int code;
} gs_xla_error;

typedef struct {
    gs_xla_header header;
    void *context;
    void *stream;
} gs_xla_stream;

typedef struct { /* XLA_FFI_Api */
    gs_xla_header header;
    gs_xla_version version;
    const void *internal;
    void *(*error_create)(gs_xla_error *);
    void (*others[3])(void);
    void *(*stream_get)(gs_xla_stream *);
} gs_xla_api;

typedef struct {
    gs_xla_header header;
    int type;
    void *data;
} gs_xla_buffer;

typedef struct {
    gs_xla_header header;
    int64_t count;
    const int *kinds;
    gs_xla_buffer **items;
} gs_xla_buffers;

typedef struct { /* XLA_FFI_Array */
    int type;
    size_t count;
    const void *data;
} gs_xla_array;

typedef struct { /* XLA_FFI_CallFrame */
    gs_xla_header header;
    const gs_xla_api *api;
    void *context;
    int stage;
    gs_xla_buffers operands;
    gs_xla_buffers results;
    struct {
        gs_xla_header header;
        int64_t count;
        const int *kinds;
        void **names;
        gs_xla_array **items;
    } attributes;
} gs_xla_frame;

enum { GS_XLA_METADATA = 1, GS_XLA_INVALID_ARGUMENT = 3 };

/* Only as much of `values` travels as the job uses. A buffer's place there is not 0 if it is
 * present. */
typedef struct {
    int64_t job;
    size_t workspace;
    int64_t size[GS_MAX_SIZES + GS_MAX_STRIDES];
    _Alignas(16) char values[GS_MAX_COMPOSED_BYTES];
} gs_packed;

static bool gs_pack_parameter(gs_packed *packed, const gs_parameter *parameter, PyObject *object,
                              const gs_choice *choice) {
    char *value = packed->values + parameter->offset;
    if (parameter->kind == GS_SCALAR)
        return gs_read_scalar(parameter, object, value);
    long long count = object == Py_None ? 0 : PyLong_AsLongLong(object);
    long long needed =
        choice->variant < 0 || object == Py_None ? count : choice->plan.counts[parameter->position];
    *value = (char)(object != Py_None);
    return count == needed ||
           PyErr_Format(PyExc_ValueError, "%s has %lld elements, but these sizes need %lld",
                        parameter->name, count, needed) != NULL;
}

static int gs_choose_here(const gs_library *library, gs_packed *packed, gs_choice *choice) {
    gs_context *context = NULL;
    GS_TRY(gs_enter(library, NULL, &context));
    int status = gs_choose(library, context, packed->size, choice);
    if (status) /* so it will never be launched */
        gs_census_note(library, packed->size);
    GS_TRY(status);
    packed->workspace =
        choice->variant < 0 ? 0 : gs_workspace_for(library, context, packed->size, choice);
    return 0;
}

/* Takes what a launch does, with its count or None for each array. Gives the attribute, and the
 * bytes of the workspace. */
static PyObject *gs_xla_pack(PyObject *module, PyObject *const *objects, Py_ssize_t count) {
    gs_packed packed = {.job = PyLong_AsLong(*objects++)};
    const gs_library *library = gs_jobs[packed.job].library;
    gs_choice choice = {.variant = -1};
    size_t used = 0;
    (void)module, (void)count;
    gs_visit visit = gs_note_context(library);
    if (!gs_read_sizes(library, objects, packed.size) ||
        !gs_succeeded(library, gs_leave(visit, gs_choose_here(library, &packed, &choice))))
        return NULL;
    objects += library->size_count;
    for (const gs_parameter *parameter = gs_jobs[packed.job].parameters; parameter->name;
         parameter++) {
        if (!gs_pack_parameter(&packed, parameter, *objects++, &choice))
            return NULL;
        used = parameter->offset + sizeof(int64_t);
    }
    return Py_BuildValue("Nn",
                         PyBytes_FromStringAndSize(
                             (char *)&packed, (Py_ssize_t)(offsetof(gs_packed, values) + used)),
                         (Py_ssize_t)packed.workspace);
}

/* An inout is an operand and a result, in the same memory. */
static int gs_xla_launch(const gs_xla_frame *frame, void *stream) {
    gs_packed packed;
    void *given[GS_MAX_ARGUMENTS];
    gs_xla_buffer **operand = frame->operands.items;
    gs_xla_buffer **result = frame->results.items;
    memcpy(&packed, frame->attributes.items[0]->data, frame->attributes.items[0]->count);
    const gs_binding *job = &gs_jobs[packed.job];
    for (const gs_parameter *parameter = job->parameters; parameter->name; parameter++) {
        char *value = packed.values + parameter->offset;
        if (gs_starts_argument(job, parameter))
            given[parameter->position] = value;
        if (parameter->kind == GS_SCALAR || !*value)
            continue;
        void *address = parameter->kind == GS_OUTPUT ? NULL : (*operand++)->data;
        address = parameter->kind == GS_INPUT ? address : (*result++)->data;
        memcpy(value, &address, sizeof address);
    }
    return gs_launch(job->library, GS_PREPARE_AND_RUN, stream, packed.size, given, (*result)->data,
                     packed.workspace);
}

/* Gives NULL, or an error of XLA's. */
static void *gs_xla_handle(gs_xla_frame *frame) {
    const gs_xla_question *question = frame->header.extension;
    gs_xla_stream stream = {{sizeof stream, NULL}, frame->context, NULL};
    if (question && question->type == GS_XLA_METADATA) {
        question->metadata->version = (gs_xla_version){{sizeof(gs_xla_version), NULL}, 0, 1};
        question->metadata->traits = 0;
        return NULL;
    }
    void *failure = gs_runs_on_cpu ? NULL : frame->api->stream_get(&stream);
    int status = failure ? 0 : gs_xla_launch(frame, stream.stream);
    gs_xla_error error = {{sizeof error, NULL}, gs_strerror(status), GS_XLA_INVALID_ARGUMENT};
    return status ? frame->api->error_create(&error) : failure;
}

static PyObject *gs_xla_handler(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return Py_BuildValue("Ns", PyCapsule_New((void *)gs_xla_handle, NULL, NULL),
                         gs_runs_on_cpu ? "cpu" : "CUDA");
}
