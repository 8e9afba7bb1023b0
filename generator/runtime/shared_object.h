/* Loads a shared object from memory. Each load is a copy with static state of its own. */
#pragma once

#include "driver.h"
#include "host_module.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    void *library;
    int file; /* open until unloading, because the loader knows a library by its path */
    char path[32];
} gs_object;

/* The loader may keep a library that has been closed, and its path must then stay taken. */
static inline int gs_object_unload(void *handle) {
    gs_object *object = handle;
    if (object->library)
        dlclose(object->library);
    if (!object->library || !dlopen(object->path, RTLD_NOW | RTLD_NOLOAD))
        close(object->file);
    free(object);
    return 0;
}

static inline int gs_object_load(void **handle, const void *image) {
    ElfW(Ehdr) header;
    memcpy(&header, image, sizeof header);
    size_t size = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    gs_object *object = calloc(1, sizeof *object);
    if (!object)
        return GS_CU_OUT_OF_MEMORY;
    object->file = memfd_create("kernel", MFD_CLOEXEC);
    snprintf(object->path, sizeof object->path, "/proc/self/fd/%d", object->file);
    if (write(object->file, image, size) == (ssize_t)size)
        object->library = dlopen(object->path, RTLD_NOW);
    if (!object->library) {
        gs_object_unload(object);
        return GS_CU_INVALID_IMAGE;
    }
    *handle = object;
    return 0;
}

static inline int gs_object_symbol(void **symbol, void *handle, const char *name) {
    *symbol = dlsym(((gs_object *)handle)->library, name);
    return *symbol ? 0 : GS_CU_NOT_FOUND;
}

static inline int gs_launcher_variable(gs_address *address, size_t *size, void *handle,
                                       const char *name) {
    void *found = NULL;
    GS_TRY(gs_object_symbol(&found, handle, name));
    const gs_host_symbol *symbol = found;
    *address = (uintptr_t)symbol->find();
    *size = symbol->size;
    return *address ? 0 : GS_CU_NOT_FOUND;
}

/* What loads an image and finds things in it: the driver, unless the image holds launchers. */
static inline const gs_driver *gs_loader_of(const gs_driver *driver, bool is_hosted) {
    static const gs_driver of_launchers = {.module_load = gs_object_load,
                                           .module_unload = gs_object_unload,
                                           .module_function = gs_object_symbol,
                                           .module_global = gs_launcher_variable};
    return is_hosted ? &of_launchers : driver;
}
