#include "array_file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char gs_npy_magic[] = "\x93NUMPY";

__attribute__((format(printf, 2, 3))) static bool gs_array_refuse(gs_array_file *array,
                                                                  const char *pattern, ...) {
    size_t used = (size_t)snprintf(array->problem, sizeof array->problem, "%.700s: ", array->path);
    va_list values;
    va_start(values, pattern);
    vsnprintf(array->problem + used, sizeof array->problem - used, pattern, values);
    va_end(values);
    return false;
}

static bool gs_is_npy(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".npy") == 0;
}

#define GS_TYPE_NPY(symbol, name, bytes, number, fraction, npy, ...) npy,

static const char *gs_npy_type(gs_type type) {
    static const char *const codes[] = {GS_TYPES(GS_TYPE_NPY)};
    return codes[type];
}

/* What follows a key in the header's dictionary. */
static const char *gs_npy_field(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": (") : "";
}

enum { GS_SHAPE_BYTES = 22 * GS_MAX_RANK };

/* "3, 4", or "12," for a flat one. */
static const char *gs_npy_shape(const gs_array_file *array, char *text) {
    int used = array->layout.rank > 1 ? 0 : sprintf(text, "%zu,", array->count);
    for (int axis = 0; array->layout.rank > 1 && axis < array->layout.rank; axis++)
        used +=
            sprintf(text + used, axis ? ", %lld" : "%lld", (long long)array->layout.extents[axis]);
    return text;
}

static bool gs_npy_check(gs_array_file *array, const char *header) {
    const char *code = gs_npy_field(header, "descr");
    const char *wanted = gs_npy_type(array->type);
    int length = (int)strcspn(code, "'\"");
    bool is_bits = gs_is_real(array->type) && wanted[1] == 'u';
    bool is_bare = is_bits && length == 3 && strchr("Vf", code[1]) && code[2] == wanted[2] &&
                   strncmp(code + 1, "f2", 2) != 0; /* as ml_dtypes saves them */
    if (!is_bare &&
        ((size_t)length != strlen(wanted) || strncmp(code, wanted, strlen(wanted)) != 0))
        return gs_array_refuse(
            array, "holds elements of type '%.*s', but %s is needed; save it with %s('%s')",
            length < 16 ? length : 16, code, gs_type_name(array->type),
            is_bits ? "its bits kept, by converting to that type and then .view" : ".astype",
            wanted);
    size_t count = 1;
    int long_axes = 0;
    int rank = 0;
    bool is_shaped = true;
    char *end;
    for (const char *at = gs_npy_field(header, "shape"); *at >= '0' && *at <= '9';
         at = end + strspn(end, "L, ")) {
        size_t extent = strtoull(at, &end, 10);
        long_axes += extent > 1;
        is_shaped &= rank < array->layout.rank && (int64_t)extent == array->layout.extents[rank];
        rank++;
        if (__builtin_mul_overflow(count, extent, &count))
            return gs_array_refuse(array, "its shape overflows; the file is damaged");
    }
    if (long_axes > 1 && *gs_npy_field(header, "fortran_order") == 'T')
        return gs_array_refuse(array,
                               "is in Fortran order; save it through numpy.ascontiguousarray");
    if (long_axes > 1 && array->layout.rank && !is_shaped) {
        char shape[GS_SHAPE_BYTES];
        const char *given = gs_npy_field(header, "shape");
        return gs_array_refuse(array, "has the shape (%.*s), but (%s) is needed",
                               (int)strcspn(given, ")"), given, gs_npy_shape(array, shape));
    }
    return count == array->count ||
           gs_array_refuse(array, "holds %zu elements, but %zu are needed; check the size", count,
                           array->count);
}

static bool gs_npy_read_header(gs_array_file *array, FILE *file) {
    unsigned char start[8];
    uint32_t length = 0;
    char header[4096] = {0};
    if (fread(start, 1, 8, file) != 8 || memcmp(start, gs_npy_magic, 6) != 0)
        return gs_array_refuse(array,
                               "is not a .npy file; for bare elements use another extension");
    if (fread(&length, start[6] == 1 ? 2 : 4, 1, file) != 1 || length >= sizeof header ||
        fread(header, 1, length, file) != length)
        return gs_array_refuse(array, "its header is truncated or damaged; save it again");
    return gs_npy_check(array, header);
}

static bool gs_array_read_elements(gs_array_file *array, FILE *file, void *data) {
    size_t bytes = array->count * gs_size_of(array->type);
    size_t found = fread(data, 1, bytes, file);
    if (ferror(file))
        return gs_array_refuse(array, "%s", strerror(errno));
    if (found < bytes)
        return gs_array_refuse(
            array,
            "is truncated or too short: it has %zu bytes of data, and %zu %s elements take %zu",
            found, array->count, gs_type_name(array->type), bytes);
    return fgetc(file) == EOF ||
           gs_array_refuse(array, "is longer than %zu %s elements; check the size and the type",
                           array->count, gs_type_name(array->type));
}

GS_API bool gs_array_read(gs_array_file *array, void *data) {
    FILE *file = fopen(array->path, "rb");
    if (!file)
        return gs_array_refuse(array, "%s", strerror(errno));
    bool read = (!gs_is_npy(array->path) || gs_npy_read_header(array, file)) &&
                gs_array_read_elements(array, file, data);
    fclose(file);
    return read;
}

static void gs_npy_write_header(const gs_array_file *array, FILE *file) {
    char shape[GS_SHAPE_BYTES];
    char header[GS_SHAPE_BYTES + 64];
    int used =
        snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }",
                 gs_npy_type(array->type), gs_npy_shape(array, shape));
    int length = used < 118 ? 118 : 246; /* with the ten bytes before it, a multiple of 64 */
    fprintf(file, "%s%c%c%c%c%-*s\n", gs_npy_magic, 1, 0, length, 0, length - 1, header);
}

GS_API bool gs_array_write(gs_array_file *array, const void *data) {
    char draft[4200];
    struct stat status;
    snprintf(draft, sizeof draft, "%s.%d.tmp", array->path, (int)getpid());
    bool direct = lstat(array->path, &status) == 0 && !S_ISREG(status.st_mode); /* a pipe, say */
    FILE *file = fopen(direct ? array->path : draft, "wb");
    if (!file)
        return gs_array_refuse(array, "%s", strerror(errno));
    if (gs_is_npy(array->path))
        gs_npy_write_header(array, file);
    bool written = fwrite(data, gs_size_of(array->type), array->count, file) == array->count;
    if (fclose(file) == 0 && written && (direct || rename(draft, array->path) == 0))
        return true;
    gs_array_refuse(array, "%s", strerror(errno));
    remove(draft);
    return false;
}
