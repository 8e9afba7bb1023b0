/* Built with -include NAME.c and -DJOB=gs_job_NAME. It reads sizes, and prints the configuration
 * that serves each, and then the nanoseconds that a choice takes, with the planning of its launch.
 */
#ifdef JOB
#include <stdio.h>
#include <time.h>

enum { MOST_SIZES = 4096, CHOICES = 4000000 };

int main(void) {
    static int64_t sizes[MOST_SIZES][GS_MAX_SIZES];
    size_t count = 0;
    gs_context *context = NULL;
    gs_choice choice;
    struct timespec times[2];
    if (gs_enter(&JOB, NULL, &context))
        return 1;
    for (int read = 0; scanf("%ld", &sizes[count][read % JOB.size_count]) == 1;)
        if (++read % JOB.size_count == 0)
            puts(gs_choose(&JOB, context, sizes[count++], &choice)
                     ? ""
                     : JOB.variants[choice.variant].config);
    clock_gettime(CLOCK_MONOTONIC, &times[0]);
    for (uint64_t i = 0, state = 1; i < CHOICES; i++) { /* in an order that cannot be predicted */
        state = state * 6364136223846793005u + 1442695040888963407u;
        if (gs_choose(&JOB, context, sizes[(state >> 32) * count >> 32], &choice))
            return 1;
    }
    clock_gettime(CLOCK_MONOTONIC, &times[1]);
    printf("%g\n", (1e9 * (double)(times[1].tv_sec - times[0].tv_sec) +
                    (double)(times[1].tv_nsec - times[0].tv_nsec)) /
                       CHOICES);
}
#endif
