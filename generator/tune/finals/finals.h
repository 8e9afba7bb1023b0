/* The finals: the best trials of a search are timed again side by side, and go through the gate. */
#pragma once

#include "tune/selection.h"
#include "tune/size_tuner.h"

enum { FINALISTS_MOST = 8 }; /* the winner and the runners-up of a lock entry */

typedef struct {
    SizeTuner *size_tuner;
    CandidateSet *set;
    Trials trials; /* that passed, the best first */
    size_t next;   /* the first of those not yet considered */
    Candidates finalists;
} Finals;

/* finals.c */

/* `previous` is the size's entry so far, whose winner wins a tie; it may be NULL. Finalists that
 * fail are noted in the size tuner's run. */
bool finals_select(SizeTuner *size_tuner, const LockEntry *previous, Selection *selection,
                   Error *error);
bool finals_have_rejected(const Finals *finals, const Config *config);

/* shortlist.c */

/* How many of the best trials may still reach the finals. Fewer slow ones are timed again. */
size_t shortlist_places(double best_ms);
/* Ranks the trials that passed. Those whose times are in doubt are timed again first. */
bool shortlist_trials(SizeTuner *size_tuner, Trials *trials, Arena *arena, Error *error);

/* rounds.c */

/* Times candidates in turn, round after round, and sets their figures or their failures. Those that
 * stand then come first, in order of merit. `incumbent` wins a tie, and may be NULL. If `rival_ms`
 * is not NULL, the job's rival takes its turns too. */
bool rounds_run(SizeTuner *size_tuner, Candidates candidates, const Config *incumbent,
                double *rival_ms, Error *error);

/* specialized.c */

/* Puts specialized variants ahead of the winner, where they beat it and pass the gate. */
bool specialized_add(Finals *finals, const LockEntry *previous, Selection *selection, Error *error);

/* reserves.c */

/* Adds variants that pass the gate, and serve sizes which the winner does not. What an artefact
 * serves then does not depend on who won. */
bool reserves_add(Finals *finals, Selection *selection, Error *error);
