/* Which variant to try next on a real launch, and when to settle. It sees only numbers. */
#pragma once

#include "../linkage.h"

enum { GS_MAX_RIVALS = 8, GS_CONTEST_SAMPLES = 12 };

typedef struct {
    bool running[GS_MAX_RIVALS];
    int started[GS_MAX_RIVALS];
    int finished[GS_MAX_RIVALS];
    /* The three quickest times. A caller's other work can only add to a time, and one alone may be
     * luck. */
    float quickest[GS_MAX_RIVALS][3];
} gs_contest;

static inline float gs_contest_time(const gs_contest *contest, int rival) {
    const float *times = contest->quickest[rival];
    return contest->finished[rival] < 3 ? 1e30f : times[0] + times[1] + times[2];
}

static inline int gs_contest_leader(const gs_contest *contest) {
    int leader = -1;
    for (int i = 0; i < GS_MAX_RIVALS; i++)
        if (contest->running[i] &&
            (leader < 0 || gs_contest_time(contest, i) < gs_contest_time(contest, leader)))
            leader = i;
    return leader;
}

/* The rival that has been tried least; -1 if all have had their share. */
static inline int gs_contest_next(const gs_contest *contest) {
    int next = -1;
    for (int i = 0; i < GS_MAX_RIVALS; i++)
        if (contest->running[i] &&
            contest->started[i] < (next < 0 ? GS_CONTEST_SAMPLES : contest->started[next]))
            next = i;
    return next;
}

/* Takes in a time, drops the rivals clearly behind, and says whether the leader has won. */
static inline bool gs_contest_score(gs_contest *contest, int rival, float ms) {
    float *times = contest->quickest[rival];
    int at = contest->finished[rival] < 3 ? contest->finished[rival] : 3;
    for (; at > 0 && times[at - 1] > ms; at--)
        if (at < 3)
            times[at] = times[at - 1];
    if (at < 3)
        times[at] = ms;
    contest->finished[rival]++;

    int leader = gs_contest_leader(contest);
    int running = 0;
    bool all_finished = true;
    for (int i = 0; i < GS_MAX_RIVALS; i++) {
        float margin = contest->finished[i] < 8 ? 1.2f : 1.04f;
        if (contest->finished[i] >= 4 &&
            gs_contest_time(contest, i) > margin * gs_contest_time(contest, leader))
            contest->running[i] = false;
        running += contest->running[i];
        all_finished &= !contest->running[i] || contest->finished[i] >= GS_CONTEST_SAMPLES;
    }
    return running == 1 || all_finished;
}
