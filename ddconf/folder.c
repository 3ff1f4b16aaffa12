/*
 * Every connection that a program opens asks for one tap or target by its id, and the id is inside
 * the file. So a search first glances at each file's text, and parses only those that may be the
 * one. If that finds nothing it parses them all, so the glance only ever saves time. The faults of
 * other files are forgotten, so that one broken tap keeps no other from connecting.
 */
#include "ddconf/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ddconf/glance.h"
#include "ddconf/yaml/file.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

const char *folder_role_name(enum role role)
{
    return role == ROLE_TAP ? "tap" : "target";
}

/* Whether `name` is ROLE_ID.yml or ROLE_ID.yaml, case aside; for any id if that is NULL. */
static bool is_named_for(const char *name, enum role role, const char *id)
{
    const char *prefix = role == ROLE_TAP ? "tap_" : "target_";
    const char *extension = strrchr(name, '.');
    if (strncasecmp(name, prefix, strlen(prefix)) != 0 || !extension ||
        (strcasecmp(extension, ".yml") != 0 && strcasecmp(extension, ".yaml") != 0))
        return false;
    name += strlen(prefix);
    return !id || (name + strlen(id) == extension && strncmp(name, id, strlen(id)) == 0);
}

json_t *folder_list(struct config *config, enum role role)
{
    json_t *paths = json_array();
    struct dirent **entries = NULL;
    int count = scandir(config->folder, &entries, NULL, alphasort);
    if (count < 0)
        problems_error(&config->problems, config->folder, 0, "cannot list it: %s", strerror(errno));
    for (int i = 0; i < count; i++) {
        if (is_named_for(entries[i]->d_name, role, NULL)) {
            dd_auto_free char *path = dd_format("%s/%s", config->folder, entries[i]->d_name);
            dd_json_append(paths, json_string_nocheck(path));
        }
        free(entries[i]);
    }
    free(entries);
    return paths;
}

int folder_load_settings(struct document *document, struct config *config)
{
    dd_auto_free char *path = dd_format("%s/config.yml", config->folder);
    struct stat status;
    if (lstat(path, &status) && errno == ENOENT)
        return 0;
    return document_load(document, config, path) ? -1 : 1;
}

enum likelihood {
    UNLIKELY, /* plainly another's, or encrypted under another's name */
    POSSIBLE,
    CLAIMED,
};

/* Parsing a thousand files to open one connection would be slow; a glance at `id:` is not. */
static enum likelihood guess_owner(const char *text, bool is_named_so, const char *id)
{
    dd_auto_free char *stated = glance_at_id(text);
    if (stated)
        return dd_text_is(stated, id) ? CLAIMED : UNLIKELY;
    if (is_named_so)
        return CLAIMED;
    return vault_is_sealed(text) ? UNLIKELY : POSSIBLE;
}

struct search {
    struct config *config;
    enum role role;
    const char *id;
    struct document *found;
    bool thorough; /* parse even the files that seem to be another's */
};

/* Returns 1 when the file has the id, or -1 when it seems to but cannot be read. */
static int try_file(const struct search *search, struct document *document, const char *path)
{
    struct problems *problems = &search->config->problems;
    const struct problems before = *problems;
    dd_auto_buf bytes = {0};
    bool readable = file_read(search->config, path, &bytes) == 0;
    enum likelihood likelihood = guess_owner(
        dd_buf_text(&bytes), is_named_for(basename(path), search->role, search->id), search->id);
    if (readable && (likelihood != UNLIKELY || search->thorough) &&
        document_decode(document, search->config, path, &bytes) == 0 &&
        dd_text_is(value_text(node_get(&document->root, "id")), search->id))
        return 1;
    if (likelihood == CLAIMED && problems->errors > before.errors)
        return -1;
    problems_rewind(problems, &before);
    document_free(document);
    return 0;
}

static int search_files(const struct search *search, const json_t *paths)
{
    int found = 0;
    dd_json_each(paths, path) {
        auto_document rival = {0};
        int status = try_file(search, found ? &rival : search->found, json_string_value(path));
        if (status > 0 && found)
            node_error(node_get(&rival.root, "id"), "duplicate id: the %s '%s' is also in %s",
                       folder_role_name(search->role), search->id, search->found->path);
        if (status < 0 || (status && found))
            return -1;
        found |= status;
    }
    return found;
}

int folder_find(struct document *document, struct config *config, enum role role, const char *id)
{
    json_auto_t *paths = folder_list(config, role);
    struct search search = {.config = config, .role = role, .id = id, .found = document};
    int found = search_files(&search, paths);
    search.thorough = true;
    return found ? found : search_files(&search, paths);
}
