/* Checks launches on the device: outputs against what is wanted, and all else for any change. */
#pragma once

#include "device/bench.h"

/* One variant's checks. */
typedef struct {
    Bench *bench;
    CheckSlot *check_slot;
    Arguments arguments;
    size_t region_count;
    size_t output_count;
    unsigned char owners[GS_MAX_REGIONS]; /* the argument of each region */
    size_t poisonings;
    bool *suspects[GS_MAX_OUTPUTS]; /* the elements that held the poison after the last check */
} Check;

/* The slots must be large enough. Without `compares`, it looks only for stray writes. */
void check_open(Check *check, Bench *bench, CheckSlot *check_slot, Arguments arguments,
                bool compares);
/* Notes the checksums and the sums of the data that was just uploaded. */
int check_remember(Bench *bench);

/* These two only add to the stream. */
/* Fills each output with values that cannot pass. */
int check_poison(Check *check);
/* Afterwards the pulse names `next_ticket`. */
int check_enqueue(const Check *check, int64_t next_ticket);

/* Whether a verdict may need the outputs themselves, so that nothing else may run before it. */
bool check_needs_outputs(const Check *check);
/* Once the stream has passed the check. It sets the result's status if the launches did wrong. */
int check_judge(Check *check, Result *result, Arena *arena);
/* The same for the output at this place in the list alone. */
int check_judge_output(Check *check, size_t number, Result *result, Arena *arena);
/* The argument that an output of the list stands for. */
size_t check_position_of(const Check *check, const gs_output *output);
