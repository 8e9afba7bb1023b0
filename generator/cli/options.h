/* The command line. */
#pragma once

#include "tune/tuner.h"

/* Each option belongs to one or more of these, and each command takes some of them. */
typedef enum {
    TAKES_OUT = 1 << 0,
    TAKES_SCRIPT = 1 << 1,
    TAKES_DEVICE = 1 << 2,
    TAKES_WORKERS = 1 << 3,
    TAKES_SEARCH = 1 << 4,
    TAKES_TUNING = 1 << 5,
    TAKES_EMITTING = 1 << 6,
    TAKES_JSON = 1 << 7,
    FOR_TUNE = 1 << 8,
    FOR_CHECK = 1 << 9,
    FOR_SPACE = 1 << 10,
    FOR_REPLAY = 1 << 11,
    FOR_EXPORT = 1 << 12,
    FOR_MERGE = 1 << 13,
    FOR_INIT = 1 << 14,
    TAKES_NAME = 1 << 15,
    FOR_EXPLAIN = 1 << 16,
    FOR_CAPTURE = 1 << 17,
} OptionGroup;

/* A number that was not given is 0, and a string NULL, unless it has a default. */
typedef struct {
    Strings words; /* all that follow the command's name */
    Strings operands;
    const char *out;
    const char *lock;
    Strings settings;
    Strings chosen_jobs;
    const char *name;
    Strings priors;
    const char *device;
    DeviceChoice devices;
    int64_t jobs;
    int64_t batch;
    const char *arch;
    double timeout;
    double compile_timeout;
    double reference_timeout;
    const char *compiler;
    Strings strategies;
    int64_t max_evals;
    double seconds;
    int64_t seed;
    const char *shard;
    const char *config;
    const char *specialize;
    Strings checks;
    int64_t slurm;
    Strings sbatch_arguments;
    int64_t adaptive;
    const char *depfile;
    Strings required_gpus;
    double slack;
    int64_t repeat;
    const char *format;
    const char *size;
    const char *gpu;
    const char *kernel;
    const char *output;
    const char *capture;
    double limit;
    Strings include;
    Strings flags;
    bool json, profile, sanitize, allow_rebuild, cuda_source, shared, python, no_counters, measure,
        compile, list, force, editor, help;
    Arena arena;
} Options;

typedef struct {
    const char *name;
    const char
        *operands; /* as the usage line shows them; "[" first allows none, and "..." last several */
    unsigned groups;
    const char *summary;
    const char *example;
    bool (*run)(const Options *options, Error *error);
} Subcommand;

bool options_parse(Options *options, const Subcommand *command, Strings words, Error *error);
void options_print_help(const Subcommand *command);
