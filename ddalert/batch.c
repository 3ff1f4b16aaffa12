#include "ddalert/batch.h"

#include <stdlib.h>

#include "libcommon/core/json.h"

struct batch batch_new(void)
{
    return (struct batch){.alerts = json_array(), .sent = json_object(), .file.fd = -1};
}

void batch_free(struct batch *batch)
{
    dd_spool_close(&batch->file);
    json_decref(batch->alerts);
    json_decref(batch->sent);
    json_decref(batch->messages);
    free(batch->grouping);
}

static void apply_line(struct batch *batch, json_t *line)
{
    const char *message = dd_json_text(line, "sent"), *destination = dd_json_text(line, "to");
    if (dd_json_text(line, "alert"))
        dd_json_append(batch->alerts, json_incref(line));
    if (dd_json_text(line, "grouping") && !batch->grouping)
        batch->grouping = dd_strdup(dd_json_text(line, "grouping"));
    if (json_is_object(json_object_get(line, "messages")) && !batch->messages)
        batch->messages = json_incref(json_object_get(line, "messages"));
    if (!message || !destination)
        return;
    if (!json_object_get(batch->sent, message))
        dd_json_set(batch->sent, message, json_object());
    dd_json_set(json_object_get(batch->sent, message), destination, json_true());
}

static void append_line(struct batch *batch, json_t *line)
{
    batch->bytes += dd_spool_append(&batch->file, line);
    apply_line(batch, line);
}

int batch_load(struct batch *batch, const char *path, struct dd_error *err)
{
    json_auto_t *lines = dd_spool_load(&batch->file, path, err);
    dd_json_each(lines, line)
        apply_line(batch, line);
    return lines ? 0 : -1;
}

void batch_add(struct batch *batch, const char *folder, const struct alert *alert)
{
    json_auto_t *saved = alert_save(alert);
    if (!json_array_size(batch->alerts))
        dd_spool_create(&batch->file, folder);
    append_line(batch, saved);
}

void batch_fix_messages(struct batch *batch, json_t *messages)
{
    json_auto_t *line = json_object();
    dd_json_set(line, "messages", json_incref(messages));
    append_line(batch, line);
}

void batch_note_sent(struct batch *batch, const char *message, const char *destination)
{
    json_auto_t *line = json_object();
    dd_json_set_text(line, "sent", message);
    dd_json_set_text(line, "to", destination);
    append_line(batch, line);
}

bool batch_was_sent(const struct batch *batch, const char *message, const char *destination)
{
    return json_object_get(json_object_get(batch->sent, message), destination) != NULL;
}
