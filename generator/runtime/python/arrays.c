/* Reads a caller's array, and refuses one of the wrong type or layout. */
#include "binding.h"

typedef struct { /* DLTensor */
    char *data;
    int32_t device_type;
    int32_t device;
    int32_t rank;
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* NULL if it is contiguous */
    uint64_t offset;
} gs_dl_tensor;

typedef struct { /* DLManagedTensorVersioned */
    uint32_t version[2];
    void *owner[2];
    uint64_t flags;
    gs_dl_tensor tensor;
} gs_dl_versioned;

enum {
    GS_DL_MAJOR = 1,
    GS_DL_CPU = 1,
    GS_DL_CUDA = 2,
    GS_DL_MANAGED = 13,
    GS_DL_UNSIGNED = 1,
    GS_DL_READ_ONLY = 1,
    GS_DL_COPIED = 2
};

static int gs_dl_code(gs_type type) {
    static const int codes[] = {[GS_SIGNED] = 0, [GS_UNSIGNED] = GS_DL_UNSIGNED,
                                [GS_REAL] = 2,   [GS_COMPLEX] = 5,
                                [GS_TRUTH] = 6,  [GS_FINITE] = 10};
    return type == GS_BF16 ? 4 : type == GS_E5M2 ? 12 : codes[gs_number_of(type)];
}

static bool gs_wrong_type(const gs_parameter *parameter, PyObject *object) {
    PyObject *found = PyObject_GetAttrString(object, "dtype");
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "%s must hold %s, not %S", parameter->name,
                 gs_type_name(parameter->type), found ? found : Py_None);
    Py_XDECREF(found);
    return false;
}

static PyObject *gs_tuple_of(const int64_t *numbers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++)
        PyTuple_SetItem(tuple, i, PyLong_FromLongLong(numbers[i]));
    return tuple;
}

static bool gs_wrong_stride(const gs_parameter *parameter, int rank, const int64_t *strides,
                            int axis, int64_t dense) {
    PyObject *given = gs_tuple_of(strides, rank);
    if (given && gs_is_free(parameter, axis))
        PyErr_Format(PyExc_ValueError,
                     "%s has the strides %R, in elements, and none may be negative",
                     parameter->name, given);
    else if (given)
        PyErr_Format(PyExc_ValueError,
                     "%s must be contiguous%s: its strides are %R, in elements, but that of axis "
                     "%d must be %lld",
                     parameter->name,
                     parameter->strided ? " along some axes" : ", in row-major order", given, axis,
                     (long long)dense);
    Py_XDECREF(given);
    return false;
}

/* An axis of one element has no stride of its own, so a free one may take that of the axis outside
 * it. */
static bool gs_take_strides(const gs_parameter *parameter, int rank, const int64_t *extents,
                            const int64_t *strides, gs_array *array) {
    int64_t *next = array->strides + __builtin_popcount(parameter->strided);
    int64_t *undecided = NULL;
    int64_t dense = 1;
    for (int axis = rank; axis--;) {
        int64_t *own = gs_is_free(parameter, axis) ? --next : undecided;
        undecided = extents[axis] == 1 ? own : NULL;
        if (extents[axis] == 1)
            continue;
        if (own && strides[axis] != dense && strides[axis] >= 0)
            *own = strides[axis];
        else if (strides[axis] != dense)
            return gs_wrong_stride(parameter, rank, strides, axis, dense);
        dense = extents[axis] * strides[axis];
    }
    return true;
}

/* Takes the reference. */
static long long gs_whole(PyObject *number) {
    long long value = number ? PyLong_AsLongLong(number) : -1;
    Py_XDECREF(number);
    return value;
}

static long long gs_ask_tensor(PyObject *tensor, PyObject **name, const char *method) {
    *name = *name ? *name : PyUnicode_InternFromString(method);
    return PyErr_Occurred() ? -1 : gs_whole(PyObject_CallMethodObjArgs(tensor, *name, NULL));
}

static bool gs_is_set(PyObject *flag) {
    Py_XDECREF(flag);
    return flag == Py_True;
}

/* PyTorch records these beside the data, where a kernel would miss them. */
static bool gs_is_plain(const gs_parameter *parameter, PyObject *tensor, gs_array *array) {
    static PyObject *names[3];
    names[0] = names[0] ? names[0] : PyUnicode_InternFromString("requires_grad");
    array->wants_gradient = gs_is_set(PyObject_GetAttr(tensor, names[0])) &&
                            gs_is_set(PyObject_CallNoArgs(gs_lent.is_grad_enabled));
    if (gs_ask_tensor(tensor, &names[1], "is_neg") ||
        (gs_parts_in(parameter->type) > 1 && gs_ask_tensor(tensor, &names[2], "is_conj")))
        return !PyErr_Occurred() &&
               PyErr_Format(
                   PyExc_ValueError,
                   "%s is a conjugated or negated view; use resolve_conj() or resolve_neg()",
                   parameter->name) != NULL;
    return true;
}

static bool gs_take_tensor_strides(const gs_parameter *parameter, PyObject *tensor,
                                   gs_array *array) {
    enum { MOST_AXES = 64 }; /* that PyTorch allows */
    int64_t extents[MOST_AXES];
    int64_t strides[MOST_AXES];
    PyObject *shape = PyObject_GetAttrString(tensor, "shape");
    PyObject *steps = shape ? PyObject_CallMethod(tensor, "stride", NULL) : NULL;
    int rank = steps ? (int)gs_min(PyTuple_Size(steps), MOST_AXES) : 0;
    for (int axis = 0; axis < rank; axis++) {
        extents[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
        strides[axis] = PyLong_AsLongLong(PyTuple_GetItem(steps, axis));
    }
    Py_XDECREF(shape);
    Py_XDECREF(steps);
    return !PyErr_Occurred() && gs_take_strides(parameter, rank, extents, strides, array);
}

static bool gs_check_tensor(const gs_parameter *parameter, PyObject *tensor, gs_array *array) {
    static PyObject *names[2];
    names[0] = names[0] ? names[0] : PyUnicode_InternFromString("dtype");
    PyObject *type = PyObject_GetAttr(tensor, names[0]);
    Py_XDECREF(type); /* PyTorch keeps it */
    if (type != PyTuple_GetItem(gs_lent.tensor_types, parameter->type))
        return gs_wrong_type(parameter, tensor);
    return (gs_ask_tensor(tensor, &names[1], "is_contiguous") ||
            gs_take_tensor_strides(parameter, tensor, array)) &&
           gs_is_plain(parameter, tensor, array);
}

/* A tensor's own methods take a tenth of the time that DLPack does. */
static bool gs_read_tensor(const gs_parameter *parameter, PyObject *tensor, gs_array *array) {
    static PyObject *names[3];
    if (!array->is_fresh && !gs_check_tensor(parameter, tensor, array))
        return false;
    array->count = parameter->is_shaped ? 0 : gs_ask_tensor(tensor, &names[0], "numel");
    array->device = (long)gs_ask_tensor(tensor, &names[1], "get_device");
    array->address = (gs_address)gs_ask_tensor(tensor, &names[2], "data_ptr");
    return !PyErr_Occurred();
}

/* NumPy lacks some types, so on the CPU their bits may come as unsigned integers. */
static bool gs_read_dl_tensor(const gs_parameter *parameter, PyObject *object,
                              const gs_dl_tensor *tensor, gs_array *array) {
    int wanted = gs_dl_code(parameter->type);
    bool is_bits = tensor->device_type == GS_DL_CPU && tensor->code == GS_DL_UNSIGNED &&
                   (parameter->type == GS_BF16 || wanted >= 10);
    if ((tensor->code != wanted && !is_bits) || tensor->bits != 8 * gs_size_of(parameter->type) ||
        tensor->lanes != 1)
        return gs_wrong_type(parameter, object);
    array->count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        array->count *= tensor->shape[axis];
    array->address = (uintptr_t)tensor->data + tensor->offset;
    array->device = tensor->device_type == GS_DL_CPU ? GS_ON_CPU
                    : tensor->device_type == GS_DL_CUDA || tensor->device_type == GS_DL_MANAGED
                        ? tensor->device
                        : GS_ELSEWHERE;
    return !tensor->strides || array->count == 0 ||
           gs_take_strides(parameter, tensor->rank, tensor->shape, tensor->strides, array);
}

static bool gs_is_tensor(PyObject *object) {
    return gs_lent.tensor && PyObject_TypeCheck(object, (PyTypeObject *)gs_lent.tensor);
}

/* `stream` is a handle or None. The caller drops the capsule, whatever this gives. */
static bool gs_read_array(const gs_parameter *parameter, PyObject *object, PyObject *stream,
                          gs_array *array) {
    array->object = object;
    if (gs_is_tensor(object))
        return gs_read_tensor(parameter, object, array);
    if (!(array->capsule =
              PyObject_CallFunction(gs_lent.borrow, "OsO", object, parameter->name, stream)))
        return false;
    if (PyCapsule_IsValid(array->capsule, "dltensor"))
        return gs_read_dl_tensor(parameter, object,
                                 PyCapsule_GetPointer(array->capsule, "dltensor"), array);
    const gs_dl_versioned *versioned = PyCapsule_GetPointer(array->capsule, "dltensor_versioned");
    if (versioned && versioned->version[0] != GS_DL_MAJOR)
        return PyErr_Format(PyExc_TypeError, "%s speaks DLPack %u, and this package only DLPack 1",
                            parameter->name, versioned->version[0]) != NULL;
    if (versioned && gs_kind_is(parameter->kind, GS_CHECKED) &&
        versioned->flags & (GS_DL_READ_ONLY | GS_DL_COPIED))
        return PyErr_Format(PyExc_ValueError, "%s is written, but the array is read-only",
                            parameter->name) != NULL;
    return versioned && gs_read_dl_tensor(parameter, object, &versioned->tensor, array);
}
