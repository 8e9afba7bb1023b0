/* The functions of a wheel's extension module. The package's own pass them every argument in order,
 * after the job's number. */
#include "arrays.c"

enum { GS_MAX_DEVICES = 64 };

static const gs_binding *gs_jobs;
static bool gs_runs_on_cpu;

/* One launch. */
typedef struct {
    const gs_binding *job;
    int64_t size[GS_MAX_SIZES];
    void *given[GS_MAX_ARGUMENTS];
    gs_array arrays[GS_MAX_ARGUMENTS];
    int array_count;
    PyObject *first;  /* array, whose framework and device count */
    PyObject *stream; /* a handle, or None */
    gs_visit visit;
    _Alignas(16) char values[GS_MAX_COMPOSED_BYTES];
} gs_request;

static bool gs_succeeded(const gs_library *library, int status) {
    bool is_callers = status <= GS_ERROR_SIZE;
    return status == 0 || PyErr_Format(is_callers ? PyExc_ValueError : PyExc_RuntimeError, "%s: %s",
                                       library->name, gs_strerror(status)) != NULL;
}

static bool gs_read_integer(PyObject *object, const char *name, gs_type type, gs_bits *bits) {
    gs_math math = {false};
    PyObject *whole = PyNumber_Index(object);
    if (!whole)
        return PyErr_Format(PyExc_TypeError, "%s must be a whole number, not %R", name, object) !=
               NULL;
    *bits = type == GS_U64 ? PyLong_AsUnsignedLongLong(whole)
                           : (gs_bits)gs_convert(&math, type, PyLong_AsLongLong(whole));
    Py_DECREF(whole);
    return !(math.failed || PyErr_Occurred()) ||
           PyErr_Format(PyExc_ValueError, "%s does not fit %s", name, gs_type_name(type)) != NULL;
}

static bool gs_read_sizes(const gs_library *library, PyObject *const *objects, int64_t *size) {
    for (int i = 0; i < library->size_count; i++)
        if (!gs_read_integer(objects[i], "a size", GS_I64, (gs_bits *)&size[i]))
            return false;
    return true;
}

static bool gs_read_real(PyObject *object, const char *name, gs_type type, gs_bits *bits) {
    double value = PyFloat_AsDouble(object);
    bool is_huge = PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_OverflowError);
    if (PyErr_Occurred() && !is_huge)
        return PyErr_Format(PyExc_TypeError, "%s must be a number, not %R", name, object) != NULL;
    *bits = gs_bits_of_real(type, value);
    return (!is_huge && gs_real_fits(type, value)) ||
           PyErr_Format(PyExc_ValueError, "%s does not fit %s", name, gs_type_name(type)) != NULL;
}

static bool gs_read_scalar(const gs_parameter *parameter, PyObject *object, void *value) {
    gs_bits bits = 0;
    gs_type type = parameter->type;
    PyObject *plain = type == GS_BOOL && !PyLong_Check(object)
                          ? PyObject_CallFunctionObjArgs(gs_lent.truth, object, NULL)
                          : Py_NewRef(object);
    bool read = plain && (gs_is_real(type) ? gs_read_real : gs_read_integer)(plain, parameter->name,
                                                                             type, &bits);
    memcpy(value, &bits, gs_size_of(type));
    Py_XDECREF(plain);
    return read;
}

/* A tensor's stream is found once the tensor has been read, and so its device is known. */
static bool gs_find_stream(gs_request *request, PyObject *given) {
    long device = request->arrays[0].device;
    if (gs_runs_on_cpu)
        request->stream = Py_NewRef(Py_None);
    else if (given == Py_None && gs_is_tensor(request->first))
        request->stream = device < 0 ? Py_NewRef(Py_None)
                                     : PyObject_CallFunction(gs_lent.tensor_stream, "l", device);
    else
        request->stream =
            PyObject_CallFunctionObjArgs(gs_lent.stream_for, request->first, given, NULL);
    return request->stream != NULL;
}

static bool gs_take_array(gs_request *request, const gs_parameter *parameter, PyObject *object,
                          PyObject *stream) {
    gs_array *array = &request->arrays[request->array_count++];
    *array = (gs_array){0};
    request->first = request->first ? request->first : object;
    if ((!request->stream && !gs_is_tensor(object) && !gs_find_stream(request, stream)) ||
        !gs_read_array(parameter, object, request->stream, array) ||
        (!request->stream && !gs_find_stream(request, stream)))
        return false;
    memcpy(request->values + parameter->offset, &array->address, sizeof array->address);
    if (gs_runs_on_cpu ? array->device != GS_ON_CPU
                       : array->device < 0 || array->device >= GS_MAX_DEVICES)
        return PyErr_Format(PyExc_ValueError, "%s must be on %s", parameter->name,
                            gs_runs_on_cpu ? "the CPU, since this was built for the host device"
                                           : "a CUDA device") != NULL;
    return array->device == request->arrays[0].device ||
           PyErr_Format(PyExc_ValueError, "%s is on another device than the first array",
                        parameter->name) != NULL;
}

static bool gs_read_arguments(gs_request *request, PyObject *stream, PyObject *const *objects) {
    for (const gs_parameter *parameter = request->job->parameters; parameter->name; parameter++) {
        char *value = request->values + parameter->offset;
        if (parameter == request->job->parameters || parameter[-1].position != parameter->position)
            request->given[parameter->position] = value;
        if (!(parameter->kind == GS_SCALAR ? gs_read_scalar(parameter, *objects, value)
                                           : gs_take_array(request, parameter, *objects, stream)))
            return false;
        objects++;
    }
    return true;
}

/* A thread's current context need not be that of its arrays' device. */
static int gs_enter_device(gs_request *request) {
    static void *primary[GS_MAX_DEVICES];
    long wanted = request->arrays[0].device;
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
        if (array && !array->capsule && gs_kind_is(parameter->kind, GS_CHECKED))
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

static bool gs_serve(gs_request *request, PyObject *stream, PyObject *const *objects) {
    const gs_library *library = request->job->library;
    gs_context *context = NULL;
    gs_choice choice;
    return gs_read_sizes(library, objects, request->size) &&
           gs_read_arguments(request, stream, objects + library->size_count) &&
           gs_succeeded(library, gs_enter_device(request)) &&
           gs_succeeded(library, gs_enter(library, gs_stream_of(request), &context)) &&
           gs_succeeded(library, gs_choose(library, context, request->size, &choice)) &&
           (choice.variant < 0 ||
            (gs_have_counts(request, &choice.plan) && gs_carry_out(request, context, &choice) &&
             gs_note_writes(request)));
}

static PyObject *gs_python_launch(PyObject *module, PyObject *const *objects, Py_ssize_t count) {
    gs_request request; /* with no initialiser, which would clear all of it for each launch */
    (void)module, (void)count;
    request.job = &gs_jobs[PyLong_AsLong(objects[0])];
    request.array_count = 0;
    request.first = request.stream = NULL;
    request.visit = (gs_visit){0};
    bool served = gs_serve(&request, objects[1], objects + 2);
    gs_leave(request.visit, 0);
    while (request.array_count--)
        Py_XDECREF(request.arrays[request.array_count].capsule);
    Py_XDECREF(request.stream);
    return served ? Py_NewRef(Py_None) : NULL;
}

/* The library gives a thread that has no context device 0's. A framework would take that for the
 * user's choice, so it is undone. */
static gs_visit gs_note_context(const gs_library *library) {
    gs_visit visit = {0};
    visit.is_away = gs_open_api(library) == 0 && gs_api.context_get(&visit.home) == 0;
    return visit;
}

static PyObject *gs_python_describe(PyObject *module, PyObject *const *objects, Py_ssize_t count) {
    const gs_library *library = gs_jobs[PyLong_AsLong(objects[0])].library;
    int64_t size[GS_MAX_SIZES];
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
    gs_parameter parameter = {"values", GS_INPUT, library->images[0].constants[number].type, 0, 0};
    gs_array array;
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
        {"use_helpers", gs_python_use_helpers, METH_VARARGS, NULL},
        {"use_torch", gs_python_use_torch, METH_VARARGS, NULL},
        {0},
    };
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, functions};
    gs_jobs = jobs;
    gs_runs_on_cpu = runs_on_cpu;
    return PyModule_Create(&module);
}
