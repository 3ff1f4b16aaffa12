/*
 * DuckDB keeps every block that it has read until it reaches its memory limit, so streaming a table
 * would take as much memory as the table. It has no limit for that cache alone. So a statement
 * that reads a table piece by piece lowers the whole limit, and a query that turns out to need more
 * lifts it for good and runs again.
 *
 * The second run passes over the rows that the first has already handed on. That is right if they
 * come in the same order, as a table's always do: nothing writes to the file while it is open. A
 * view's might not, so a checksum of those rows must come out the same, or the query fails.
 */
#include "query.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rows.h"

/*
 * The limit belongs to the database, which several links share. RESET alone restores the setting
 * without putting it into effect. A failure leaves the limit as it was.
 */
static void set_limit(struct duck_connection *connection, bool low)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool lifted;
    const char *sql =
        low ? "SET memory_limit = 12 * current_setting('threads') || 'MiB'"
            : "RESET memory_limit; SET memory_limit = current_setting('memory_limit')";
    (void)pthread_mutex_lock(&lock);
    if (!low || !lifted) {
        struct duck_result result = {0};
        (void)duck.query(connection, sql, &result);
        duck.destroy_result(&result);
    }
    lifted |= !low;
    (void)pthread_mutex_unlock(&lock);
}

struct progress {
    uint64_t rows, checksum;
};

struct run {
    dd_cell_sink *sink;
    void *context;
    struct progress now, earlier;
    bool in_step; /* this run has reached the point where the earlier one stopped */
};

/* Of a text, only the length and the ends are taken, so that this costs a row next to nothing. */
static uint64_t sample_of(const struct dd_cell *cell)
{
    uint32_t ends[2] = {0};
    if (!cell->length)
        return dd_cell_has_bytes(cell) ? 1 : (uint64_t)cell->integer;
    if (cell->length < sizeof *ends)
        return cell->length << 8 | (unsigned char)*cell->bytes;
    memcpy(&ends[0], cell->bytes, sizeof *ends);
    memcpy(&ends[1], cell->bytes + cell->length - sizeof *ends, sizeof *ends);
    return ((uint64_t)ends[0] << 32 | ends[1]) + cell->length;
}

static void take_row(void *context, struct dd_cell *cells, size_t count)
{
    struct run *run = context;
    run->now.rows++;
    for (size_t i = 0; i < count; i++)
        run->now.checksum = (run->now.checksum + sample_of(&cells[i])) * 0x9E3779B97F4A7C15;
    if (run->in_step)
        run->sink(run->context, cells, count);
    else if (run->now.rows == run->earlier.rows)
        run->in_step = run->now.checksum == run->earlier.checksum;
}

static int run_with_retry(const struct duck_session *session, const char *sql, struct run *run,
                          struct dd_fault *fault)
{
    if (duck_read_rows(session->connection, sql, take_row, run, fault) == 0)
        return 0;
    if (!session->may_set_limit || !strstr(fault->message, "Out of Memory"))
        return -1;
    set_limit(session->connection, false);
    run->earlier = run->now;
    run->now = (struct progress){0};
    run->in_step = run->earlier.rows == 0;
    if (duck_read_rows(session->connection, sql, take_row, run, fault))
        return -1;
    if (run->in_step)
        return 0;
    duck_hint(fault, "add memory_limit=1GB, or more, to the connection");
    return duck_fail(fault, "DuckDB needed more memory in the middle of a query");
}

/* As a subquery, the statement can be nothing but one query. */
int duck_query(const struct duck_session *session, const struct dd_statement *statement,
               struct dd_fault *fault)
{
    const char *columns = statement->types ? "*" : "COLUMNS(*)::VARCHAR";
    char *whole = NULL;
    if (asprintf(&whole, "SELECT %s FROM (%s\n)", columns, statement->sql) < 0)
        return duck_fail(fault, "out of memory");
    if ((statement->types || statement->joins) && session->may_set_limit)
        set_limit(session->connection, true);
    struct run run = {.sink = statement->sink, .context = statement->context, .in_step = true};
    int failed = run_with_retry(session, whole, &run, fault);
    free(whole);
    return failed;
}
