#include "cli/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef enum { SWITCH, TEXT, LIST, INTEGER, REAL } Kind;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that reads well below */
typedef struct {
    const char *name;
    const char *value;
    Kind kind;
    size_t offset;
    unsigned groups;
    const char *help;
    double least;
    double most;
} Flag;

#define AT(member) offsetof(Options, member)

/* clang-format off */
static const Flag flags[] = {
    {"device", "cuda[:0,1] | host", TEXT, AT(device), TAKES_DEVICE, "where kernels run (default cuda)"},
    {"strategy", "NAME | FILE.lua", LIST, AT(strategies), TAKES_SEARCH, "auto, exhaustive, random, stored, coordinate, product, anneal or genetic"},
    {"max-evals", "N", INTEGER, AT(max_evals), TAKES_SEARCH | FOR_CHECK, "try at most N configurations for each size", 1, 1e12},
    {"seconds", "S", REAL, AT(seconds), TAKES_SEARCH, "search for S seconds in all; the finals follow", 1e-3, 1e9},
    {"prior", "FILE", LIST, AT(priors), TAKES_SEARCH, "a recording or a store that steers the search; may be repeated"},
    {"seed", "K", INTEGER, AT(seed), TAKES_SEARCH, "seed of the search (default 0)", 0, 9e18},
    {"jobs", "J", INTEGER, AT(jobs), TAKES_WORKERS | FOR_REPLAY, "compile workers (default: the usable cores; 1 under replay)", 1, 512},
    {"batch", "N", INTEGER, AT(batch), TAKES_TUNING | FOR_CHECK, "at most N variants in one compilation; 1 turns batching off", 1, 1e6},
    {"timeout", "S", REAL, AT(timeout), TAKES_WORKERS | FOR_INIT, "limit on one launch of a variant (default 10)", 1e-3, 1e6},
    {"compile-timeout", "S", REAL, AT(compile_timeout), TAKES_WORKERS, "limit on one compilation (default 300)", 1e-3, 1e6},
    {"reference-timeout", "S", REAL, AT(reference_timeout), TAKES_WORKERS, "limit on a C reference (default: 30 times --timeout, and at least 10)", 1e-3, 1e6},
    {"compiler", "nvrtc | nvcc", TEXT, AT(compiler), TAKES_TUNING | FOR_CHECK, "nvcc takes sources that NVRTC cannot"},
    {"sanitize", NULL, SWITCH, AT(sanitize), TAKES_TUNING | FOR_CHECK, "run each winner under compute-sanitizer"},
    {"profile", NULL, SWITCH, AT(profile), TAKES_TUNING, "show where the wall time went"},
    {"config", "NAME=VALUE,...", TEXT, AT(config), FOR_TUNE, "run one configuration, and show its log and mismatches"},
    {"specialize", "FORM,...", TEXT, AT(specialize), FOR_TUNE, "run one configuration with these compiled in, such as block,coarsen=4"},
    {"check", "NAME", LIST, AT(checks), FOR_TUNE, "with --config, also run this check of the gate, such as sizes; may be repeated"},
    {"shard", "I/N", TEXT, AT(shard), FOR_TUNE | FOR_SPACE, "only part I, from 1, of N parts of the space"},
    {"slurm", "N", INTEGER, AT(slurm), FOR_TUNE, "submit N shards, and a job that merges them and runs the finals", 1, 10000},
    {"sbatch-arg", "ARG", LIST, AT(sbatch_arguments), FOR_TUNE, "pass this to sbatch; may be repeated"},
    {"adaptive", "K", INTEGER, AT(adaptive), TAKES_EMITTING, "embed the K best variants, and choose among them at run time", 1, 8},
    {"cuda-source", NULL, SWITCH, AT(cuda_source), TAKES_EMITTING, "also write each winner as a .cu file, for nvcc"},
    {"shared", NULL, SWITCH, AT(shared), TAKES_EMITTING, "also build libNAME.so"},
    {"python", NULL, SWITCH, AT(python), TAKES_EMITTING, "also build a wheel"},
    {"name", "NAME", TEXT, AT(name), TAKES_NAME, "of the one library that several jobs make, and of its folder"},
    {"allow-rebuild", NULL, SWITCH, AT(allow_rebuild), TAKES_EMITTING | FOR_CHECK, "accept a binary that differs from the one timed, or that earlier checks passed"},
    {"depfile", "FILE", TEXT, AT(depfile), TAKES_EMITTING, "write the artefact's inputs there, for Make or Ninja"},
    {"require-gpu", "NAME", LIST, AT(required_gpus), FOR_CHECK, "fail unless a GPU with these words in its name is tuned; may be repeated"},
    {"compile", NULL, SWITCH, AT(compile), FOR_CHECK, "instead, compile the baseline and a sample of the space; needs no GPU"},
    {"arch", "sm_XX", TEXT, AT(arch), FOR_CHECK, "what --compile compiles for"},
    {"measure", NULL, SWITCH, AT(measure), FOR_CHECK, "also run the locked variants on this GPU"},
    {"slack", "PERCENT", REAL, AT(slack), FOR_CHECK, "how much slower they may be (default 10)", 0, 1e6},
    {"list", NULL, SWITCH, AT(list), FOR_SPACE, "print every configuration"},
    {"repeat", "N", INTEGER, AT(repeat), FOR_REPLAY, "compare the strategies over N seeds", 1, 100000},
    {"format", "csv | t4", TEXT, AT(format), FOR_EXPORT, "what to print (default csv)"},
    {"size", "NAME=VALUE,...", TEXT, AT(size), FOR_TUNE | FOR_EXPORT | FOR_EXPLAIN, "which size (default: the first that has results; with --config, each listed one)"},
    {"gpu", "NAME", TEXT, AT(gpu), FOR_EXPORT | FOR_EXPLAIN, "which GPU (default: the latest)"},
    {"no-counters", NULL, SWITCH, AT(no_counters), FOR_EXPLAIN, "use the stored results alone, though there is a GPU"},
    {"kernel", "NAME", TEXT, AT(kernel), FOR_INIT, "which kernel of the file"},
    {"capture", "DIR", TEXT, AT(capture), FOR_INIT, "take the sizes, the launch and the data from this capture"},
    {"include", "DIR", LIST, AT(include), FOR_INIT, "a folder of headers that the source needs; may be repeated"},
    {"flag", "OPTION", LIST, AT(flags), FOR_INIT, "a compiler option that the source needs, such as -DNDEBUG; may be repeated"},
    {"output", "FILE", TEXT, AT(output), FOR_INIT, "the script to write (default: beside the input, with .lua)"},
    {"force", NULL, SWITCH, AT(force), FOR_INIT, "replace that file if it exists"},
    {"out", "DIR", TEXT, AT(out), FOR_CAPTURE, "the capture's folder (default capture)"},
    {"kernel", "NAME", TEXT, AT(kernel), FOR_CAPTURE, "keep the memory of this kernel alone, and at more of its shapes"},
    {"limit", "GIB", REAL, AT(limit), FOR_CAPTURE, "the most disk that memory may take (default 8)", 0, 1e6},
    {"force", NULL, SWITCH, AT(force), FOR_CAPTURE, "replace a capture that is there"},
    {"editor", NULL, SWITCH, AT(editor), FOR_INIT, "also write definitions for the Lua language server"},
    {"job", "NAME", LIST, AT(chosen_jobs), TAKES_SCRIPT, "only this one of a script's jobs; may be repeated"},
    {"set", "KEY=VALUE", LIST, AT(settings), TAKES_SCRIPT, "a value for gs.options; may be repeated"},
    {"out", "DIR", TEXT, AT(out), TAKES_OUT, "holds the store, the cache and the artefacts (default out)"},
    {"lock", "FILE", TEXT, AT(lock), TAKES_SCRIPT | FOR_MERGE, "the lock file (default: beside the script)"},
    {"json", NULL, SWITCH, AT(json), TAKES_JSON, "print the results as JSON"},
    {"help", NULL, SWITCH, AT(help), ~0U, "show this"},
};
/* clang-format on */

static bool set_value(Options *options, const Flag *flag, const char *value, Error *error) {
    void *member = (char *)options + flag->offset;
    double number = 0;
    if (flag->kind == SWITCH)
        *(bool *)member = true;
    else if (flag->kind == TEXT)
        *(const char **)member = value;
    else if (flag->kind == LIST)
        strings_add(member, &options->arena, value);
    else if (!text_to_real(value, &number) || !(number >= flag->least && number <= flag->most) ||
             !(flag->kind == REAL ? text_to_real(value, member) : text_to_integer(value, member)))
        return fail(error, ERROR_INPUT, "--%s takes a %s from %g to %g, not '%s'", flag->name,
                    flag->kind == REAL ? "number" : "whole number", flag->least, flag->most, value);
    return true;
}

static const Flag *find_flag(Options *options, const Subcommand *command, const char *word,
                             Error *error) {
    const char *name =
        text_equal(word, "-h") ? "--help" : arena_copy(&options->arena, word, strcspn(word, "="));
    Strings names = {0};
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if (flag->groups & command->groups) {
            strings_add(&names, &options->arena, arena_format(&options->arena, "--%s", flag->name));
            if (text_equal(name, names.items[names.count - 1]))
                return flag;
        }
    error_set(error, ERROR_INPUT, "%s has no option '%s'%s", command->name, name,
              text_suggest(&options->arena, name, names));
    return NULL;
}

static bool parse_devices(Options *options, Error *error) {
    const char *text = options->device;
    DeviceChoice *choice = &options->devices;
    choice->kind = arena_copy(&options->arena, text, strcspn(text, ":"));
    Strings ordinals =
        text_split(&options->arena, strchr(text, ':') ? strchr(text, ':') + 1 : "0", ",");
    bool valid = strings_find(STRINGS("cuda", "host"), choice->kind) >= 0 && ordinals.count &&
                 ordinals.count <= MAX_DEVICES;
    for (size_t i = 0; valid && i < ordinals.count; i++) {
        int64_t ordinal = 0;
        valid = text_to_integer(ordinals.items[i], &ordinal) && ordinal >= 0 && ordinal < 1024 &&
                strings_find(ordinals, ordinals.items[i]) == (int)i;
        choice->ordinals[choice->count++] = (int)ordinal;
    }
    return valid || fail(error, ERROR_INPUT,
                         "--device takes cuda or host, perhaps with up to %d distinct numbers as "
                         "in cuda:0,1; not '%s'",
                         MAX_DEVICES, text);
}

static bool check_operands(const Options *options, const Subcommand *command, Error *error) {
    size_t least = command->operands[0] && command->operands[0] != '[';
    size_t most = text_ends_with(command->operands, "...") ? SIZE_MAX : least;
    return (options->operands.count >= least && options->operands.count <= most) ||
           fail(error, ERROR_INPUT, "usage: gridsmith %s %s [options]; see gridsmith %s --help",
                command->name, command->operands, command->name);
}

bool options_parse(Options *options, const Subcommand *command, Strings words, Error *error) {
    const char *out = command->groups & FOR_CAPTURE ? "capture" : "out";
    *options = (Options){words,       .out = out,     .device = "cuda",
                         .limit = 8,  .timeout = 10,  .compile_timeout = 300,
                         .slack = 10, .format = "csv"};
    bool only_operands = false;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool is_operand = only_operands || word[0] != '-';
        only_operands |= text_equal(word, "--") || (is_operand && command->groups & FOR_CAPTURE);
        if (is_operand)
            strings_add(&options->operands, &options->arena, word);
        if (is_operand || only_operands)
            continue;
        const Flag *flag = find_flag(options, command, word, error);
        if (!flag)
            return false;
        const char *value = strchr(word, '=')                    ? strchr(word, '=') + 1
                            : flag->value && i + 1 < words.count ? words.items[++i]
                                                                 : "";
        if (!value[0] != !flag->value)
            return fail(error, ERROR_INPUT, "--%s takes %s", flag->name,
                        flag->value ? flag->value : "no value");
        if (!set_value(options, flag, value, error))
            return false;
    }
    if (options->compiler && strings_find(STRINGS("nvrtc", "nvcc"), options->compiler) < 0)
        return fail(error, ERROR_INPUT, "--compiler takes nvrtc or nvcc, not '%s'",
                    options->compiler);
    return options->help ||
           (check_operands(options, command, error) && parse_devices(options, error));
}

void options_print_help(const Subcommand *command) {
    SCOPED_ARENA(arena);
    printf("usage: gridsmith %s %s%s[options]\n\n%s.\n\n", command->name, command->operands,
           command->operands[0] ? " " : "", command->summary);
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if (flag->groups & command->groups)
            printf("  %-28s %s\n",
                   arena_format(&arena, "--%s %s", flag->name, flag->value ? flag->value : ""),
                   flag->help);
    printf("\nExample: gridsmith %s %s\n", command->name, command->example);
}
