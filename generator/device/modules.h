/* The images that are loaded on a device. A batch is one image, which many variants then share. */
#pragma once

#include "model/job.h"
#include "runtime/driver.h"

typedef struct {
    void *handle;
    bool hosted;
    size_t batch; /* the latest to use it */
    Digest key;   /* empty if it serves one variant alone */
} Module;

typedef struct {
    const gs_driver *driver;
    const Job *job;
    Module *items;
    size_t count;
    size_t batch;
} Modules;

/* For good. */
bool modules_load(const Modules *modules, const Image *image, void **handle, Error *error);
/* Until the launch batch ends. An image that has variables is loaded afresh, as a caller would find
 * it, unless it was loaded for the same `instance`, which may be empty. */
bool modules_borrow(Modules *modules, const Image *image, Digest instance, void **handle,
                    Error *error);
/* After a failure, its variables may hold anything. */
void modules_forget(Modules *modules, const Image *image, Digest instance);
/* The device must be idle. */
void modules_end_batch(Modules *modules);
/* The address of a function in a compiled C file, which stays loaded; NULL on failure. */
void *modules_c_function(const Job *job, const Image *image, const char *name, Error *error);
