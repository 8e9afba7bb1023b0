#include "space/rules.h"

#include "base/process.h"
#include "base/random.h"

#include <stdlib.h>

enum { PROBES = 16, MAX_VERDICTS = 1 << 21, WORK_OF_A_CALL = 30 };

static void forget(const Rules *rules, Rule *rule) {
    double combinations = 1;
    for (uint64_t rest = rule->support; rest; rest &= rest - 1)
        combinations *= (double)rules_values(rules, (size_t)__builtin_ctzll(rest));
    free(rule->verdicts);
    rule->verdicts = combinations <= MAX_VERDICTS ? memory_new((size_t)combinations, 1) : NULL;
}

static uint8_t *remembered(const Rules *rules, const Rule *rule, const Config *config) {
    size_t at = 0;
    for (uint64_t rest = rule->verdicts ? rule->support : 0; rest; rest &= rest - 1) {
        size_t parameter = (size_t)__builtin_ctzll(rest);
        at = at * rules_values(rules, parameter) + config->index[parameter];
    }
    return rule->verdicts ? &rule->verdicts[at] : NULL;
}

static Verdict call(Rules *rules, size_t number, const Config *config, uint64_t *read,
                    bool errors_count) {
    Error error;
    bool holds = false;
    double start = process_clock();
    rules->work += WORK_OF_A_CALL;
    if (rules->constraints.evaluate(rules->constraints.context, number, config, &holds, read,
                                    &error))
        return holds ? VERDICT_HOLDS : VERDICT_FAILS;
    bool ran_out_of_time = process_clock() - start > 1;
    if (errors_count || ran_out_of_time || error.kind > ERROR_SIGNAL)
        rules->error = error;
    return VERDICT_ERRS;
}

static Verdict apply(Rules *rules, size_t number, const Config *config) {
    Rule *rule = &rules->items[number];
    uint8_t *known = remembered(rules, rule, config);
    if (rules->error.kind)
        return VERDICT_FAILS;
    if (known && *known)
        return *known;
    uint64_t read = 0;
    Verdict verdict = call(rules, number, config, &read, false);
    bool reads_more = read & ~rule->support;
    if (known && !reads_more)
        *known = (uint8_t)verdict;
    if (reads_more && !rules->settled) {
        rule->support |= read;
        rules->grown = true;
        forget(rules, rule);
    }
    return verdict;
}

void rules_open(Rules *rules, const Parameters *parameters, Constraints constraints) {
    size_t count = constraints.places.count;
    *rules = (Rules){parameters, constraints, memory_new(count, sizeof(Rule)), .count = count,
                     .active = count};
    Random random = {0};
    for (int probe = 0; probe < PROBES; probe++) {
        Config config = {0};
        for (size_t i = 0; i < parameters->count; i++)
            config.index[i] = (uint16_t)random_below(&random, parameters->items[i].values.count);
        for (size_t number = 0; number < count; number++)
            apply(rules, number, &config);
    }
    for (size_t number = 0; number < count; number++)
        if (!rules->items[number].support) {
            rules->items[number].support = 1; /* so that some enumeration meets it */
            forget(rules, &rules->items[number]);
        }
}

void rules_close(Rules *rules) {
    for (size_t number = 0; number < rules->count; number++)
        free(rules->items[number].verdicts);
    free(rules->items);
}

Verdict rules_at(Rules *rules, size_t parameter, const Config *config) {
    Verdict worst = VERDICT_HOLDS;
    rules->work++;
    for (size_t number = 0; number < rules->active && worst != VERDICT_FAILS; number++)
        if (rules->items[number].support >> parameter == 1) {
            Verdict verdict = apply(rules, number, config);
            worst = GREATER(worst, verdict);
        }
    return worst;
}

bool rules_hold(Rules *rules, uint64_t parameters, const Config *config) {
    size_t erring = SIZE_MAX;
    for (size_t number = 0; number < rules->active; number++) {
        Verdict verdict = rules->items[number].support & parameters ? apply(rules, number, config)
                                                                    : VERDICT_HOLDS;
        if (verdict == VERDICT_FAILS)
            return false;
        if (verdict == VERDICT_ERRS)
            erring = LESSER(erring, number);
    }
    uint64_t read = 0;
    return erring == SIZE_MAX || call(rules, erring, config, &read, true) == VERDICT_HOLDS;
}
