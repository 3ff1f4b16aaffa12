/*
 * An incident is one page and one recovery, however many runs it spans. It is about a window, a
 * check or a tap, as `group` said when it began, and it ends under that same name whatever `group`
 * says by then. The spool has two marks for this:
 *
 *   open      the incident's page was sent, or waits in the spool
 *   failing   this check is part of a check's or a tap's incident, and has not recovered
 *
 * A failure that an open incident covers is not sent, except the first FAIL of one that began with
 * errors alone. A check's or tap's recovery is sent once none of its checks is failing.
 *
 * Marks are one user's on one host, and anybody may mend a table. So the backend's word outranks
 * them, and in doubt a message is sent twice rather than not at all. For the same reason messages
 * are written to the batch before they are marked as told.
 */
#include "ddalert/incident.h"

#include <stdlib.h>
#include <unistd.h>

#include "ddalert/group.h"
#include "ddalert/spool.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* Of what the backend does not track, people are reminded once a day. */
enum {
    REMINDER_SECONDS = 24 * 3600
};

#define OF_ERRORS "/errors"

/* How an alert's marks are named. Gates have incidents apart from their checks' failures. */
struct names {
    char *scope, *tap, *window;
    const char *check;
};

static void names_free(struct names *names)
{
    free(names->scope);
    free(names->tap);
    free(names->window);
}

#define auto_names struct names DD_CLEANUP(names_free)

static struct names names_of(const struct alert *alert)
{
    struct dd_buf window = {0};
    alert_incident(&window, alert);
    return (struct names){
        .scope =
            dd_format("%s%s", alert->tap_id ? alert->tap_id : "", alert->is_gate ? "/gate" : ""),
        .tap = alert->tap_id ? group_subject(alert, "tap") : NULL,
        .window = dd_buf_detach(&window),
        .check = alert->subject,
    };
}

static bool is_open(const char *folder, const struct names *names, const char *name)
{
    return name && spool_has_mark(folder, MARK_OPEN, names->scope, name);
}

static void close_incident(const char *folder, const char *scope, const char *name)
{
    spool_unmark(folder, MARK_OPEN, scope, name);
    spool_unmark(folder, MARK_ERRING, scope, name);
}

/* A run that is not recorded can never recover, so it opens no incident. */
static bool is_tracked(const struct alert *failure)
{
    return failure->run_id || failure->is_gate;
}

struct plan {
    const char *folder, *grouping;
    bool may_suppress;
    json_t *messages;
    json_t *recoveries; /* of groups; each is sent only if nothing of it fails any more */
    json_t *counted;
    json_t *reminders; /* the names of those in this batch, which have no mark yet */
    json_t *failing;   /* by scope and then by check, in case the spool cannot be written */
};

/* What is sent by itself, and is told again only after a day. NULL for all else. */
static char *reminder_name(const struct alert *alert)
{
    struct dd_buf name = {0};
    if (alert->outage)
        return dd_strdup(alert->outage);
    if (alert->kind != ALERT_ERROR && !alert->is_part)
        return NULL;
    alert_incident(&name, alert);
    dd_buf_addf(&name, "/%s/%s", dd_status_name(alert->status), alert->table ? alert->table : "");
    return dd_buf_detach(&name);
}

static bool was_told_today(const struct plan *plan, const struct alert *alert)
{
    dd_auto_free char *name = reminder_name(alert);
    return plan->may_suppress && name &&
           spool_mark_is_newer(plan->folder, MARK_OPEN, OF_ERRORS, name, REMINDER_SECONDS);
}

static void add_failure(struct plan *plan, json_t *saved, const char *place)
{
    const struct alert alert = alert_restore(saved);
    auto_names names = names_of(&alert);
    const char *by = plan->grouping;
    if (!grouping_is_on(by)) {
        dd_auto_free char *reminder = reminder_name(&alert);
        const bool is_told =
            was_told_today(plan, &alert) ||
            (plan->may_suppress && reminder && json_object_get(plan->reminders, reminder));
        if (alert.was_failing != TOLD_YES || !is_told)
            dd_json_set(plan->messages, place, json_incref(saved));
        if (reminder)
            dd_json_set(plan->reminders, reminder, json_true());
        return;
    }
    const char *incident = NULL;
    if (plan->may_suppress && is_tracked(&alert)) {
        const bool joins_tap = dd_text_is(by, "tap") ||
                               spool_has_mark(plan->folder, MARK_FAILING, names.scope, names.check);
        if (is_open(plan->folder, &names, names.check)) {
            incident = names.check;
            by = "check";
        } else if (joins_tap && is_open(plan->folder, &names, names.tap)) {
            incident = names.tap;
            by = "tap";
        }
    }
    if (incident && !(alert.status == DD_FAIL &&
                      spool_has_mark(plan->folder, MARK_ERRING, names.scope, incident)))
        spool_mark(plan->folder, MARK_OPEN, names.scope, incident); /* so that it does not expire */
    else
        group_add(plan->messages, plan->counted, saved, by);
}

static void add_recovery(struct plan *plan, json_t *saved, const char *place)
{
    const struct alert alert = alert_restore(saved);
    auto_names names = names_of(&alert);
    const bool of_window = is_open(plan->folder, &names, names.window);
    const bool of_check = is_open(plan->folder, &names, names.check);
    const bool of_tap = is_open(plan->folder, &names, names.tap);
    const bool is_member = spool_has_mark(plan->folder, MARK_FAILING, names.scope, names.check);
    if (of_window)
        dd_json_set(plan->messages, place, json_incref(saved));
    if (of_check)
        group_add(plan->recoveries, plan->counted, saved, "check");
    if (of_tap)
        group_add(plan->recoveries, plan->counted, saved, "tap");
    if (of_window || of_check || (of_tap && is_member))
        return;

    /* The page came from another spool, so only today's grouping can say what it was called. */
    if (!grouping_is_on(plan->grouping)) {
        if (is_member)
            group_add(plan->recoveries, plan->counted, saved, "check");
        else
            dd_json_set(plan->messages, place, json_incref(saved));
    } else if (!of_tap && (is_member || alert.was_failing != TOLD_NO)) {
        group_add(plan->recoveries, plan->counted, saved, plan->grouping);
    }
}

/* Under a grouping, an outage is an incident by its connection, whichever program met it. */
static void add_error(struct plan *plan, json_t *saved, const char *place)
{
    const struct alert alert = alert_restore(saved);
    if (!grouping_is_on(plan->grouping)) {
        json_t *message = json_copy(saved);
        dd_json_remove(message, "outage");
        dd_json_set(plan->messages, place, message);
        return;
    }
    if (alert.outage)
        dd_json_set(plan->failing, alert.outage, json_true());
    if (!was_told_today(plan, &alert))
        dd_json_set(plan->messages, place, json_incref(saved));
}

static void track_check(struct plan *plan, const struct alert *alert)
{
    auto_names names = names_of(alert);
    dd_auto_free char *key = dd_format("/%s", names.scope);
    if (!json_object_get(plan->failing, key))
        dd_json_set(plan->failing, key, json_object());
    json_t *failing = json_object_get(plan->failing, key);
    if (alert->kind == ALERT_FAILURE && !is_tracked(alert))
        return;
    if (alert->kind == ALERT_FAILURE || alert_is_blocked(alert)) {
        dd_json_set(failing, names.check, json_true());
        if (alert->kind == ALERT_FAILURE && grouping_is_on(plan->grouping))
            spool_mark(plan->folder, MARK_FAILING, names.scope, names.check);
        return;
    }
    dd_json_remove(failing, names.check);
    spool_unmark(plan->folder, MARK_FAILING, names.scope, names.check);
    if (alert->tap_failing == TOLD_NO) {
        spool_unmark(plan->folder, MARK_FAILING, names.scope, NULL);
        dd_json_set(plan->failing, key, json_object());
    }
}

static bool is_still_failing(const struct plan *plan, const struct alert *recovery)
{
    if (recovery->outage)
        return json_object_get(plan->failing, recovery->outage);
    auto_names names = names_of(recovery);
    dd_auto_free char *key = dd_format("/%s", names.scope);
    const json_t *failing = json_object_get(plan->failing, key);
    if (!dd_text_is(dd_json_text(recovery->group, "by"), "tap"))
        return json_object_get(failing, names.check);
    if (json_object_size(failing) || spool_has_mark(plan->folder, MARK_FAILING, names.scope, NULL))
        return true;
    return recovery->tap_failing == TOLD_YES && !is_open(plan->folder, &names, names.tap);
}

static void make_messages(struct plan *plan, const json_t *alerts)
{
    dd_json_each(alerts, saved) {
        const struct alert alert = alert_restore(saved);
        dd_auto_free char *place = dd_format("%zu", saved_at);
        if (alert.kind == ALERT_ERROR)
            add_error(plan, saved, place);
        else if (alert.kind == ALERT_FAILURE)
            add_failure(plan, saved, place);
        else if (alert.kind == ALERT_RECOVERY && alert.outage)
            dd_json_set(plan->recoveries, alert.outage, json_incref(saved));
        else if (alert.kind == ALERT_RECOVERY)
            add_recovery(plan, saved, place);
    }
    dd_json_each(alerts, saved) {
        const struct alert alert = alert_restore(saved);
        if (!alert.outage && (alert.kind == ALERT_FAILURE || alert.kind == ALERT_RECOVERY))
            track_check(plan, &alert);
    }
    const char *key = NULL;
    json_t *saved = NULL;
    json_object_foreach(plan->recoveries, key, saved) {
        const struct alert recovery = alert_restore(saved);
        if (!is_still_failing(plan, &recovery))
            dd_json_set(plan->messages, key, json_incref(saved));
    }
}

static void note_as_told(const struct plan *plan, const struct alert *message)
{
    auto_names names = names_of(message);
    dd_auto_free char *reminder = reminder_name(message);
    const char *name = message->group ? message->subject : names.window;
    if (message->kind == ALERT_RECOVERY) {
        close_incident(plan->folder, message->outage ? OF_ERRORS : names.scope,
                       message->outage ? message->outage : name);
        return;
    }
    if (reminder && (message->is_part || grouping_is_on(plan->grouping)))
        spool_mark(plan->folder, MARK_OPEN, OF_ERRORS, reminder);
    if (message->kind == ALERT_ERROR || !is_tracked(message))
        return;
    close_incident(plan->folder, names.scope, name);
    spool_mark(plan->folder, MARK_OPEN, names.scope, name);
    if (message->group && message->status != DD_FAIL)
        spool_mark(plan->folder, MARK_ERRING, names.scope, name);
}

void incidents_plan(struct batch *batch, struct dispatcher *dispatcher, const char *folder)
{
    json_auto_t *messages = json_object();
    json_auto_t *recoveries = json_object();
    json_auto_t *counted = json_object();
    json_auto_t *reminders = json_object();
    json_auto_t *failing = json_object();
    /* A batch of release 1.1 has its grouping fixed, and some of its messages may have gone. */
    struct plan plan = {
        .folder = folder,
        .grouping = batch->grouping ? batch->grouping : dispatcher_grouping(dispatcher),
        .may_suppress = !batch->grouping,
        .messages = messages,
        .recoveries = recoveries,
        .counted = counted,
        .reminders = reminders,
        .failing = failing,
    };
    const int lock = spool_lock_marks(folder);
    make_messages(&plan, batch->alerts);
    batch_fix_messages(batch, messages);
    const char *key = NULL;
    json_t *saved = NULL;
    json_object_foreach(messages, key, saved) {
        const struct alert message = alert_restore(saved);
        if (message.kind == ALERT_RECOVERY || !dispatcher_silences(dispatcher, &message))
            note_as_told(&plan, &message);
    }
    if (lock >= 0)
        (void)close(lock);
}

void incidents_catch_up(const char *folder, const struct alert *failure)
{
    if (failure->was_failing != TOLD_NO)
        return;
    auto_names names = names_of(failure);
    close_incident(folder, names.scope, names.check);
    spool_unmark(folder, MARK_FAILING, names.scope, names.check);
    if (failure->tap_failing != TOLD_NO || !names.tap)
        return;
    close_incident(folder, names.scope, names.tap);
    spool_unmark(folder, MARK_FAILING, names.scope, NULL);
}

void incidents_forget(const char *folder, const struct alert *failure)
{
    auto_names names = names_of(failure);
    dd_auto_free char *reminder = reminder_name(failure);
    if (reminder)
        spool_unmark(folder, MARK_OPEN, OF_ERRORS, reminder);
    if (failure->kind != ALERT_FAILURE)
        return;
    close_incident(folder, names.scope, names.check);
    if (names.tap)
        close_incident(folder, names.scope, names.tap);
}

bool incident_ends_with(const char *folder, const struct alert *pass)
{
    return pass->status == DD_PASS && json_is_object(pass->coverage) && !alert_is_blocked(pass) &&
           spool_has_mark(folder, MARK_FAILING, pass->tap_id, pass->subject);
}

bool incident_of_outage_is_open(const char *folder, const char *connection)
{
    return connection && spool_has_mark(folder, MARK_OPEN, OF_ERRORS, connection);
}
