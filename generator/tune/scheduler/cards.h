/* What a run has learnt of each of its GPUs. One variant that is known to be good, the witness,
 * shows whether a card or a variant is to blame for a crash, and how the cards' speeds compare. */
#pragma once

#include "device/device.h"

enum { MAX_DEVICES = 32 };

typedef struct {
    double witness_ms; /* 0 until the present witness has been timed on it */
    int chances;       /* if not 0, it is in doubt, and may fail the witness so many times */
    bool is_testing;   /* the witness is running on it */
    bool is_disturbed;
} Card;

typedef struct {
    const Device *devices;
    size_t count;
    Card each[MAX_DEVICES];
    size_t lead; /* which holds the finals */

    const Problem *problem; /* of the witness; NULL until there is one */
    Launch witness;
    bool is_current; /* it comes from the present search */
    Arena arena;
} Cards;

typedef enum { CARD_SOUND, CARD_IN_DOUBT, CARD_FAULTY } CardHealth;

static inline Card *card_of(Cards *cards, const Device *device) {
    return &cards->each[device - cards->devices];
}

/* Those that are not lost. */
size_t cards_sound(const Cards *cards);
/* Makes a variant that took so long the witness. */
void cards_adopt(Cards *cards, const Problem *problem, Runnable runnable, double ms);
/* False if there is no witness to settle the doubt with. */
bool cards_doubt(Cards *cards, const Device *device);
CardHealth cards_hear(Cards *cards, const Device *device, const Reply *reply);
/* Whether there are several. The host device's workers are all the same CPU. */
bool cards_may_differ(const Cards *cards);
/* Whether they may, and the present witness is still to be timed on one of them. */
bool cards_await_comparison(const Cards *cards);
/* How much longer than the quickest card it takes; 1 until they are compared. */
double cards_slowdown(const Cards *cards, const Device *device);
/* Gives the lead to the quickest card that nothing disturbed, and forgets their speeds. */
void cards_end_search(Cards *cards);
