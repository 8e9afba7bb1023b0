#include "store/store.h"

#include "base/file.h"

#include <sqlite3.h>
#include <stdlib.h>

#define APPLICATION_ID 1196642626 /* "GSMB" */
#define VERSION 1
#define QUOTED(number) #number
#define PRAGMA(name, number) "PRAGMA " name " = " QUOTED(number) ";"
#define STAMP PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", VERSION)

enum { BUSY_LIMIT_MS = 120 * 1000 };

static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS results (series TEXT NOT NULL, config TEXT NOT NULL,"
    " key TEXT NOT NULL, result TEXT NOT NULL, PRIMARY KEY (key, series));"
    "CREATE INDEX IF NOT EXISTS results_by_series ON results (series);"
    "CREATE TABLE IF NOT EXISTS runs (job TEXT NOT NULL, gpu TEXT NOT NULL, size TEXT NOT NULL,"
    " run TEXT NOT NULL, PRIMARY KEY (job, gpu, size));" STAMP "COMMIT;";

struct Store {
    sqlite3 *database;
    const char *path;
    Strings queue; /* four for each result, as the table's columns */
    Arena queued;
    Arena arena;
};

static bool complain(const Store *store, Error *error) {
    int code = sqlite3_errcode(store->database);
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return fail(error, ERROR_INPUT, "%s: %s; %s", store->path, sqlite3_errmsg(store->database),
                damaged ? "move the file aside to start afresh"
                        : "check for free space and permissions; earlier results are kept");
}

static bool execute(const Store *store, const char *script, Error *error) {
    return sqlite3_exec(store->database, script, NULL, NULL, NULL) == SQLITE_OK ||
           complain(store, error);
}

/* Runs one statement. The first column of each row, which is JSON, is added to `rows`. */
static bool query(const Store *store, const char *sql, Strings values, json_t *rows) {
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL);
    for (size_t i = 0; i < values.count && status == SQLITE_OK; i++)
        status = sqlite3_bind_text(statement, (int)i + 1, values.items[i], -1, SQLITE_STATIC);
    while ((status == SQLITE_OK || status == SQLITE_ROW) &&
           (status = sqlite3_step(statement)) == SQLITE_ROW)
        json_array_append_new(rows, json_loads((const char *)sqlite3_column_text(statement, 0),
                                               JSON_DECODE_ANY, NULL));
    sqlite3_finalize(statement);
    return status == SQLITE_DONE;
}

static bool check_format(const Store *store, Error *error) {
    SCOPED_JSON *numbers = json_array();
    if (!query(store,
               "SELECT '[' || application_id || ',' || user_version || ',' || (SELECT count(*) "
               "FROM sqlite_master) || ']'"
               " FROM pragma_application_id, pragma_user_version",
               (Strings){0}, numbers))
        return complain(store, error);
    const json_t *row = json_array_get(numbers, 0);
    if (json_integer_value(json_array_get(row, 2)) == 0)
        return execute(store, schema, error);
    if (json_integer_value(json_array_get(row, 0)) != APPLICATION_ID)
        return fail(error, ERROR_INPUT,
                    "%s is not a store of Gridsmith's; move it aside, or choose another --out",
                    store->path);
    return json_integer_value(json_array_get(row, 1)) <= VERSION ||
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
    if (opened && sqlite3_busy_timeout(store->database, BUSY_LIMIT_MS) == SQLITE_OK &&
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

json_t *store_find(Store *store, Digest key) {
    SCOPED_JSON *rows = json_array();
    query(store, "SELECT result FROM results WHERE key = ? ORDER BY rowid DESC LIMIT 1",
          STRINGS(key.hex), rows);
    return json_incref(json_array_get(rows, 0));
}

void store_add(Store *store, Digest series, const json_t *config, Digest key,
               const json_t *result) {
    Arena *arena = &store->queued;
    strings_extend(&store->queue, arena,
                   STRINGS(arena_text(arena, series.hex), json_line(arena, config),
                           arena_text(arena, key.hex), json_line(arena, result)));
}

bool store_commit(Store *store, Error *error) {
    static const char insert[] =
        "INSERT OR REPLACE INTO results SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS"
        " (SELECT 1 FROM results WHERE key = ?3 AND series = ?1 AND result = ?4)";
    if (store->queue.count == 0)
        return true;
    bool written = execute(store, "BEGIN IMMEDIATE", error);
    for (size_t i = 0; written && i < store->queue.count; i += 4)
        written = query(store, insert, (Strings){&store->queue.items[i], 4}, NULL) ||
                  complain(store, error);
    written = written && execute(store, "COMMIT", error);
    if (!written)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    store->queue = (Strings){0};
    arena_free(&store->queued);
    return written;
}

json_t *store_series(Store *store, const char *series) {
    json_t *rows = json_array();
    query(store,
          "SELECT '{\"config\":' || config || ',' || substr(result, 2) FROM results WHERE rowid IN"
          " (SELECT max(rowid) FROM results WHERE series = ? GROUP BY config) ORDER BY rowid",
          STRINGS(series), rows);
    return rows;
}

bool store_set_run(Store *store, const json_t *run, Error *error) {
    SCOPED_ARENA(arena);
    Strings values =
        STRINGS(json_text_at(run, "job"), json_text_at(run, "gpu"),
                json_line(&arena, json_object_get(run, "size")), json_line(&arena, run));
    return query(store, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", values, NULL) ||
           complain(store, error);
}

json_t *store_runs(Store *store, const char *job) {
    json_t *rows = json_array();
    query(store, "SELECT run FROM runs WHERE job = ? ORDER BY rowid DESC", STRINGS(job), rows);
    return rows;
}

bool store_merge(Store *store, const char *path, size_t *added, Error *error) {
    SCOPED_ARENA(arena);
    Store *other = store_open(path, error); /* which checks its format */
    if (!other)
        return false;
    store_close(other);
    if (!query(store, "ATTACH ? AS other", STRINGS(path_absolute(&arena, path)), NULL))
        return complain(store, error);
    bool merged = execute(
        store, "INSERT OR IGNORE INTO results SELECT * FROM other.results ORDER BY rowid", error);
    *added += (size_t)sqlite3_changes(store->database);
    return merged &&
           execute(store, "INSERT OR IGNORE INTO runs SELECT * FROM other.runs; DETACH other",
                   error);
}
