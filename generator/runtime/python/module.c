/* The functions of a wheel's extension module. Each takes the job's number first. */
#include "arrays.c"
#include "xla.c"

enum { GS_MAX_DEVICES = 64 };

/* One launch. */
typedef struct {
    const gs_binding *job;
    int64_t size[GS_MAX_SIZES + GS_MAX_STRIDES];
    void *given[GS_MAX_ARGUMENTS];
    gs_array arrays[GS_MAX_ARGUMENTS];
    int array_count;
    PyObject *first; /* array, whose framework and device count */
    long device;
    bool wants_gradient; /* and the job has one, so the call is left to its operator */
    PyObject *stream;    /* a handle, or None */
    gs_visit visit;
    _Alignas(16) char values[GS_MAX_COMPOSED_BYTES];
} gs_request;

static PyObject *gs_current_stream(long device) {
    PyObject *number = PyLong_FromLong(device);
    PyObject *stream = PyObject_CallFunctionObjArgs(gs_lent.tensor_stream, number, NULL);
    Py_XDECREF(number);
    return stream;
}

/* A tensor's stream is found once the tensor has been read, and so its device is known. */
static bool gs_find_stream(gs_request *request, PyObject *given) {
    long device = request->device;
    if (gs_runs_on_cpu)
        request->stream = Py_NewRef(Py_None);
    else if (given == Py_None && gs_is_tensor(request->first))
        request->stream = device < 0 ? Py_NewRef(Py_None) : gs_current_stream(device);
    else
        request->stream =
            PyObject_CallFunctionObjArgs(gs_lent.stream_for, request->first, given, NULL);
    return request->stream != NULL;
}

static bool gs_check_device(const gs_request *request, const gs_parameter *parameter, long device) {
    if (gs_runs_on_cpu ? device != GS_ON_CPU : device < 0 || device >= GS_MAX_DEVICES)
        return PyErr_Format(PyExc_ValueError, "%s must be on %s, but is on %s", parameter->name,
                            gs_runs_on_cpu ? "the CPU, since this was built for the host device"
                                           : "a CUDA device",
                            device == GS_ON_CPU ? "the CPU" : "another device") != NULL;
    return device == request->device ||
           PyErr_Format(PyExc_ValueError,
                        "%s is on another device than the first array: on GPU %ld, and not %ld",
                        parameter->name, device, request->device) != NULL;
}

static bool gs_check_gradient(gs_request *request, const gs_parameter *parameter,
                              const gs_array *array) {
    request->wants_gradient |= array->wants_gradient;
    return !array->wants_gradient || request->job->has_backward ||
           PyErr_Format(PyExc_RuntimeError,
                        "%s requires a gradient, and this kernel has none; give its job a "
                        "`backward`, or call it under "
                        "torch.no_grad(), or inside a torch.autograd.Function",
                        parameter->name) != NULL;
}

static bool gs_take_array(gs_request *request, const gs_parameter *parameter, PyObject *object,
                          PyObject *stream, gs_array *array) {
    request->first = request->first ? request->first : object;
    if ((!request->stream && !gs_is_tensor(object) && !gs_find_stream(request, stream)) ||
        !gs_read_array(parameter, object, request->stream, array))
        return false;
    request->device = object == request->first ? array->device : request->device;
    return (request->stream || gs_find_stream(request, stream)) &&
           (array->is_fresh || (gs_check_device(request, parameter, array->device) &&
                                gs_check_gradient(request, parameter, array)));
}

/* `fresh` has a bit for each parameter that the package has allocated. */
static bool gs_read_arguments(gs_request *request, PyObject *stream, unsigned long long fresh,
                              PyObject *const *objects) {
    int64_t *strides = request->size + request->job->library->size_count;
    for (const gs_parameter *parameter = request->job->parameters; parameter->name;
         parameter++, objects++, fresh >>= 1) {
        char *value = request->values + parameter->offset;
        if (gs_starts_argument(request->job, parameter))
            request->given[parameter->position] = value;
        if (parameter->kind == GS_SCALAR && !gs_read_scalar(parameter, *objects, value))
            return false;
        if (parameter->kind == GS_SCALAR)
            continue;
        gs_array *array = &request->arrays[request->array_count++];
        *array = (gs_array){.strides = strides, .is_fresh = fresh & 1};
        strides += __builtin_popcount(parameter->strided);
        if (!(parameter->optional && *objects == Py_None) &&
            !gs_take_array(request, parameter, *objects, stream, array))
            return false;
        memcpy(value, &array->address, sizeof array->address);
    }
    return true;
}

/* A thread's current context need not be that of its arrays' device. */
static int gs_enter_device(gs_request *request) {
    static void *primary[GS_MAX_DEVICES];
    long wanted = request->device;
    int device = -1;
    GS_TRY(gs_open_api(request->job->library));
    if (gs_runs_on_cpu || (gs_api.context_device(&device) == 0 && device == wanted))
        return 0;
    GS_TRY(gs_api.context_get(&request->visit.home));
    request->visit.is_away = true;
    GS_TRY(gs_api.device_get(&device, (int)wanted));
    GS_TRY(primary[wanted] ? 0 : gs_api.context_retain(&primary[wanted], device));
    return gs_api.context_set(primary[wanted]);
}

/* The start of a longer array serves, unless it has rows, which may be longer than the kernel's. A
 * count that is one of the sizes has no rows to differ. */
static bool gs_has_count(const gs_request *request, const gs_parameter *parameter,
                         const gs_array *array, int64_t count) {
    bool is_vector = count <= 1;
    if (parameter->is_shaped || !array->object)
        return true;
    for (int i = 0; i < request->job->library->size_count; i++)
        is_vector |= count == request->size[i];
    bool is_misshapen =
        array->count > count && !is_vector &&
        gs_is_set(PyObject_CallFunctionObjArgs(gs_lent.has_rows, array->object, NULL));
    if (array->count >= count && !is_misshapen)
        return !PyErr_Occurred();
    return PyErr_Format(PyExc_ValueError, "%s has %lld elements, but these sizes need %lld%s",
                        parameter->name, (long long)array->count, (long long)count,
                        is_misshapen ? "; slice it to that shape, or flatten it" : "") != NULL;
}

static bool gs_have_counts(const gs_request *request, const gs_plan *plan) {
    const gs_array *array = request->arrays;
    for (const gs_parameter *parameter = request->job->parameters; parameter->name; parameter++)
        if (parameter->kind != GS_SCALAR &&
            !gs_has_count(request, parameter, array++, plan->counts[parameter->position]))
            return false;
    return true;
}

/* So that autograd knows if a tensor that it saved has been overwritten. */
static bool gs_note_writes(const gs_request *request) {
    const gs_array *next = request->arrays;
    for (const gs_parameter *parameter = request->job->parameters; parameter->name; parameter++) {
        const gs_array *array = parameter->kind == GS_SCALAR ? NULL : next++;
        if (array && array->object && !array->capsule && !array->is_fresh &&
            gs_kind_is(parameter->kind, GS_CHECKED))
            Py_XDECREF(
                PyObject_CallFunctionObjArgs(gs_lent.increment_version, array->object, NULL));
        if (PyErr_Occurred())
            return false;
    }
    return true;
}

static void *gs_stream_of(const gs_request *request) {
    return request->stream == Py_None ? NULL : PyLong_AsVoidPtr(request->stream);
}

/* With no stream or no pool of a framework's to rely on, the launch is waited for. */
static bool gs_carry_out(gs_request *request, gs_context *context, gs_choice *choice) {
    const gs_library *library = request->job->library;
    void *stream = gs_stream_of(request);
    size_t bytes = gs_workspace_for(library, context, request->size, choice);
    bool may_lend = bytes && request->stream != Py_None;
    PyObject *loan = may_lend ? PyObject_CallFunction(gs_lent.scratch, "OnO", request->first,
                                                      (Py_ssize_t)bytes, request->stream)
                              : Py_NewRef(Py_None);
    if (!loan)
        return false;
    gs_address workspace =
        loan == Py_None ? 0 : PyLong_AsUnsignedLongLong(PyTuple_GetItem(loan, 1));
    bool owns = bytes && loan == Py_None;
    bool waits = owns || request->stream == Py_None;
    PyThreadState *thread = PyEval_SaveThread();
    int status = owns ? gs_api.allocate(&workspace, bytes) : 0;
    status = status ? status
                    : gs_learner_run(library, context, request->size, choice, stream,
                                     request->given, (void *)(uintptr_t)workspace, bytes);
    status = status || !waits ? status : gs_api.stream_wait(stream);
    if (owns && workspace)
        gs_api.release(workspace);
    PyEval_RestoreThread(thread);
    Py_DECREF(loan);
    return gs_succeeded(library, status);
}

/* Names the strides that are not dense, or the sizes. */
static bool gs_refuse(const gs_request *request, int status) {
    const gs_library *library = request->job->library;
    const int64_t *stride = request->size + library->size_count;
    char text[512] = "";
    for (const gs_parameter *parameter = request->job->parameters;
         status == GS_ERROR_STRIDE && parameter->name; parameter++)
        for (int axis = 0; axis < GS_MAX_RANK; axis++)
            if (gs_is_free(parameter, axis) && *stride++ != GS_DENSE)
                snprintf(text + strlen(text), sizeof text - strlen(text),
                         "; %s has a stride of %lld along axis %d", parameter->name,
                         (long long)stride[-1], axis);
    PyObject *sizes = gs_tuple_of(request->size, library->size_count);
    if (sizes)
        PyErr_Format(PyExc_ValueError, "%s: %s%s%s. The sizes are %R", library->name,
                     gs_strerror(status), text, text[0] ? "; pass a contiguous array instead" : "",
                     sizes);
    Py_XDECREF(sizes);
    return false;
}

static bool gs_serve(gs_request *request, PyObject *stream, unsigned long long fresh,
                     PyObject *const *objects) {
    const gs_library *library = request->job->library;
    gs_context *context = NULL;
    gs_choice choice;
    if (!gs_read_sizes(library, objects, request->size) ||
        !gs_read_arguments(request, stream, fresh, objects + library->size_count))
        return false;
    if (request->wants_gradient)
        return true;
    gs_census_note(library, request->size);
    if (!gs_succeeded(library, gs_enter_device(request)) ||
        !gs_succeeded(library, gs_enter(library, gs_stream_of(request), &context)))
        return false;
    int status = gs_choose(library, context, request->size, &choice);
    return status ? gs_refuse(request, status)
                  : choice.variant < 0 ||
                        (gs_have_counts(request, &choice.plan) &&
                         gs_carry_out(request, context, &choice) && gs_note_writes(request));
}

/* Takes the job's number, the stream, a bit for each fresh output, any inferred sizes, and the list
 * that ends with the sizes and the parameters. Gives False if the call is left to the job's
 * operator. */
static PyObject *gs_python_launch(PyObject *module, PyObject *const *objects, Py_ssize_t count) {
    gs_request request; /* with no initialiser, which would clear all of it for each launch */
    (void)module, (void)count;
    request.job = &gs_jobs[PyLong_AsLong(objects[0])];
    request.array_count = 0;
    request.first = request.stream = NULL;
    request.device = GS_ON_CPU;
    request.wants_gradient = false;
    request.visit = (gs_visit){0};
    int length = request.job->library->size_count;
    for (const gs_parameter *parameter = request.job->parameters; parameter->name; parameter++)
        length++;
    PyObject *values[length + 1];
    Py_ssize_t start = PyList_Size(objects[4]) - length;
    for (Py_ssize_t i = 0, inferred = PyList_Size(objects[3]); i < length; i++)
        values[i] =
            i < inferred ? PyList_GetItem(objects[3], i) : PyList_GetItem(objects[4], start + i);
    bool served = gs_serve(&request, objects[1], PyLong_AsUnsignedLongLongMask(objects[2]), values);
    gs_leave(request.visit, 0);
    while (request.array_count--)
        Py_XDECREF(request.arrays[request.array_count].capsule);
    Py_XDECREF(request.stream);
    return served ? PyBool_FromLong(!request.wants_gradient) : NULL;
}

static PyObject *gs_python_describe(PyObject *module, PyObject *const *objects, Py_ssize_t count) {
    const gs_library *library = gs_jobs[PyLong_AsLong(objects[0])].library;
    int64_t size[GS_MAX_SIZES + GS_MAX_STRIDES];
    gs_choice choice;
    (void)module, (void)count;
    gs_visit visit = gs_note_context(library);
    if (!gs_read_sizes(library, objects + 1, size) ||
        !gs_succeeded(library, gs_leave(visit, gs_select(library, size, &choice, &(gs_match){0}))))
        return NULL;
    return PyUnicode_FromString(choice.variant < 0 ? "" : library->variants[choice.variant].config);
}

static PyObject *gs_python_set_constant(PyObject *module, PyObject *const *objects,
                                        Py_ssize_t count) {
    const gs_library *library = gs_jobs[PyLong_AsLong(objects[0])].library;
    int number = (int)PyLong_AsLong(objects[1]);
    gs_parameter parameter = {
        .name = "values", GS_INPUT, library->images[0].constants[number].type};
    gs_array array = {0};
    (void)module, (void)count;
    gs_visit visit = gs_note_context(library);
    bool set = gs_read_array(&parameter, objects[2], Py_None, &array) &&
               (array.device == GS_ON_CPU ||
                PyErr_Format(PyExc_ValueError, "values must be on the CPU") != NULL) &&
               gs_succeeded(library,
                            gs_set_constant(library, number, NULL, (void *)(uintptr_t)array.address,
                                            (size_t)array.count));
    gs_leave(visit, 0);
    Py_XDECREF(array.capsule);
    return set ? Py_NewRef(Py_None) : NULL;
}

/* These two keep the tuple for good, and with it what it holds. */
static PyObject *gs_python_use_helpers(PyObject *module, PyObject *all) {
    (void)module;
    return PyArg_ParseTuple(Py_NewRef(all), "OOOOO", &gs_lent.stream_for, &gs_lent.borrow,
                            &gs_lent.scratch, &gs_lent.has_rows, &gs_lent.truth)
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyObject *gs_python_use_torch(PyObject *module, PyObject *all) {
    (void)module;
    return PyArg_ParseTuple(Py_NewRef(all), "OOOOO", &gs_lent.tensor, &gs_lent.tensor_types,
                            &gs_lent.tensor_stream, &gs_lent.is_grad_enabled,
                            &gs_lent.increment_version)
               ? Py_NewRef(Py_None)
               : NULL;
}

GS_API PyObject *gs_module_make(const gs_binding *jobs, bool runs_on_cpu) {
    static PyMethodDef functions[] = {
        {"launch", (PyCFunction)(void (*)(void))gs_python_launch, METH_FASTCALL, NULL},
        {"describe", (PyCFunction)(void (*)(void))gs_python_describe, METH_FASTCALL, NULL},
        {"set_constant", (PyCFunction)(void (*)(void))gs_python_set_constant, METH_FASTCALL, NULL},
        {"xla_pack", (PyCFunction)(void (*)(void))gs_xla_pack, METH_FASTCALL, NULL},
        {"xla_handler", gs_xla_handler, METH_NOARGS, NULL},
        {"use_helpers", gs_python_use_helpers, METH_VARARGS, NULL},
        {"use_torch", gs_python_use_torch, METH_VARARGS, NULL},
        {0},
    };
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, functions};
    gs_jobs = jobs;
    gs_runs_on_cpu = runs_on_cpu;
    return PyModule_Create(&module);
}
