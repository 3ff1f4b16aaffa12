#include "libcommon/settings/url.h"

#include <ctype.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"

struct span {
    const char *start; /* NULL when the part is absent */
    size_t length;
};

struct parts {
    struct span scheme, user, password, address, path, query;
    bool has_authority;
};

/* Shortens `whole` to what precedes `mark`, and returns what followed it. */
static struct span cut_at(struct span *whole, const char *mark)
{
    if (!mark)
        return (struct span){0};
    struct span rest = {mark + 1, whole->length - (size_t)(mark + 1 - whole->start)};
    whole->length = (size_t)(mark - whole->start);
    return rest;
}

static struct span cut(struct span *whole, char mark)
{
    return cut_at(whole, whole->start ? memchr(whole->start, mark, whole->length) : NULL);
}

/* Whether this reads as host:port/dbname, and not as a user and the start of a password. */
static bool could_be_address(const char *start, const char *end)
{
    const char *slash = memchr(start, '/', (size_t)(end - start));
    const char *last = slash ? slash : end;
    const char *colon = memrchr(start, ':', (size_t)(last - start));
    return !colon || last[-1] == ']' ||
           (colon + 1 < last && colon + 1 + strspn(colon + 1, "0123456789") == last);
}

/* The last @ before the query, so that a password with a bare @, / or ? stays a password. */
static const char *end_of_userinfo(struct span rest)
{
    const char *found = NULL;
    for (const char *at = rest.start; (at = strpbrk(at, "@?")); at++) {
        if (*at == '@')
            found = at;
        else if (at[1 + strcspn(at + 1, "=@?")] == '=' &&
                 (found || could_be_address(rest.start, at)))
            break;
    }
    return found;
}

static struct parts split(const char *url)
{
    struct parts parts = {.scheme = {url, strlen(url)}};
    struct span rest = cut(&parts.scheme, ':');
    parts.has_authority = rest.start && strncmp(rest.start, "//", 2) == 0;
    if (!parts.has_authority) {
        parts.path = rest;
        return parts;
    }
    rest = (struct span){rest.start + 2, rest.length - 2};
    const char *at = end_of_userinfo(rest);
    if (at) {
        parts.user = rest;
        rest = cut_at(&parts.user, at);
        parts.password = cut(&parts.user, ':');
    }
    parts.query = cut(&rest, '?');
    parts.path = cut(&rest, '/');
    parts.address = rest;
    return parts;
}

static int decode(struct dd_buf *out, struct span part)
{
    for (size_t at = 0; at < part.length; at++) {
        if (part.start[at] != '%')
            dd_buf_add_char(out, part.start[at]);
        else if (part.length - at < 3 || !dd_hex_decode(out, part.start + at + 1, 2))
            return -1;
        else
            at += 2;
    }
    const char *text = dd_buf_text(out);
    return strlen(text) == out->length && dd_utf8_valid(text, out->length) ? 0 : -1;
}

/* Other tools' URLs put secrets where ours has a path or a user: jdbc:…?password=…, or ;pwd=…. */
static bool remember_stray_secrets(struct span part)
{
    bool found = false;
    while (part.length) {
        struct span name = part;
        size_t length = strcspn(name.start, "&;?");
        part = cut_at(&name, length < name.length ? name.start + length : NULL);
        const struct span value = cut(&name, '=');
        dd_auto_free char *key = dd_strndup(name.start, name.length);
        if (value.start && dd_setting_is_secret(key)) {
            dd_auto_free char *secret = dd_strndup(value.start, value.length);
            dd_secret_remember(secret);
            found = true;
        }
    }
    return found;
}

/* Where the query has a bare @ that neither a user's name nor a secret explains; else NULL. */
static const char *stray_at_sign(struct span query)
{
    const char *last = NULL;
    while (query.length) {
        struct span name = query;
        query = cut(&name, '&');
        const char *found = memrchr(name.start, '@', name.length);
        (void)cut(&name, '=');
        dd_auto_free char *key = dd_strndup(name.start, name.length);
        if (found && !dd_text_is(key, "user") && !dd_setting_is_secret(key))
            last = found;
    }
    return last;
}

/*
 * me:123?x=y@db reads as a host, a port and a query, but may be a user, a password and a host. The
 * first reading stands, and every word that would be a part of the password is masked.
 */
static bool remember_doubtful_password(const struct parts *parts)
{
    const char *end = stray_at_sign(parts->query);
    const char *at = end ? strchr(parts->scheme.start + parts->scheme.length + 1, ':') : NULL;
    if (!at || at > parts->query.start)
        return false;
    while (++at < end) {
        dd_auto_free char *word = dd_strndup(at, strcspn(at, ":/?&=,@"));
        dd_secret_remember(word);
        at += strlen(word);
    }
    return true;
}

/* What follows odbc: is a connection string if it has an =, and else a data source's name. */
static bool is_connection_string(const struct parts *parts)
{
    return strncmp(parts->scheme.start, "odbc:", 5) == 0 && !parts->has_authority &&
           parts->path.start && strchr(parts->path.start, '=');
}

static int set_part(json_t *settings, const char *key, struct span part, struct dd_error *err)
{
    if (!part.length)
        return 0;
    dd_auto_buf value = {0};
    if (decode(&value, part)) {
        dd_hint(err, "write %% as %%25, and other text as UTF-8");
        return dd_refuse(err, "bad percent-encoding in the URL's %s", key);
    }
    if (dd_setting_is_secret(key)) {
        dd_auto_free char *written = dd_strndup(part.start, part.length);
        dd_secret_remember(written);
        dd_secret_remember(value.data);
    } else {
        (void)remember_stray_secrets((struct span){value.data, value.length});
    }
    dd_json_set_text(settings, key, value.data);
    return 0;
}

/* One host[:port], or libpq's comma-separated several, into parallel lists. */
static int set_address(json_t *settings, struct span address, struct dd_error *err)
{
    dd_auto_buf hosts = {0};
    dd_auto_buf ports = {0};
    for (const char *comma = ""; address.length; comma = ",") {
        struct span host = address;
        address = cut(&host, ',');
        const char *colon = memrchr(host.start, ':', host.length);
        bool ends_in_bracket = host.length && host.start[host.length - 1] == ']';
        struct span port = cut_at(&host, ends_in_bracket ? NULL : colon);
        if (port.length && (port.length > 5 || strspn(port.start, "0123456789") < port.length))
            return dd_refuse(err, "the URL's port is not a number");
        if (host.length >= 2 && host.start[0] == '[')
            host = (struct span){host.start + 1, host.length - 2};
        dd_buf_addf(&hosts, "%s%.*s", comma, (int)host.length, host.start);
        dd_buf_addf(&ports, "%s%.*s", comma, (int)port.length, port.start ? port.start : "");
    }
    if (set_part(settings, "host", (struct span){hosts.data, hosts.length}, err))
        return -1;
    return set_part(settings, "port", (struct span){ports.data, ports.length}, err);
}

static int set_parameters(json_t *settings, struct span query, struct dd_error *err)
{
    while (query.length) {
        struct span name = query;
        query = cut(&name, '&');
        struct span value = cut(&name, '=');
        dd_auto_buf key = {0};
        if (!value.start || !name.length || decode(&key, name) || dd_text_is(key.data, "scheme"))
            return dd_refuse(err, "the URL's query must be KEY=VALUE pairs joined by &");
        if (set_part(settings, key.data, value, err))
            return -1;
    }
    return 0;
}

static bool is_scheme(struct span scheme)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyz0123456789+-_";
    return islower((unsigned char)scheme.start[0]) && scheme.start[scheme.length] == ':' &&
           strspn(scheme.start, allowed) == scheme.length;
}

static int set_parts(json_t *settings, const struct parts *parts, struct dd_error *err)
{
    if (!is_scheme(parts->scheme)) {
        dd_hint(err, "write postgres://, mysql://, snowflake://, duckdb:PATH, parquet:PATH, "
                     "odbc:DSN, tap:ID or target:ID");
        return dd_refuse(err, "not a connection URL");
    }
    dd_json_set(settings, "scheme", dd_json_bytes(parts->scheme.start, parts->scheme.length));
    if (!parts->has_authority) {
        if (is_connection_string(parts))
            json_decref(dd_attributes_parse(parts->path.start));
        else
            (void)remember_stray_secrets(parts->path);
        dd_json_set(settings, "path", dd_json_bytes(parts->path.start, parts->path.length));
        return 0;
    }
    (void)remember_doubtful_password(parts);
    if (set_part(settings, "password", parts->password, err) ||
        set_part(settings, "user", parts->user, err) ||
        set_address(settings, parts->address, err) ||
        set_part(settings, "dbname", parts->path, err))
        return -1;
    return set_parameters(settings, parts->query, err);
}

json_t *dd_url_parse(const char *url, struct dd_error *err)
{
    const struct parts parts = split(url);
    json_auto_t *settings = json_object();
    return set_parts(settings, &parts, err) ? NULL : json_incref(settings);
}

char *dd_url_label(const char *url)
{
    const struct parts parts = split(url);
    json_auto_t *settings = dd_url_parse(url, &(struct dd_error){0});
    if (settings && is_connection_string(&parts)) {
        dd_auto_free char *shown = dd_attributes_label(parts.path.start);
        return shown ? dd_format("odbc:%s", shown) : dd_strdup("(URL)");
    }
    if (!settings || (!parts.has_authority && strchr(url, '@')) ||
        remember_doubtful_password(&parts) || remember_stray_secrets(parts.address) ||
        remember_stray_secrets(parts.path))
        return dd_strdup("(URL)"); /* malformed, so a password could be anywhere */
    if (!parts.has_authority)
        return dd_strdup(url);
    struct dd_buf label = {0};
    dd_buf_addf(&label, "%.*s://", (int)parts.scheme.length, parts.scheme.start);
    if (parts.user.length)
        dd_buf_addf(&label, "%.*s@", (int)parts.user.length, parts.user.start);
    dd_buf_add_bytes(&label, parts.address.start, strcspn(parts.address.start, "?"));
    return dd_buf_detach(&label);
}
