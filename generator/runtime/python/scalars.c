/* Reads a caller's sizes and scalars, and refuses one that does not fit. */
#include "binding.h"

static bool gs_succeeded(const gs_library *library, int status) {
    bool is_callers = status <= GS_ERROR_SIZE && status != GS_ERROR_LAUNCHER;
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

/* The strides start as dense. */
static bool gs_read_sizes(const gs_library *library, PyObject *const *objects, int64_t *size) {
    for (int i = 0; i < library->size_count; i++)
        if (!gs_read_integer(objects[i], "a size", GS_I64, (gs_bits *)&size[i]))
            return false;
    for (int i = 0; i < library->stride_count; i++)
        size[library->size_count + i] = GS_DENSE;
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
