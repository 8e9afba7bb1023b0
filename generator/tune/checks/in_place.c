/* `in_place`: each output in the very memory of each input that the script lets it replace. */
#include "tune/checks/checks.h"

/* A kernel that reads what another thread overwrites may pass while all its blocks run at once, so
 * the tuned size is tried as well as the small one. */
static bool try_overlay(GateRun *run, Overlay overlay, Error *error) {
    Case test = {.label = arena_format(run->arena, "with '%s' in the memory of '%s'",
                                       run->arguments.items[overlay.output].name,
                                       run->arguments.items[overlay.input].name),
                 .overlay = overlay};
    return case_require_small(run, test, &(bool){true}, error) &&
           case_require_homes(run, test, error);
}

static bool run_check(GateRun *run, Error *error) {
    Arguments arguments = run->arguments;
    EACH(output, arguments)
        EACH(input, arguments) {
            Overlay overlay = {POSITION(output, arguments), POSITION(input, arguments)};
            if (strings_find(output->checking.in_place, input->name) >= 0 &&
                !try_overlay(run, overlay, error))
                return false;
        }
    return true;
}

const GateCheck check_in_place = {run_check};
