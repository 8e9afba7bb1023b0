#include "cli/project.h"
#include "space/job_space.h"

#include <stdio.h>

enum { MAX_LISTED_AS_JSON = 1000000 };

typedef struct SpaceCount {
    Size size;
    Value count;
    bool exact;
    LIST(Settings) configs;
    LIST(struct SpaceCount) sizes; /* where there are several; the rest is then the first one's */
} SpaceCount;

static const Schema as_space_count =
    RECORD(SpaceCount,
    FIELD(SpaceCount, size, &as_size, OPTIONAL),
    FIELD(SpaceCount, count, &as_value),
    FIELD(SpaceCount, exact, &as_flag),
    FIELD(SpaceCount, configs, LIST_OF(&as_settings), OPTIONAL),
    FIELD(SpaceCount, sizes, LIST_OF(&as_space_count), OPTIONAL));

/* Constraints may read `gpu`. With none here, the lock file's stands in, or else the host. */
static bool find_gpu(Invocation *invocation, Hardware *hardware, Error *error) {
    const DeviceChoice *choice = &invocation->options->devices;
    if (device_probe(choice->kind, choice->ordinals[0], hardware, &invocation->arena, error))
        return true;
    if (!invocation_read_lock(invocation, error))
        return false;
    LockEntries entries = invocation_entries(invocation);
    if (entries.count)
        hardware->facts = entries.items[0].gpu;
    else if (!device_probe("host", 0, hardware, &invocation->arena, error))
        return false;
    if (invocation->job->constraints.count)
        fprintf(stderr, "there is no GPU here, so constraints see the limits of the %s\n",
                hardware->facts.name);
    return true;
}

static bool list(Invocation *invocation, const Space *space, SpaceCount *census, Error *error) {
    const Parameters *parameters = &invocation->job->parameters;
    bool as_json = invocation->options->json;
    if (!space_is_listed(space) || (as_json && space_count(space) > MAX_LISTED_AS_JSON))
        return fail(error, ERROR_INPUT,
                    "the space is too large to list, with about %.3g valid configurations; leave "
                    "out --list to count them",
                    space_count(space));
    schema_reserve(LIST_OF(&as_settings), &census->configs, 0, &invocation->arena);
    for (uint64_t rank = 0; (double)rank < space_count(space) && process_check(error); rank++) {
        SCOPED_ARENA(arena);
        Config config = space_at(space, rank);
        if (as_json)
            *LIST_ADD(&invocation->arena, &census->configs) =
                config_settings(&invocation->arena, parameters, &config);
        else
            puts(config_text(&arena, parameters, &config));
    }
    return process_check(error);
}

static bool count_at(Invocation *invocation, Place place, SpaceCount *whole, Error *error) {
    const Options *options = invocation->options;
    size_t shard = 0;
    size_t shards = 0;
    Space *space =
        invocation_shard(invocation, &shard, &shards, error)
            ? job_space(invocation->job, place, EFFORT_COUNTING, &invocation->arena, error)
            : NULL;
    if (space && shards)
        space_shard(space, shard, shards);
    if (!space && error->kind != ERROR_CHECK)
        return false;
    double count = space ? space_count(space) : 0;
    SpaceCount *census = LIST_ADD(&invocation->arena, &whole->sizes);
    *census = (SpaceCount){place.size, count < 0x1p63 ? INTEGER_VALUE(count) : REAL_VALUE(count),
                           !space || space_is_exact(space)};
    bool counted = space && (!options->list || list(invocation, space, census, error));
    if (!options->json)
        fprintf(options->list ? stderr : stdout,
                census->exact ? "%s: %.0f valid configurations\n"
                              : "%s: about %.3g valid configurations (an estimate)\n",
                job_size_text(invocation->job, &invocation->arena, place.size), count);
    space_free(space);
    return counted;
}

static bool run_space(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    Invocation *invocation = NULL;
    Hardware hardware;
    SpaceCount whole = {0};
    bool counted = true;
    if (!project_open(&project, options, error) ||
        !(invocation = project_only_job(&project, error)) ||
        !find_gpu(invocation, &hardware, error))
        return false;
    EACH(size, invocation->job->sizes)
        counted = counted && count_at(invocation, (Place){*size, &hardware.facts}, &whole, error);
    if (options->json && whole.sizes.count) {
        SpaceCount first = whole.sizes.items[0];
        first.size = (Size){0};
        if (whole.sizes.count > 1)
            first.sizes = whole.sizes;
        print_json(TYPED(as_space_count, &first));
    }
    return counted;
}

const Subcommand command_space = {
    "space",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_JSON | FOR_SPACE,
    "Counts or lists the valid configurations",
    "tuning/matmul.lua",
    run_space,
};
