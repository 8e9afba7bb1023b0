"""GRIDSMITH_SIZES."""

import collections
import csv

from tests import support

CALLER = r"""
#include "twice.h"
#include "memory.h"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static void *call(void *unused) {
    float *x = counting(64), *y = counting(64);
    for (int i = 0; i < 300; i++)
        EXPECT(twice_launch(NULL, (int64_t[]){7, 70, -1}[i % 3], y, x) == (i % 3 ? TWICE_ERROR_SIZE : 0));
    return unused;
}
int main(void) {
    pthread_t threads[3];
    call(NULL);
    pid_t child = fork();
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, call, NULL);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    if (child) wait(NULL);
    _exit(0);
}
"""


class Census(support.Case):
    def counts(self, name):
        rows = list(csv.DictReader(self.read(name).lstrip("\ufeff").splitlines()))
        totals = collections.Counter()
        for row in rows:
            weight = int(row.pop("weight"))
            totals[" ".join(row.values())] += weight
        return dict(totals), len(rows)

    def test_threads_and_processes_that_end_abruptly_lose_no_count(self):
        self.job(sizes="{{n = 7}}")
        self.gridsmith("build")
        self.program(CALLER, "twice")
        self.assertEqual(list(self.folder.glob("*.csv")), [])
        self.program(CALLER, "twice", env={"GRIDSMITH_SIZES": "%j-sizes.csv"})
        self.assertEqual(self.counts("twice-sizes.csv"), ({"7": 700, "70": 700}, 2))
        self.job(sizes='gs.sizes("twice-sizes.csv")')
        self.assertEqual([result["size"] for result in self.results()], [{"n": 7}, {"n": 70}])

    def test_a_file_that_a_spreadsheet_saved_gains_rows_and_another_jobs_is_left_alone(self):
        self.job(domain='{T = gs.one_of("a", "b")}', sizes="{{n = 7}}")
        self.gridsmith("build")
        census = {"GRIDSMITH_SIZES": "sizes.csv"}
        self.write("sizes.csv", "\ufeffT,n,weight\r\nb,9,4")
        for _ in range(2):
            self.call("out/twice/twice", "--T", "b", "--n", 9, status=2, env=census)
        self.call("out/twice/twice", env=census)
        self.assertEqual(self.counts("sizes.csv"), ({"b 9": 6, "a 7": 1}, 3))
        self.job(domain='{T = gs.one_of("a", "b")}', sizes='gs.sizes("sizes.csv")')
        self.assertEqual([(own["chosen"]["T"], own["size"]["n"]) for own in self.results()], [("a", 7), ("b", 9)])
        self.write("sizes.csv", "m,weight\n")
        self.assertIn("other columns; put %j", self.call("out/twice/twice", env=census).stderr)
        self.assertEqual(self.read("sizes.csv"), "m,weight\n")
