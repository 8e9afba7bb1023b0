#include "compile/pool/family.h"

#include "base/file.h"
#include "compile/batch/batch.h"

#include <string.h>

/* With a library of templates, nearly all the time goes to headers, and no trial is needed to know
 * that. Other sources go one by one until some have been timed, and so does a library of the user's
 * under nvcc, where a single kernel may take a minute. */
static Batching first_guess(const Pool *pool, const Unit *unit) {
    SCOPED(scan_free) Scan scan = {0};
    bool has_library =
        scan_unit(&scan, pool->toolchain->folder, unit, &(Error){0}) && scan.files.count > 100;
    bool is_heavy = has_library || unit->compiler == COMPILER_NVCC;
    EACH(name, scan.foreign)
        is_heavy |= unit->compiler == COMPILER_NVRTC && strchr(*name, '/');
    if (is_heavy)
        return (Batching){pool->most, 1500,
                          has_library && unit->compiler == COMPILER_NVCC ? 0 : 75};
    return (Batching){pool->most, unit->compiler == COMPILER_HOST || scan.foreign.count ? 150 : 40};
}

Family *family_of(Pool *pool, const Unit *unit, Pairs files) {
    Digest key = DIGEST(batch_family(unit).hex, pool->toolchain->folder);
    Family *family = digest_map_get(&pool->families, key);
    if (!family) {
        Family fresh = {path_absolute(&pool->arena, pool->toolchain->folder),
                        typed_digest(TYPED(as_pairs, &files)), first_guess(pool, unit),
                        .lean = {pool->most, 1500, 30}};
        family = arena_copy(&pool->arena, &fresh, sizeof fresh);
        digest_map_set(&pool->families, key, family);
    }
    return family;
}

/* A sample shows nothing if it was cancelled, or if nvcc refuses that member. */
bool family_needs_sample(const Family *family, const Unit *unit) {
    const Build *sample = family->by_nvcc;
    return unit->compiler == COMPILER_NVCC && !unit->hosted && !unit->ptx &&
           (!sample || sample->state == BUILD_IDLE || family->by_nvrtc->state == BUILD_IDLE ||
            (sample->state == BUILD_DONE && sample->binary.blame));
}

bool family_is_lean(const Family *family) {
    const Build *sample = family->by_nvcc;
    return sample && sample->state == BUILD_DONE && family->by_nvrtc->state == BUILD_DONE &&
           sample->binary.instructions.hex[0] &&
           digest_equal(sample->binary.instructions, family->by_nvrtc->binary.instructions);
}
