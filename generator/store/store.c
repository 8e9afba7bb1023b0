#include "store/store.h"

#include "base/file.h"
#include "base/process.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APPLICATION_ID 1196642626 /* "GSMB" */
#define VERSION 1
#define QUOTED(number) #number
#define PRAGMA(name, number) "PRAGMA " name " = " QUOTED(number) ";"
#define STAMP PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", VERSION)

enum { BUSY_STEP_US = 10 * 1000, BUSY_NOTICE_STEPS = 200, BUSY_LIMIT_STEPS = 12000 };

static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS results (series TEXT NOT NULL, config TEXT NOT NULL,"
    " key TEXT NOT NULL, result TEXT NOT NULL, PRIMARY KEY (key, series));"
    "CREATE INDEX IF NOT EXISTS results_by_series ON results (series);"
    "CREATE TABLE IF NOT EXISTS runs (job TEXT NOT NULL, gpu TEXT NOT NULL, size TEXT NOT NULL,"
    " run TEXT NOT NULL, PRIMARY KEY (job, gpu, size));" STAMP "COMMIT;";

const Schema as_stored = RECORD(Stored,
    FIELD(Stored, result, &as_result, FLAT),
    FIELD(Stored, extras, &as_pairs, OPTIONAL),
    FIELD(Stored, checks, &as_integer, OPTIONAL));

static const Schema as_rejection = RECORD(Rejection,
    FIELD(Rejection, config, &as_settings),
    FIELD(Rejection, status, &as_status),
    FIELD(Rejection, message, &as_text));

const Schema as_run = RECORD(Run,
    FIELD(Run, job, &as_text),
    FIELD(Run, gpu, &as_text),
    FIELD(Run, size, &as_size),
    FIELD(Run, series, &as_digest),
    FIELD(Run, device, &as_hardware),
    FIELD(Run, field, &as_digest, OPTIONAL),
    FIELD(Run, entry, POINTER_TO(&as_lock_entry), OPTIONAL),
    FIELD(Run, rejections, LIST_OF(&as_rejection), OPTIONAL),
    FIELD(Run, reference_ms, &as_measure, OPTIONAL),
    FIELD(Run, counters, LIST_OF(&as_counters), OPTIONAL),
    NAMED_FIELD("soundings", Run, records, LIST_OF(&as_size_record), OPTIONAL));

struct Store {
    sqlite3 *database;
    const char *path;
    bool is_busy;  /* another process held it for longer than we wait */
    Strings queue; /* four for each result, as the table's columns */
    Arena queued;
    Arena arena;
};

static int wait_while_busy(void *context, int steps) {
    Store *store = context;
    if (steps == BUSY_NOTICE_STEPS)
        error_warn("%s is busy; waiting for the process that holds it", store->path);
    store->is_busy = steps >= BUSY_LIMIT_STEPS || !process_check(&(Error){0});
    usleep(BUSY_STEP_US);
    return !store->is_busy;
}

/* SQLite may report a schema that it could not read as a malformed one. */
static bool complain(const Store *store, Error *error) {
    int code = sqlite3_errcode(store->database);
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    int cause =
        code == SQLITE_CANTOPEN || code == SQLITE_IOERR ? sqlite3_system_errno(store->database) : 0;
    if (store->is_busy || code == SQLITE_BUSY)
        return process_check(error) && fail(error, ERROR_INPUT,
                                            "%s is busy: another process holds it; run again when "
                                            "that ends, or choose another --out",
                                            store->path);
    if (code == SQLITE_CANTOPEN && file_is_absent(store->path) &&
        !file_write(store->path, "", 0, error))
        return false; /* SQLite tries again to read only, and then reports that there is no file */
    return fail(error, ERROR_INPUT, "%s: %s%s%s; %s", store->path, sqlite3_errmsg(store->database),
                cause ? ": " : "", cause ? strerror(cause) : "",
                damaged ? "move the file aside to start afresh"
                        : "check for free space and permissions; earlier results are kept");
}

static bool execute(const Store *store, const char *script, Error *error) {
    return sqlite3_exec(store->database, script, NULL, NULL, NULL) == SQLITE_OK ||
           complain(store, error);
}

/* Where a query puts its rows, whose one column is JSON. */
typedef struct {
    const Schema *schema;
    void *list;
    Arena *arena;
} Rows;

static bool read_row(const Store *store, sqlite3_stmt *statement, const Rows *rows, Error *error) {
    const char *text = (const char *)sqlite3_column_text(statement, 0);
    Error cause;
    return decode_text(text ? text : "", rows->schema,
                       list_add(rows->arena, rows->list, rows->schema->size), rows->arena,
                       &cause) ||
           fail(error, ERROR_INPUT, "%s: a row is damaged: %s; move the file aside to start afresh",
                store->path, cause.message);
}

static bool query(const Store *store, const char *sql, Strings values, const Rows *rows,
                  Error *error) {
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL);
    bool read = true;
    for (size_t i = 0; i < values.count && status == SQLITE_OK; i++)
        status = sqlite3_bind_text(statement, (int)i + 1, values.items[i], -1, SQLITE_STATIC);
    while (read && (status == SQLITE_OK || status == SQLITE_ROW) &&
           (status = sqlite3_step(statement)) == SQLITE_ROW)
        read = !rows || read_row(store, statement, rows, error);
    read = read && (status == SQLITE_DONE || complain(store, error));
    sqlite3_finalize(statement);
    return read;
}

static bool check_format(const Store *store, Error *error) {
    SCOPED_ARENA(arena);
    LIST(int64_t) numbers = {0};
    if (!query(store,
               "SELECT count(*) FROM sqlite_master UNION ALL SELECT * FROM pragma_application_id "
               "UNION ALL SELECT * FROM pragma_user_version",
               (Strings){0}, &(Rows){&as_integer, &numbers, &arena}, error))
        return false;
    if (numbers.count < 3 || numbers.items[0] == 0)
        return execute(store, schema, error);
    if (numbers.items[1] != APPLICATION_ID)
        return fail(error, ERROR_INPUT,
                    "%s is not a store of Gridsmith's; move it aside, or choose another --out",
                    store->path);
    return numbers.items[2] <= VERSION ||
           fail(error, ERROR_INPUT,
                "%s was written by a newer Gridsmith; upgrade, or choose another --out",
                store->path);
}

Store *store_open(const char *path, Error *error) {
    Store *store = memory_new(1, sizeof *store);
    store->path = arena_text(&store->arena, path);
    bool opened =
        folder_make(path_folder(&store->arena, path), error) &&
        (sqlite3_open(path_absolute(&store->arena, path), &store->database) == SQLITE_OK ||
         complain(store, error));
    if (opened && sqlite3_busy_handler(store->database, wait_while_busy, store) == SQLITE_OK &&
        check_format(store, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    sqlite3_close(store->database);
    arena_free(&store->queued);
    arena_free(&store->arena);
    free(store);
}

bool store_find(Store *store, Digest key, const Stored **stored, Arena *arena, Error *error) {
    LIST(Stored) found = {0};
    bool read = query(store, "SELECT result FROM results WHERE key = ? ORDER BY rowid DESC LIMIT 1",
                      STRINGS(key.hex), &(Rows){&as_stored, &found, arena}, error);
    *stored = found.items;
    return read;
}

void store_add(Store *store, Digest series, Settings config, Digest key, const Stored *stored) {
    Arena *arena = &store->queued;
    strings_extend(
        &store->queue, arena,
        STRINGS(arena_text(arena, series.hex), encode_line(arena, TYPED(as_settings, &config)),
                arena_text(arena, key.hex), encode_line(arena, TYPED(as_stored, stored))));
}

bool store_commit(Store *store, Error *error) {
    static const char insert[] =
        "INSERT OR REPLACE INTO results SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS"
        " (SELECT 1 FROM results WHERE key = ?3 AND series = ?1 AND result = ?4)";
    if (store->queue.count == 0)
        return true;
    bool written = execute(store, "BEGIN IMMEDIATE", error);
    for (size_t i = 0; written && i < store->queue.count; i += 4)
        written = query(store, insert, (Strings){&store->queue.items[i], 4}, NULL, error);
    written = written && execute(store, "COMMIT", error);
    if (!written)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    store->queue = (Strings){0};
    arena_free(&store->queued);
    return written;
}

bool store_findings(Store *store, const Run *run, Findings *findings, Arena *arena, Error *error) {
    if (!query(store,
               "SELECT '{\"config\":' || config || ',' || substr(result, 2) FROM results WHERE "
               "rowid IN"
               " (SELECT max(rowid) FROM results WHERE series = ? GROUP BY config) ORDER BY rowid",
               STRINGS(run->series.hex), &(Rows){&as_finding, findings, arena}, error))
        return false;
    EACH(rejection, run->rejections)
        EACH(finding, *findings)
            if (settings_equal(finding->config, rejection->config))
                result_set_failure(&finding->result, arena, rejection->status, "%s",
                                   rejection->message);
    return true;
}

bool store_set_run(Store *store, const Run *run, Error *error) {
    SCOPED_ARENA(arena);
    Run kept = *run;
    kept.device.uuid = NULL; /* a store is shared, and holds for any card of the model */
    Strings values = STRINGS(run->job, run->gpu, encode_line(&arena, TYPED(as_size, &run->size)),
                             encode_line(&arena, TYPED(as_run, &kept)));
    return query(store, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", values, NULL, error);
}

bool store_runs(Store *store, const char *job, Runs *runs, Arena *arena, Error *error) {
    return query(store, "SELECT run FROM runs WHERE job = ifnull(?, job) ORDER BY rowid DESC",
                 STRINGS(job), &(Rows){&as_run, runs, arena}, error);
}

bool store_recent_runs(Store *store, const Run *run, Runs *runs, Arena *arena, Error *error) {
    return query(
        store,
        "SELECT run FROM runs WHERE rowid IN (SELECT rowid FROM runs WHERE job = ?1 ORDER BY rowid "
        "DESC LIMIT 24) OR (job = ?1 AND size = ?2) ORDER BY rowid DESC",
        STRINGS(run->job, encode_line(arena, TYPED(as_size, &run->size))),
        &(Rows){&as_run, runs, arena}, error);
}

bool store_merge(Store *store, const char *path, size_t *added, Error *error) {
    SCOPED_ARENA(arena);
    Store *other = store_open(path, error); /* which checks its format */
    if (!other)
        return false;
    store_close(other);
    if (!query(store, "ATTACH ? AS other", STRINGS(path_absolute(&arena, path)), NULL, error))
        return false;
    bool merged = execute(
        store, "INSERT OR IGNORE INTO results SELECT * FROM other.results ORDER BY rowid", error);
    *added += (size_t)sqlite3_changes(store->database);
    return merged &&
           execute(store, "INSERT OR IGNORE INTO runs SELECT * FROM other.runs; DETACH other",
                   error);
}
