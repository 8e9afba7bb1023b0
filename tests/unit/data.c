/* Elements, arrays on disk, templates, and saved files that were cut short. */
#include "base/m4.h"
#include "base/parallel.h"
#include "formats/formats.h"
#include "runtime/array_file.h"
#include "store/lock.h"
#include "store/store.h"
#include "unit.h"

#include <unistd.h>

TEST(every_half_precision_value_survives_a_round_trip) {
    for (gs_bits bits = 0; bits < 2 << 16; bits++) {
        gs_type type = bits >> 16 ? GS_BF16 : GS_F16;
        double value = gs_value(type, bits & 0xFFFF);
        assert_true(isnan(value) || gs_bits_of_real(type, value) == (bits & 0xFFFF));
    }
    assert_int_equal(gs_bits_of_real(GS_F16, 42), 0x5140);
    assert_int_equal(gs_bits_of_real(GS_BF16, 42), 0x4228);
    assert_true(gs_value(GS_F16, gs_bits_of_real(GS_F16, 2049)) == 2048);
}

static bool bits_agree(gs_type type, gs_bits got, gs_bits want, gs_rule rule) {
    return !gs_tally_add(&(gs_tally){0}, type, rule, &got, &want, 0);
}

static bool agree(double got, double want) {
    return bits_agree(GS_F32, gs_bits_of_real(GS_F32, got), gs_bits_of_real(GS_F32, want),
                      (gs_rule){0.01, 0.5});
}

TEST(agreement_follows_the_tolerance_and_poison_never_agrees) {
    assert_true(agree(101.5, 100) && !agree(101.6, 100) && !agree(NAN, 1) && agree(NAN, NAN) &&
                !agree(1, NAN) && !agree(1e38, INFINITY));
    assert_false(bits_agree(GS_I64, 1ULL << 60, (1ULL << 60) + 1, (gs_rule){0}));
    for (uint64_t i = 0; i < 12000; i++) {
        gs_type type = gs_part_of((gs_type)(i % GS_TYPE_COUNT));
        gs_bits want = gs_random(7, i) >> (64 - 8 * gs_size_of(type));
        assert_false(bits_agree(type, gs_poison(type, want), want, (gs_rule){0.1, 1}));
    }
}

static void count_visits(void *visits, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        ((unsigned char *)visits)[i]++;
}

TEST(threads_share_out_each_element_once) {
    for (size_t count = 0; count < 1 << 24; count = 9 * count + 1) {
        SCOPED_ARENA(arena);
        unsigned char *visits = arena_new(&arena, count + 1, 1);
        parallel_ranges(count, count_visits, visits);
        assert_int_equal(strspn((char *)visits, "\1"), count);
        assert_int_equal(visits[count], 0);
    }
}

TEST(an_array_cut_short_anywhere_is_refused) {
    SCOPED_ARENA(arena);
    SCOPED_FOLDER(folder, &arena);
    int16_t values[3] = {1, -2, 3};
    int16_t read[3] = {0};
    gs_array_file array = {path_join(&arena, folder, "a.npy"), GS_I16, 3, ""};
    assert_true(gs_array_write(&array, values) && gs_array_read(&array, read));
    assert_memory_equal(values, read, sizeof values);
    for (off_t size = 128 + sizeof values; size--;)
        assert_true(truncate(array.path, size) == 0 && !gs_array_read(&array, read) &&
                    strstr(array.problem, "a.npy"));
}

TEST(any_text_passes_through_m4) {
    static const char *const pieces[] = {"[|", "|]", "[", "]",  "$1", "$@",     "`",      "'", ",",
                                         "(",  ")",  "#", "\n", " ",  "m4_dnl", "M_text", "\\"};
    Random random = {0};
    for (int round = 0; round < 20; round++) {
        SCOPED_ARENA(arena);
        const char *text = "";
        const char *result = NULL;
        for (int i = 0; i < 24; i++)
            text =
                arena_format(&arena, "%s%s", text, pieces[random_below(&random, COUNT_OF(pieces))]);
        Rows rows = {0};
        Macros data = {0};
        m4_add_row(&arena, &rows, M4_TEXT("text", text));
        m4_define(&arena, &data, M4_ROWS("list", rows));
        assert_true(m4_expand(&(Template){"M_list([|<M_text>|])", "M_", data, NULL}, &arena,
                              &result, NULL, &(Error){0}));
        assert_string_equal(result, arena_format(&arena, "<%s>", text));
    }
}

TEST(a_lock_file_cut_short_anywhere_is_refused) {
    SCOPED_ARENA(arena);
    SCOPED_FOLDER(folder, &arena);
    LockEntries entries;
    assert_true(lock_read("tests/fixtures/version-1/job.lock", &entries, &arena, &(Error){0}));
    SCOPED_BUFFER(text);
    const char *path = path_join(&arena, folder, "a.lock");
    Error error;
    assert_true(entries.count == 1 && lock_update(path, entries, &error) &&
                file_read(path, &text, &error));
    for (off_t size = (off_t)text.size - 1; size--;)
        assert_true(truncate(path, size) == 0 &&
                    !lock_read(path, &(LockEntries){0}, &arena, &error) &&
                    !lock_update(path, entries, &error));
}

TEST(the_store_keeps_only_what_was_committed) {
    SCOPED_ARENA(arena);
    SCOPED_FOLDER(folder, &arena);
    Settings config = {&(Setting){"NAME", TEXT_VALUE("'); DROP TABLE results; --")}, 1};
    const Stored *stored = &(Stored){{STATUS_WRONG}};
    const char *path = path_join(&arena, folder, STORE_FILE);
    Store *store = store_open(path, &(Error){0});
    Findings series = {0};
    store_add(store, DIGEST("series"), config, DIGEST("kept"), stored);
    assert_true(store_commit(store, &(Error){0}));
    store_add(store, DIGEST("series"), (Settings){0}, DIGEST("lost"), stored);
    store_close(store);
    store = store_open(path, &(Error){0});
    assert_true(
        store_findings(store, &(Run){.series = DIGEST("series")}, &series, &arena, &(Error){0}));
    assert_true(series.count == 1 && settings_equal(series.items[0].config, config));
    assert_true(store_find(store, DIGEST("lost"), &stored, &arena, &(Error){0}) && !stored);
    store_close(store);
}

TEST(a_garbled_recording_is_read_or_refused_with_its_name) {
    SCOPED_ARENA(arena);
    SCOPED_FOLDER(folder, &arena);
    const char *path = path_join(&arena, folder, "a.csv");
    Random random = {0};
    for (int round = 0; round < 500; round++) {
        char text[] = "x,kind,status,time_ms\n1,\"a,b\",ok,2.5\n2,c,crash,\n4,c,ok,1e-3\n";
        text[random_below(&random, sizeof text - 1)] = ",\"\n;x-0\xFF"[random_below(&random, 8)];
        SCOPED(recording_free) Recording recording = {0};
        Error error;
        assert_true(file_write_text(path, text, &error));
        assert_true(formats_read(&recording, path, &error) ? recording.count <= 3
                                                           : text_starts_with(error.message, path));
    }
}

RUN_ALL(RUN(every_half_precision_value_survives_a_round_trip),
        RUN(agreement_follows_the_tolerance_and_poison_never_agrees),
        RUN(threads_share_out_each_element_once), RUN(an_array_cut_short_anywhere_is_refused),
        RUN(any_text_passes_through_m4), RUN(a_lock_file_cut_short_anywhere_is_refused),
        RUN(the_store_keeps_only_what_was_committed),
        RUN(a_garbled_recording_is_read_or_refused_with_its_name))
