/* `streams`: a launcher's work, captured in a CUDA graph and then replayed. Work that went to
 * another stream is missing from the graph, and a synchronisation or an allocation ends the
 * capture. */
#include "tune/checks/checks.h"

static bool run_check(GateRun *run, Error *error) {
    Case test = {.label = "captured in a CUDA graph (a launcher must put all its work on the given "
                          "stream, and must not synchronise or allocate)",
                 .in_graph = true};
    bool has_launcher = false;
    EACH(candidate, run->all)
        has_launcher |= plan_has_launcher(&(*candidate)->variant.plan);
    if (!has_launcher)
        return true;
    if (!gpu_is_host(&run->tuner->hardware->facts))
        return case_require_homes(run, test, error) &&
               case_require_small(run, test, &(bool){true}, error);
    gate_skip(run, "the host device has no streams");
    return true;
}

const GateCheck check_streams = {run_check};
