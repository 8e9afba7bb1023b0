/* A limit on how long this process may work at one thing. */
#pragma once

/* Ends the process with SIGALRM after so long, whatever it is stuck in. 0 disarms. Time during
 * which the process was stopped or frozen, as a scheduler does to a job, does not count. */
void deadline_set(double seconds);
/* From now on, any change to this word starts the present deadline again. */
void deadline_follow(const volatile long long *progress);
