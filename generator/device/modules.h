/* The images that are loaded on a device. A batch is one image, which many variants then share. */
#pragma once

#include "model/job.h"
#include "runtime/driver.h"

typedef struct {
    void *handle;
    size_t flight; /* the latest to use it */
    Digest hash;   /* empty if it serves one variant alone */
} Module;

typedef struct {
    const gs_driver *driver;
    const Job *job;
    Module *items;
    size_t count;
    size_t flight;
} Modules;

/* For good. */
bool modules_load(const Modules *modules, const Image *image, void **handle, Error *error);
/* Until the flight ends. An image that has variables is loaded afresh, as a caller would find it.
 */
bool modules_borrow(Modules *modules, const Image *image, void **handle, Error *error);
/* The device must be idle. */
void modules_end_flight(Modules *modules);
/* The address of a function in a compiled C file, which stays loaded; NULL on failure. */
void *modules_c_function(const Job *job, const Image *image, const char *name, Error *error);
