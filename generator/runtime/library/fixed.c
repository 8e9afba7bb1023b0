/* In place of adaptive.c, for a library that always runs the locked winner. */
#include "library.h"

GS_API int gs_learner_open(const gs_library *library, gs_context *context) {
    (void)library, (void)context;
    return 0;
}

GS_API void gs_learner_close(gs_context *context) {
    (void)context;
}

GS_API void gs_learner_advise(const gs_library *library, gs_context *context, const int64_t *size,
                              gs_choice *choice) {
    (void)library, (void)context, (void)size, (void)choice;
}

GS_API int gs_learner_run(const gs_library *library, gs_context *context, const int64_t *size,
                          gs_choice *choice, void *stream, void **given, void *workspace,
                          size_t bytes) {
    (void)size;
    return gs_run(library, context, choice, stream, given, workspace, bytes);
}
