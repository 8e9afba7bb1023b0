#include "device/modules.h"

#include "base/file.h"
#include "runtime/shared_object.h"

#include <dlfcn.h>

enum { KEPT_BATCHES = 64 };

bool modules_load(const Modules *modules, const Image *image, void **handle, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(bytes);
    if (!file_read(job_cache_path(modules->job, &arena, image->hash), &bytes, error))
        return false;
    int status = gs_loader_of(modules->driver, image->hosted)->module_load(handle, bytes.data);
    if (status && image->hosted)
        return fail(error, ERROR_MISSING, "a compiled launcher cannot be loaded: %s", dlerror());
    const char *too_old = status ? gs_check_version(modules->driver, 13000) : NULL;
    if (too_old)
        return fail(error, ERROR_MISSING,
                    "the driver cannot load a compiled kernel; if the toolkit is CUDA 13, %s",
                    too_old);
    return status == 0 ||
           fail(error, ERROR_MISSING,
                "the driver cannot load a compiled kernel: %s; it must be as new as the toolkit, "
                "and any `arch` must suit this GPU",
                gs_driver_error(modules->driver, status));
}

/* A launcher's runtime is slow to start, so one copy serves every size until the gate asks for one.
 */
static Digest key_of(const Image *image, Digest instance) {
    return image->stateless || (image->hosted && !instance.hex[0]) ? image->hash
           : instance.hex[0] ? DIGEST(image->hash.hex, instance.hex)
                             : (Digest){0};
}

static Module *find(const Modules *modules, Digest key) {
    EACH(module, *modules)
        if (key.hex[0] && digest_equal(module->key, key))
            return module;
    return NULL;
}

bool modules_borrow(Modules *modules, const Image *image, Digest instance, void **handle,
                    Error *error) {
    Module *known = find(modules, key_of(image, instance));
    if (known) {
        known->batch = modules->batch;
        *handle = known->handle;
        return true;
    }
    if (!modules_load(modules, image, handle, error))
        return false;
    modules->items = memory_grow(modules->items, modules->count, sizeof(Module));
    modules->items[modules->count++] =
        (Module){*handle, image->hosted, modules->batch, key_of(image, instance)};
    return true;
}

void modules_forget(Modules *modules, const Image *image, Digest instance) {
    Module *known = image->stateless ? NULL : find(modules, key_of(image, instance));
    if (known)
        known->key = (Digest){0};
}

void modules_end_batch(Modules *modules) {
    size_t kept = 0;
    EACH(module, *modules)
        if (module->key.hex[0] && modules->batch - module->batch < KEPT_BATCHES)
            modules->items[kept++] = *module;
        else
            gs_loader_of(modules->driver, module->hosted)->module_unload(module->handle);
    modules->count = kept;
    modules->batch++;
}

void *modules_c_function(const Job *job, const Image *image, const char *name, Error *error) {
    SCOPED_ARENA(arena);
    void *library = dlopen(job_cache_path(job, &arena, image->hash), RTLD_NOW);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        error_set(error, ERROR_INPUT, "cannot load the compiled C function: %s", dlerror());
    return function;
}
