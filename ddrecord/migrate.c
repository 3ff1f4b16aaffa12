#include "ddrecord/migrate.h"

#include "libcommon/backend/backend.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

#include "ddrecord/functions.h"
#include "ddrecord/migrations.h"
#include "ddrecord/sql/grants.sql.h"
#include "ddrecord/sql/prepare.sql.h"

_Static_assert(DD_COUNT(migrations) == DD_SCHEMA_VERSION, "a new migration raises the version");

/* Asked of the server, since the settings may leave the role to PGUSER or to a pooler. */
static json_t *application_role(json_t *settings, struct dd_error *err)
{
    dd_auto_backend backend = dd_backend_new(settings, err);
    json_auto_t *rows =
        backend ? dd_backend_call(backend, DD_SCHEMA,
                                  "SELECT json_build_object('role', current_user)", NULL, err)
                : NULL;
    return json_incref(json_array_get(rows, 0));
}

json_t *owner_settings(const json_t *settings)
{
    json_t *owner = json_deep_copy(settings);
    const char *user = dd_json_text(settings, "ddl_user");
    const char *password = dd_json_text(settings, "ddl_password");
    if (user && !dd_text_is(user, dd_json_text(settings, "user"))) {
        dd_json_set_text(owner, "user", user);
        dd_json_remove(owner, "password");
    }
    if (user && password)
        dd_json_set_text(owner, "password", password);
    return owner;
}

/* Their bodies go unchecked, so that one may call another that is defined in a later file. */
static int load_functions(struct dd_backend *owner, struct dd_error *err)
{
    if (dd_backend_run(owner, "SET LOCAL check_function_bodies = off", NULL, NULL, err))
        return -1;
    for (size_t i = 0; i < DD_COUNT(functions); i++)
        if (dd_backend_run(owner, functions[i], NULL, NULL, err))
            return -1;
    return 0;
}

static int apply_missing(struct dd_backend *owner, struct dd_error *err)
{
    json_auto_t *rows = NULL;
    if (dd_backend_run(owner, "SELECT coalesce(max(version), 0) FROM ddtools_migrations", NULL,
                       &rows, err))
        return -1;
    json_int_t applied = json_integer_value(json_array_get(rows, 0));
    if (applied < 0 || applied >= DD_SCHEMA_VERSION)
        return dd_backend_check_version(applied, err);
    while (applied < DD_SCHEMA_VERSION) {
        json_auto_t *version = json_integer(applied + 1);
        if (dd_backend_run(owner, migrations[applied++], NULL, NULL, err) ||
            dd_backend_run(owner, "INSERT INTO ddtools_migrations VALUES ($1)", version, NULL, err))
            return -1;
    }
    return load_functions(owner, err);
}

static int grant(struct dd_backend *owner, const json_t *role, struct dd_error *err)
{
    json_auto_t *rows = NULL;
    if (dd_backend_run(owner, grants_sql, role, &rows, err))
        return -1;
    return dd_backend_run(owner, json_string_value(json_array_get(rows, 0)), NULL, NULL, err);
}

int migrate_backend(json_t *settings, struct dd_error *err)
{
    json_auto_t *role = application_role(settings, err);
    json_auto_t *as_owner = owner_settings(settings);
    dd_auto_backend owner = role ? dd_backend_new(as_owner, err) : NULL;
    if (!owner || dd_backend_begin(owner, err))
        return -1;
    if (dd_backend_run(owner, prepare_sql, NULL, NULL, err) == 0 &&
        apply_missing(owner, err) == 0 && grant(owner, role, err) == 0)
        return dd_backend_commit(owner, err);
    if (!dd_backend_is_down(owner))
        return dd_wrap(err, "cannot migrate the backend");
    dd_hint(err, "migrations run as ddl_user, who must own the database");
    return -1;
}
