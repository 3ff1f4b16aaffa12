/*
 * How an alert is sure to arrive.
 *
 * It is written to the spool before it is printed, and each delivery is noted there as soon as the
 * handler has answered. The batch's file is removed when nothing in it is left to send. So whenever
 * ddalert dies, or a handler fails, the file says exactly what remains, and the next ddalert sends
 * that before its own alerts. Only a death between a request and its note, or an answer that was
 * lost on the way, makes an alert come twice.
 *
 * Order matters in one case: a recovery that overtook its failure would leave the incident open,
 * and a failure that overtook an older recovery would be closed by it. So a message stays in the
 * spool while its opposite, for the same incident and destination, still waits ahead of it.
 */
#include "ddalert/outbox.h"

#include <stdlib.h>

#include "ddalert/group.h"
#include "ddalert/incident.h"
#include "ddalert/spool.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

#define ANY_DESTINATION "*"

enum {
    BATCH_LIMIT = 4 * 1024 * 1024,
    /* A refusal may be about one message alone, so the backlog goes on past a few. */
    REFUSALS_IN_A_ROW = 3,
    PRUNE_EVERY = 100,
    DEPLOYMENT_SECONDS = 24 * 3600,
};

struct outbox outbox_new(const char *config, int64_t timeout_seconds)
{
    return (struct outbox){
        .dispatcher = dispatcher_new(config, timeout_seconds),
        .folder = spool_locate(config),
        .batch = batch_new(),
        .waiting = json_object(),
        .failures = json_object(),
        .lost = json_object(),
        .reached = json_object(),
    };
}

void outbox_free(struct outbox *outbox)
{
    dispatcher_free(&outbox->dispatcher);
    batch_free(&outbox->batch);
    free(outbox->folder);
    json_decref(outbox->waiting);
    json_decref(outbox->failures);
    json_decref(outbox->lost);
    json_decref(outbox->reached);
}

static char *waiting_key(const struct alert *alert, enum alert_kind kind, const char *destination)
{
    struct dd_buf key = {0};
    dd_buf_addf(&key, "%d %s\n", (int)kind, destination);
    alert_incident(&key, alert);
    return dd_buf_detach(&key);
}

static void set_waiting(struct outbox *outbox, const struct alert *alert, const char *destination)
{
    dd_auto_free char *key = waiting_key(alert, alert->kind, destination);
    dd_json_set(outbox->waiting, key, json_true());
}

/* Whether an earlier message of this kind, about the same incident, has yet to go there. */
static bool is_waiting(const struct outbox *outbox, const struct alert *alert, enum alert_kind kind,
                       const char *destination)
{
    dd_auto_free char *key = waiting_key(alert, kind, destination);
    return json_object_get(outbox->waiting, key) != NULL;
}

static bool must_wait(const struct outbox *outbox, const struct alert *alert,
                      const char *destination)
{
    if (alert->is_late && dd_json_integer(outbox->failures, destination, 0) >= REFUSALS_IN_A_ROW)
        return true;
    if (alert->kind != ALERT_RECOVERY)
        return is_waiting(outbox, alert, ALERT_RECOVERY, destination);
    return is_waiting(outbox, alert, ALERT_FAILURE, destination) ||
           is_waiting(outbox, alert, ALERT_FAILURE, ANY_DESTINATION);
}

struct message {
    struct batch *batch;
    const char *key;
    struct alert alert;
    bool is_done;
};

static void note_delivery(const struct post *post, void *context)
{
    const struct message *message = context;
    dd_auto_free char *destination = destination_name(post);
    batch_note_sent(message->batch, message->key, destination);
}

/*
 * Two messages are not worth keeping: a recovery that was refused, which would hold up the next
 * failure for ever, and an error that is already waiting, as it would be after every run.
 */
static void keep_or_drop(struct outbox *outbox, struct message *message, const struct post *post)
{
    const struct alert *alert = &message->alert;
    dd_auto_free char *destination = destination_name(post);
    if ((alert->kind == ALERT_RECOVERY && post->outcome == POST_REFUSED) ||
        (alert->kind == ALERT_ERROR && is_waiting(outbox, alert, ALERT_ERROR, destination))) {
        batch_note_sent(message->batch, message->key, destination);
        return;
    }
    set_waiting(outbox, alert, destination);
    message->is_done = false;
}

static void count_outcome(struct outbox *outbox, const struct post *post)
{
    dd_auto_free char *destination = destination_name(post);
    int64_t failures = REFUSALS_IN_A_ROW;
    if (post->outcome == POST_DELIVERED)
        failures = 0;
    else if (post->outcome == POST_REFUSED)
        failures = dd_json_integer(outbox->failures, destination, 0) + 1;
    dd_json_set(outbox->failures, destination, json_integer(failures));
}

static void send_message(struct outbox *outbox, struct message *message)
{
    const struct mailing all = dispatcher_address(&outbox->dispatcher, &message->alert);
    struct mailing due = {0};
    message->is_done = all.is_complete;
    for (const struct post *post = all.posts; post < all.posts + all.count; post++) {
        dd_auto_free char *destination = destination_name(post);
        if (batch_was_sent(message->batch, message->key, destination))
            continue;
        if (must_wait(outbox, &message->alert, destination))
            keep_or_drop(outbox, message, post);
        else
            due.posts[due.count++] = *post;
    }
    dispatcher_send(&outbox->dispatcher, &message->alert, &due,
                    (struct post_listener){.delivered = note_delivery, .context = message});
    for (const struct post *post = due.posts; post < due.posts + due.count; post++) {
        count_outcome(outbox, post);
        if (post->outcome != POST_DELIVERED)
            keep_or_drop(outbox, message, post);
    }
}

/* Returns how many messages are left. After a stop signal the backlog is left for the next run. */
static size_t send_messages(struct outbox *outbox, struct batch *batch, bool is_late)
{
    if (!dispatcher_grouping(&outbox->dispatcher))
        return json_array_size(batch->alerts);
    if (!batch->messages)
        incidents_plan(batch, &outbox->dispatcher, outbox->folder);
    struct message message = {.batch = batch};
    json_t *saved = NULL;
    size_t left = 0;
    json_object_foreach(batch->messages, message.key, saved) {
        message.alert = alert_restore(saved);
        message.alert.is_late = is_late;
        message.is_done = false;
        if (is_late && dd_stop_signal())
            set_waiting(outbox, &message.alert, ANY_DESTINATION);
        else
            send_message(outbox, &message);
        left += !message.is_done;
    }
    return left;
}

static void mark_lost(const struct outbox *outbox, const struct batch *batch)
{
    dd_json_each(batch->alerts, saved) {
        const struct alert alert = alert_restore(saved);
        incidents_forget(outbox->folder, &alert);
        if (alert.kind == ALERT_FAILURE)
            spool_mark(outbox->folder, MARK_LOST, alert.tap_id, alert.subject);
    }
}

/* A config that names no handler may only be in the middle of a deployment. */
static bool may_outlast_missing_handlers(const struct batch *batch)
{
    const dd_instant raised_at = alert_restore(json_array_get(batch->alerts, 0)).raised_at;
    return raised_at > dd_now() - DEPLOYMENT_SECONDS * DD_SECOND;
}

static void send_batch(struct outbox *outbox, struct batch *batch, bool is_late)
{
    if (!json_array_size(batch->alerts) || dispatcher_has_no_handlers(&outbox->dispatcher)) {
        if (!is_late || !may_outlast_missing_handlers(batch))
            dd_spool_remove(&batch->file);
        return;
    }
    if (!is_late)
        dd_spool_sync(&batch->file);
    const size_t left = send_messages(outbox, batch, is_late);
    if (!left)
        dd_spool_remove(&batch->file);
    else if (batch->file.failure.exit)
        mark_lost(outbox, batch);
    else
        outbox->left += left;
    outbox->unpruned += left > 0;
    if (batch->file.failure.exit && !outbox->reported_spool) {
        outbox->reported_spool = true;
        dd_wrap(&batch->file.failure, "cannot write the alert spool");
        dd_hint(&batch->file.failure, "an alert that is not delivered now will be lost; "
                                      "set DD_ALERT_SPOOL to a folder that this user can write");
        dd_report(&batch->file.failure);
    }
}

/* Another ddalert is sending these, so our recoveries must not overtake them. */
static void wait_behind(struct outbox *outbox, const struct batch *batch)
{
    dd_json_each(batch->alerts, saved) {
        const struct alert alert = alert_restore(saved);
        set_waiting(outbox, &alert, ANY_DESTINATION);
    }
}

/* Holds the spool to its limits. That alerts were dropped is an alert too. */
static void prune(struct outbox *outbox)
{
    json_auto_t *paths = dd_spool_list(outbox->folder, &(struct dd_error){0});
    const size_t excess = spool_count_excess(paths);
    size_t dropped = 0;
    for (size_t i = 0; i < excess; i++) {
        auto_batch batch = batch_new();
        const char *path = json_string_value(json_array_get(paths, i));
        if (batch_load(&batch, path, &(struct dd_error){0}) || !batch.file.is_locked)
            continue;
        mark_lost(outbox, &batch);
        dd_spool_remove(&batch.file);
        dropped += json_array_size(batch.alerts);
    }
    outbox->unpruned = 0;
    if (!dropped)
        return;
    struct dd_error err = {0};
    dd_fail(&err, "alerts were dropped from the spool, as too old or too many");
    dd_hint(&err, "up to %zu did not reach every handler; 'ddplan --blocking' lists what fails",
            dropped);
    json_auto_t *record = dd_error_record(&err);
    const struct alert alert = alert_decode(record);
    batch_add(&outbox->batch, outbox->folder, &alert);
    dd_report(&err);
}

static void send_backlog(struct outbox *outbox)
{
    struct dd_error err = {0};
    json_auto_t *paths = dd_spool_list(outbox->folder, &err);
    if (!paths)
        dd_report(&err);
    dd_json_each(paths, path) {
        auto_batch batch = batch_new();
        if (dd_text_is(json_string_value(path), outbox->batch.file.path))
            continue;
        if (batch_load(&batch, json_string_value(path), &err))
            dd_report(&err);
        else if (batch.file.is_locked)
            send_batch(outbox, &batch, true);
        else
            wait_behind(outbox, &batch);
    }
    spool_remove_old_marks(outbox->folder);
    outbox->sent_backlog = true;
}

static void send_own_batch(struct outbox *outbox)
{
    auto_batch batch = outbox->batch;
    outbox->batch = batch_new(); /* for what is added meanwhile */
    send_batch(outbox, &batch, false);
    if (outbox->unpruned >= PRUNE_EVERY)
        prune(outbox);
}

/* A repeat is kept back on the word of the spool that the first alert arrived, or still will. */
static bool may_have_lost(struct outbox *outbox, const struct alert *repeat)
{
    if (spool_has_mark(outbox->folder, MARK_LOST, repeat->tap_id, repeat->subject))
        dd_json_set(outbox->lost, repeat->subject, json_true());
    spool_unmark(outbox->folder, MARK_LOST, repeat->tap_id, repeat->subject);
    return json_object_get(outbox->lost, repeat->subject) ||
           dd_spool_make(outbox->folder, &(struct dd_error){0});
}

bool outbox_add(struct outbox *outbox, const struct alert *alert)
{
    struct alert added = *alert;
    if (added.kind == ALERT_FAILURE)
        incidents_catch_up(outbox->folder, alert);
    if (added.kind == ALERT_NONE && incident_ends_with(outbox->folder, alert))
        added.kind = ALERT_RECOVERY;
    if (added.kind == ALERT_NONE || added.is_unconfirmed || added.is_inspection || added.is_usage ||
        (added.is_repeat && !may_have_lost(outbox, alert)))
        return false;
    batch_add(&outbox->batch, outbox->folder, &added);
    return true;
}

void outbox_add_reached(struct outbox *outbox, const char *connection)
{
    if (json_object_get(outbox->reached, connection))
        return;
    dd_json_set(outbox->reached, connection, json_true());
    const struct alert recovery = alert_of_reached(connection);
    if (incident_of_outage_is_open(outbox->folder, connection))
        batch_add(&outbox->batch, outbox->folder, &recovery);
}

/* Only a result that was recorded just now has coverage. */
void outbox_skip(const struct outbox *outbox, const struct alert *alert)
{
    if (alert->kind == ALERT_FAILURE && json_is_object(alert->coverage) && !alert->is_repeat &&
        !alert->is_unconfirmed)
        spool_mark(outbox->folder, MARK_LOST, alert->tap_id, alert->subject);
}

bool outbox_is_full(const struct outbox *outbox)
{
    return outbox->batch.bytes > BATCH_LIMIT;
}

void outbox_send(struct outbox *outbox)
{
    if (!outbox->sent_backlog)
        send_backlog(outbox);
    while (json_array_size(outbox->batch.alerts) &&
           (outbox_is_full(outbox) || !grouping_is_on(dispatcher_grouping(&outbox->dispatcher))))
        send_own_batch(outbox);
}

void outbox_finish(struct outbox *outbox)
{
    outbox_send(outbox);
    send_own_batch(outbox);
    if (outbox->left && outbox->dispatcher.service_came_back) {
        outbox->left = 0;
        (void)json_object_clear(outbox->waiting); /* these cannot fail for objects */
        (void)json_object_clear(outbox->failures);
        send_backlog(outbox);
    }
    if (outbox->left) {
        prune(outbox);
        send_own_batch(outbox);
        dd_say("%zu alert%s for the next run, in %s", outbox->left,
               outbox->left == 1 ? " waits" : "s wait", outbox->folder);
    }
    dd_spool_tidy(outbox->folder);
}
