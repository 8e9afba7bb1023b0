#include "tune/scheduler/cards.h"

#include <math.h>

/* A smaller gap may be noise, and the finals are wide enough to cover it. */
#define LEAST_GAP 0.03

enum { CHANCES = 2, SAMPLES = 15, SLOW_SAMPLES = 3 };

static bool is_sound(const Cards *cards, size_t number) {
    return cards->devices[number].state != DEVICE_LOST;
}

size_t cards_sound(const Cards *cards) {
    size_t count = 0;
    for (size_t i = 0; i < cards->count; i++)
        count += is_sound(cards, i);
    return count;
}

void cards_adopt(Cards *cards, const Problem *problem, Runnable runnable, double ms) {
    arena_free(&cards->arena);
    Problem *own = arena_copy(&cards->arena, problem, sizeof *problem);
    cards->problem = own;
    cards->witness = (Launch){.runnable = runnable, {.exactly = ms > 1 ? SLOW_SAMPLES : SAMPLES}};
    schema_own(&as_problem, own, &cards->arena);
    schema_own(&as_launch, &cards->witness, &cards->arena);
}

bool cards_doubt(Cards *cards, const Device *device) {
    card_of(cards, device)->chances = cards->problem ? CHANCES : 0;
    return cards->problem != NULL;
}

CardHealth cards_hear(Cards *cards, const Device *device, const Reply *reply) {
    Card *card = card_of(cards, device);
    card->is_testing = false;
    if (reply->fatal) {
        card->chances = (card->chances ? card->chances : CHANCES) - 1;
        return card->chances ? CARD_IN_DOUBT : CARD_FAULTY;
    }
    card->chances = 0;
    if (cards->is_current && card->witness_ms == 0) {
        const Result *result = reply->results.count ? &reply->results.items->result : NULL;
        card->witness_ms = result && result->status == STATUS_OK ? result->time_ms : INFINITY;
    }
    return CARD_SOUND;
}

bool cards_may_differ(const Cards *cards) {
    return cards_sound(cards) > 1 && !gpu_is_host(&cards->devices->hardware.facts);
}

bool cards_await_comparison(const Cards *cards) {
    for (size_t i = 0; i < cards->count; i++)
        if (is_sound(cards, i) && cards->each[i].witness_ms == 0)
            return cards_may_differ(cards);
    return false;
}

double cards_slowdown(const Cards *cards, const Device *device) {
    double own = cards->each[device - cards->devices].witness_ms;
    double least = own;
    for (size_t i = 0; i < cards->count; i++)
        least = cards->each[i].witness_ms > 0 ? fmin(least, cards->each[i].witness_ms) : least;
    return isfinite(own) && own > least * (1 + LEAST_GAP) ? own / least : 1;
}

static double handicap(const Cards *cards, size_t number) {
    if (!is_sound(cards, number))
        return INFINITY;
    return cards_slowdown(cards, &cards->devices[number]) + cards->each[number].is_disturbed;
}

void cards_end_search(Cards *cards) {
    for (size_t i = 0; i < cards->count; i++)
        cards->lead = handicap(cards, i) < handicap(cards, cards->lead) ? i : cards->lead;
    for (size_t i = 0; i < cards->count; i++)
        cards->each[i].witness_ms = 0;
    cards->is_current = false;
}
