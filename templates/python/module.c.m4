/* M_bundle: the extension module of its wheel. Made by Gridsmith; edits will be lost. */
#include "runtime/python/binding.h"

#include "M_bundle.c"

#include "runtime/python/module.c"
M_jobs([|M_is_bound([|
static const gs_parameter gs_job_[||]M_job[||]_parameters[] = {
M_table([|    M_line
|])    {0},
};
|])|])
static const gs_binding gs_bindings[] = {
M_jobs([|M_is_bound([|    {&gs_job_[||]M_job, gs_job_[||]M_job[||]_parameters, M_has_backward(true, false)},
|])|])};

PyMODINIT_FUNC PyInit__native(void) {
    return gs_module_make(gs_bindings, M_host(true, false));
}
